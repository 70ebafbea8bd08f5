"""The way of a note: read, find, link, fill, assemble, check."""

import datetime
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path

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
from notecoder.coding.candidates import ShortList
from notecoder.coding.confidence import assess
from notecoder.coding.decide import decide
from notecoder.coding.diagnosis_codes import DiagnosisCodes
from notecoder.coding.evidence import FACT_TYPES, concept_path
from notecoder.coding.facts import Fact, SetAside
from notecoder.coding.fill import Question, fill
from notecoder.coding.link import in_place_of, link
from notecoder.coding.merge import merge
from notecoder.coding.named_codes import NamedCodes
from notecoder.coding.profile_bindings import ProfileBindings
from notecoder.decoding.model import LanguageModel
from notecoder.defaults import DEFAULT_MODEL, default_home
from notecoder.finding.finder import find_mentions
from notecoder.finding.lexicon import Lexicon
from notecoder.finding.mention import Mention
from notecoder.notes.note import checked_note
from notecoder.offline.models import installed_model
from notecoder.profiles.r4 import PACKAGE
from notecoder.profiles.selection import Selection
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.systems import SYSTEMS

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
    ) -> None:
        """`model` is a causal model's name on Hugging Face, or its folder.

        `home` holds stores and caches. It defaults to `NOTECODER_HOME` or the user's data folder.

        `value_sets` limits the codes of "problems", "procedures", "tests", "drugs" or "vaccines"
        to the value set with a given URL.

        `profiles` are canonical URLs, StructureDefinition files, or packages to conform to.
        """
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
        self._model = LanguageModel.load(str(model), installed_model(home, str(model)))
        self._agent = f"Notecoder {version('notecoder')} with {Path(model).name}"

    def code(
        self, text: str, *, note_id: str = "note", date: datetime.date | None = None
    ) -> CodedNote:
        """`date` is the day of the visit. It dates the visit's facts, and "three days ago".

        Raises `NotecoderError` if the text is empty, too long, or not text.
        """
        note = checked_note(note_id, text, date)
        identity = Identity(note)
        seconds: dict[str, float] = {}
        with _timed(seconds, "find"):
            mentions = find_mentions(text, self._lexicon, note.date)
            decided = [(mention, decide(mention)) for mention in mentions]
            aside = [
                _aside(mention, reason) for mention, reason in decided if isinstance(reason, str)
            ]
        with _timed(seconds, "link"):
            questions = [
                Question(mention, decision, self._link(mention, decision.resource_type))
                for mention, decision in decided
                if not isinstance(decision, str)
            ]
        with _timed(seconds, "fill"):
            drafts = fill(questions, identity.visit, self._codes, self._model)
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
            resources = resources_of(note, identity, found, self._agent, self._codes)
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
            warnings=tuple(dict.fromkeys((*of_others, *conformer.warnings))),
        )

    def _link(self, mention: Mention, resource_type: str) -> ShortList:
        within = partial(link, mention, self._lexicon, self._bound)
        path = concept_path(mention, resource_type)
        short_list = self._profile_bindings.short_list(resource_type, path, within)
        if mention.kind not in self._bound:
            return short_list
        return in_place_of(link(mention, self._lexicon, {}, lambda whole: whole), short_list)

    def versions(self) -> dict[str, object]:
        """What this coder codes with, as `report.json` gives it."""
        model = self._model
        stores = [self._catalog.store(name) for name in SYSTEMS]
        return {
            "notecoder": version("notecoder"),
            "model": {
                "name": model.name,
                "revision": model.revision,
                "device": model.network.device.type,
            },
            "profiles": [PACKAGE, *self._profiles.names()],
            "not_enforced": self._not_enforced,
            "value_sets": self._value_sets,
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
