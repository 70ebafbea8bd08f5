"""The way of a note: read, find, link, fill, assemble, check."""

import copy
import datetime
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Literal, get_args

import simplejson

from notecoder.bundles.assemble import (
    SUPPORTING_TYPES,
    bundle_of,
    fact_of,
    for_review,
    resources_of,
)
from notecoder.bundles.check import faults_of
from notecoder.bundles.coded_note import CodedNote
from notecoder.bundles.conform import Conformer
from notecoder.bundles.identity import Identity
from notecoder.coding.bindings import bind
from notecoder.coding.by_number import ByNumber
from notecoder.coding.candidates import ShortList
from notecoder.coding.confidence import assess
from notecoder.coding.decide import decide
from notecoder.coding.diagnosis_codes import DiagnosisCodes
from notecoder.coding.evidence import FACT_TYPES, concept_path
from notecoder.coding.facts import Fact, SetAside
from notecoder.coding.fill import fill
from notecoder.coding.link import in_place_of, link
from notecoder.coding.listed_facts import Stated, stated_by, with_term
from notecoder.coding.merge import merge
from notecoder.coding.named_codes import NamedCodes
from notecoder.coding.profile_bindings import ProfileBindings
from notecoder.coding.questions import Chooser, Question
from notecoder.coding.scope import Scope
from notecoder.coding.whole_note import NoteReader
from notecoder.constraints.content import Content
from notecoder.constraints.forms import Forms
from notecoder.constraints.kinds import Choice
from notecoder.constraints.reading import AnswerError
from notecoder.decoding.settings import GREEDY, Decoding
from notecoder.defaults import DEFAULT_MODEL, default_home
from notecoder.finding.finder import find_mentions
from notecoder.finding.lexicon import Lexicon
from notecoder.finding.mention import Mention
from notecoder.finding.sentences import split_sentences
from notecoder.generation.answers import Task
from notecoder.generation.writers import writer_of
from notecoder.notes.note import Note, checked_note
from notecoder.profiles.r4 import PACKAGE
from notecoder.profiles.selection import Selection
from notecoder.remote.server import Server
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.errors import NotecoderError
from notecoder.terminologies.systems import SYSTEMS

Mode = Literal["mentions", "whole-note"]
_REPORTED = ("name", "system", "version", "source", "licence", "partial", "shipped")


