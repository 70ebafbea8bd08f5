"""Has the model write each mention's resource, under its grammar and its short list."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from notecoder.coding.candidates import ShortList
from notecoder.coding.decide import Decision
from notecoder.coding.evidence import CONCEPT, Visit, evidence_for
from notecoder.coding.facts import Alternative
from notecoder.coding.named_codes import NamedCodes, coding_of
from notecoder.decoding.engine import Engine, Request
from notecoder.decoding.vocabulary import Pick, Vocabulary
from notecoder.finding.mention import Mention
from notecoder.profiles.compiler import compile_resource
from notecoder.profiles.grammar import Json
from notecoder.profiles.narrow import narrow
from notecoder.terminologies.token_trie import TokenTrie
from notecoder.terminologies.words import meaning

PREFIX = Path(__file__).with_name("prompt.txt").read_text(encoding="utf-8")
NO_MATCH, NO_CODE = "no match", "no code fits"
#: `python benchmarks/accuracy choices` compares settings of these.
NO_MATCH_PRIOR, MODEL_WEIGHT = -7.5, 0.5
SURE_ENOUGH = 0.8
_MOST_ALTERNATIVES = 4
#: Words of the sentence that the model reads on each side of the mention.
_WORDS_AROUND = 8
_LONGEST_PROMPT = 300


@dataclass(frozen=True, slots=True)
class Question:
    mention: Mention
    decision: Decision
    short_list: ShortList


@dataclass(eq=False, slots=True)
class Draft:
    """A decoded resource, before repeated mentions are merged."""

    mention: Mention
    decision: Decision
    resource: Json = field(repr=False)
    coding: dict[str, str] | None
    #: Words of the mention that the code leaves unsaid.
    lost: frozenset[str]
    #: How likely the pick was among the short list and the way out.
    odds_of_pick: float
    doubts: list[str]
    masked: float | None
    alternatives: tuple[Alternative, ...] = ()
    icd10cm: str | None = None
    #: Set once all of a note's facts are known.
    confidence: float = 0.0
    other_mentions: list[Mention] = field(default_factory=list)


def fill(
    questions: Sequence[Question], visit: Visit, codes: NamedCodes, engine: Engine
) -> list[Draft]:
    """The model is asked about each wording once in a note. Repeats take the first answer."""
    first: dict[Hashable, int] = {}
    asked_at = [first.setdefault(_wording(question), n) for n, question in enumerate(questions)]
    resources: dict[int, Json] = {}
    picks: dict[int, Pick] = {}
    for repeats in (False, True):
        batch = [n for n, asked in enumerate(asked_at) if (asked != n) is repeats]
        requests = [
            request_for(questions[n], picks.get(asked_at[n]), visit, codes, engine) for n in batch
        ]
        for n, decoded in zip(batch, engine.decode(PREFIX, requests), strict=True):
            resources[n] = _without_gaps(decoded.value)
            picks[n] = picks.get(asked_at[n], decoded.picks[0])
    return [_draft(question, resources[n], picks[n]) for n, question in enumerate(questions)]


def _wording(question: Question) -> Hashable:
    rows = tuple(candidate.match.row for candidate in question.short_list.candidates)
    return question.mention.kind, tuple(map(meaning, question.mention.readings)), rows


def request_for(
    question: Question, known: Pick | None, visit: Visit, codes: NamedCodes, engine: Engine
) -> Request:
    evidence = evidence_for(question.mention, question.decision, visit, codes)
    grammar = narrow(compile_resource(question.decision.resource_type), evidence)
    vocabulary = _vocabulary(question.short_list, known, engine)
    return Request(prompt_for(question.mention), grammar, {CONCEPT.vocabulary: vocabulary})


def prompt_for(mention: Mention) -> str:
    sentence = mention.sentence
    around = sentence.text(
        max(0, mention.first - _WORDS_AROUND),
        min(len(sentence.words), mention.last + _WORDS_AROUND),
    )
    return f"Note: {' '.join(around.split())[:_LONGEST_PROMPT]}.\n"


def _vocabulary(short_list: ShortList, known: Pick | None, engine: Engine) -> Vocabulary:
    """The short list's paths through its value set's token trie, and the way out."""
    tokenizer, value_set = engine.model.tokenizer, short_list.value_set
    candidates = short_list.candidates
    paths = value_set.tokens_of([candidate.match for candidate in candidates], tokenizer)
    priors = dict(enumerate(candidate.prior for candidate in candidates))
    if not short_list.settled:
        paths.append(tokenizer.encode_term(NO_MATCH))
        priors[len(candidates)] = NO_MATCH_PRIOR
    if known:
        priors = {known.entry: 0.0}
    codings = [
        coding_of(candidate.match.concept, value_set.store.release) for candidate in candidates
    ]
    trie = TokenTrie.build([paths[entry] for entry in priors], list(priors))
    return Vocabulary(trie, [*codings, None].__getitem__, priors, MODEL_WEIGHT)


def _without_gaps(value: Json) -> Json:
    """Where the model took the way out, the CodeableConcept keeps its text alone."""
    if isinstance(value, list):
        return [_without_gaps(item) for item in value if item is not None]
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _without_gaps(item)) != []}
    return value


def _draft(question: Question, resource: Json, pick: Pick) -> Draft:
    mention, decision, short_list = question.mention, question.decision, question.short_list
    doubts = [*mention.doubts, decision.doubt]
    coding = None
    lost: frozenset[str] = frozenset()
    if pick.entry < len(short_list.candidates):
        chosen = short_list.candidates[pick.entry]
        coding = coding_of(chosen.match.concept, short_list.value_set.store.release)
        lost = chosen.lost
        doubts.append(chosen.doubt)
        if pick.probability < SURE_ENOUGH:
            doubts.append("another code, or none, fits almost as well")
    else:
        doubts.append(NO_CODE)
    return Draft(
        mention,
        decision,
        resource,
        coding,
        lost,
        pick.probability,
        list(filter(None, doubts)),
        pick.masked,
        _alternatives(short_list, pick),
    )


def _alternatives(short_list: ShortList, pick: Pick) -> tuple[Alternative, ...]:
    others = [each.match for at, each in enumerate(short_list.candidates) if at != pick.entry]
    system = short_list.value_set.store.release.system
    return tuple(
        Alternative(system=system, code=match.concept.code, display=match.concept.display)
        for match in (*others, *short_list.similar)[:_MOST_ALTERNATIVES]
    )