class Coder:
    """Codes notes. Making one loads the model, so keep it for many notes."""

    def __init__(
        self,
        model: str | PathLike[str] = DEFAULT_MODEL,
        *,
        home: str | PathLike[str] | None = None,
        value_sets: Mapping[str, str] | None = None,
        profiles: Sequence[str | PathLike[str]] = (),
        server: Server | None = None,
        mode: Mode = "mentions",
        decoding: Decoding = GREEDY,
        sections: Sequence[str] = (),
        resource_types: Sequence[str] = (),
        embed_text: bool = True,
    ) -> None:
        """`model` is a causal model's name on Hugging Face, or its folder.

        `home` holds stores and caches. It defaults to `NOTECODER_HOME` or the user's data folder.

        `value_sets` limits the codes of "problems", "procedures", "tests", "drugs" or "vaccines"
        to the value set with a given URL.

        `profiles` are canonical URLs, StructureDefinition files, or packages to conform to.

        With a `server`, `model` is the name that it knows the model by.

        In the `mode` "mentions", rules find the facts and the model picks among their codes. In
        "whole-note", the model lists the facts, and the rules check it.

        `sections` and `resource_types` limit what is coded; other mentions are set aside. Without
        `embed_text`, a Bundle holds its facts' quotes but not the whole note.
        """
        if mode not in get_args(Mode):
            raise NotecoderError(f"The mode must be {' or '.join(get_args(Mode))}.")
        self._mode, self._embed_text = mode, embed_text
        self._scope = Scope(sections, resource_types)
        home = default_home() if home is None else Path(home)
        self._catalog = Catalog(home)
        named = [profiles] if isinstance(profiles, str | PathLike) else profiles
        self._profiles = Selection(list(map(str, named)), home, self._catalog)
        self._profiles.require_profiles(*FACT_TYPES, *SUPPORTING_TYPES)
        self._not_enforced = self._profiles.not_enforced(*FACT_TYPES, *SUPPORTING_TYPES)
        self._profile_bindings = ProfileBindings(self._profiles)
        self._lexicon = Lexicon(self._catalog)
        self._value_sets = dict(value_sets or {})
        self._bound = bind(self._value_sets, self._lexicon, self._catalog)
        self._codes = NamedCodes(self._lexicon)
        self._diagnoses = DiagnosisCodes(self._catalog)
        self._forms = Forms(Content(home))
        self._writer = writer_of(str(model), server, home)
        self._model = self._writer.model
        self._use(decoding)
        if server:
            self._try_server()
        self._agent = f"Notecoder {version('notecoder')} with {Path(model).name}"

    def code(
        self,
        text: str,
        *,
        note_id: str = "note",
        date: datetime.date | None = None,
        patient: str | None = None,
        encounter: str | None = None,
        origin: str | None = None,
    ) -> CodedNote:
        """`date` is the day of the visit. It dates the visit's facts, and "three days ago".

        `patient` and `encounter` are references, such as "Patient/12", or identifiers, as
        "SYSTEM|VALUE". `origin` is the reference of the document that holds the text.

        Raises `NotecoderError` if the text is empty, too long, or not text.
        """
        note = checked_note(
            note_id, text, date, patient=patient, encounter=encounter, origin=origin
        )
        identity = Identity(note)
        seconds: dict[str, float] = {}
        with _timed(seconds, "find"):
            stated, warnings = self._find(note)
            stated = list(map(self._scope.narrowed, stated))
            aside = [_aside(m, reason) for m, reason, _ in stated if isinstance(reason, str)]
        with _timed(seconds, "link"):
            questions = [
                Question(
                    each.mention,
                    each.decision,
                    with_term(self._link(each.mention, each.decision.resource_type), each),
                )
                for each in stated
                if not isinstance(each.decision, str)
            ]
        with _timed(seconds, "fill"):
            drafts = fill(questions, identity.visit, self._codes, self._chooser)
        with _timed(seconds, "merge"):
            drafts, outweighed = merge(drafts)
            aside += [_aside(mention, reason) for mention, reason in outweighed]
            assess(drafts)
            self._diagnoses.add_to(drafts)
        with _timed(seconds, "check"):
            for draft in drafts:
                draft.doubts += faults_of(draft.resource, self._catalog)
        with _timed(seconds, "assemble"):
            found = [(fact_of(draft, note, identity), draft.resource) for draft in drafts]
            resources = resources_of(
                note, identity, found, self._agent, self._codes, self._embed_text
            )
        with _timed(seconds, "check"):
            conformer = Conformer(self._profiles)
            doubts = conformer.conform(resources)
            resources |= {url: for_review(resources[url]) for url in doubts}
            facts = tuple(_doubted(fact, doubts.pop(fact.reference, [])) for fact, _ in found)
            of_others = [
                f"{resources[url]['resourceType']}: {d}" for url in doubts for d in doubts[url]
            ]
        with _timed(seconds, "assemble"):
            bundle = bundle_of(resources, identity)
            bundle_json = simplejson.dumps(bundle, indent=2, ensure_ascii=False) + "\n"
        return CodedNote(
            note_id=note_id,
            facts=facts,
            set_aside=tuple(sorted(aside, key=lambda mention: mention.start)),
            bundle_json=bundle_json,
            seconds=seconds,
            warnings=tuple(dict.fromkeys((*warnings, *of_others, *conformer.warnings))),
        )

    def _use(self, decoding: Decoding) -> None:
        self._writer.check_settings(decoding)
        self._decoding = decoding
        if self._model:
            from notecoder.coding.by_tokens import ByTokens

            self._chooser: Chooser = ByTokens(self._model, decoding)
        else:
            self._chooser = ByNumber(self._writer, self._forms, decoding)

    def _decoding_as(self, decoding: Decoding, chooser: Chooser | None = None) -> "Coder":
        """A coder that shares this one's model."""
        twin = copy.copy(self)
        twin._use(decoding)
        twin._chooser = chooser or twin._chooser
        return twin

    def _try_server(self) -> None:
        """A wrong URL, key or model then stops the job once, before any note is sent."""
        task = Task("Choose the first option.", self._forms.once(Choice(["yes", "no"])))
        [answer] = self._writer.write([task], self._decoding)
        if isinstance(answer, NotecoderError) and not isinstance(answer, AnswerError):
            raise answer

    def _find(self, note: Note) -> tuple[list[Stated], list[str]]:
        """What the note states, and warnings."""
        found = find_mentions(note.text, self._lexicon, note.date)
        if self._mode == "mentions":
            return [Stated(mention, decide(mention)) for mention in found], []
        sentences = list(split_sentences(note.text))
        reader = NoteReader(self._writer, self._forms, self._decoding, self._lexicon, self._bound)
        listed, warnings = reader.read(note.text, sentences)
        return stated_by(listed, found, sentences, self._lexicon), warnings

    def _link(self, mention: Mention, resource_type: str) -> ShortList:
        within = partial(link, mention, self._lexicon, self._bound)
        path = concept_path(resource_type, mention.kind)
        short_list = self._profile_bindings.short_list(resource_type, path, within)
        if mention.kind not in self._bound:
            return short_list
        return in_place_of(link(mention, self._lexicon, {}, lambda whole: whole), short_list)

    def versions(self) -> dict[str, object]:
        """What this coder codes with, as `report.json` gives it."""
        stores = [self._catalog.store(name) for name in SYSTEMS]
        return {
            "notecoder": version("notecoder"),
            "model": self._writer.about(),
            "mode": self._mode,
            "decoding": vars(self._decoding) | {"bias": dict(self._decoding.bias)},
            "profiles": [PACKAGE, *self._profiles.names()],
            "not_enforced": self._not_enforced,
            "profiles_digest": self._profiles.digest(),
            "value_sets": self._value_sets,
            "sections": self._scope.sections,
            "resource_types": self._scope.resource_types,
            "embed_text": self._embed_text,
            "synonyms": [each.id for each in self._catalog.synonyms],
            "resources": [each.about["folder"].name for each in self._catalog.libraries],
            "terminologies": [
                {
                    **{key: getattr(store.release, key) for key in _REPORTED},
                    "active": store.manifest.active,
                    "digest": store.manifest.digest,
                }
                for store in stores
            ],
        }


@contextmanager
def _timed(seconds: dict[str, float], step: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[step] = seconds.get(step, 0.0) + time.perf_counter() - started


def _doubted(fact: Fact, doubts: list[str]) -> Fact:
    reasons = (*fact.review_reasons, *doubts)
    return fact.model_copy(update={"review_reasons": reasons, "needs_review": bool(reasons)})


def _aside(mention: Mention, reason: str) -> SetAside:
    return SetAside(kind=mention.kind, start=mention.span[0], end=mention.span[1], reason=reason)
