"""Writes each mention's resource under its grammar. The model picks from its short list."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from notecoder.coding.candidates import Candidate, ShortList
from notecoder.coding.decide import Decision
from notecoder.coding.evidence import Visit, evidence_for
from notecoder.coding.facts import Alternative
from notecoder.coding.named_codes import NamedCodes
from notecoder.coding.questions import Chooser, Question, priors_of
from notecoder.decoding.vocabulary import Pick
from notecoder.finding.mention import Mention
from notecoder.profiles.compiler import compile_resource
from notecoder.profiles.grammar import Json, Node
from notecoder.profiles.narrow import narrow, only_value
from notecoder.terminologies.concepts import coding_of
from notecoder.terminologies.words import meaning

NO_CODE = "no code fits"
SURE_ENOUGH = 0.8
_MOST_ALTERNATIVES = 4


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
    questions: Sequence[Question], visit: Visit, codes: NamedCodes, chooser: Chooser
) -> list[Draft]:
    """The model is asked about each wording once in a note. Repeats take the first answer."""
    outlines = [outline_of(question, visit, codes) for question in questions]
    first: dict[Hashable, int] = {}
    asked_at = [first.setdefault(_wording(question), n) for n, question in enumerate(questions)]
    for question in questions:
        chooser.check(question.short_list)
    picks: dict[int, Pick | Candidate | str] = dict.fromkeys(first.values(), Pick(0, 1.0))
    unsettled = [n for n in picks if len(priors_of(questions[n].short_list)) > 1]
    answers = chooser.choose([(questions[n], outlines[n]) for n in unsettled])
    picks |= zip(unsettled, answers, strict=True)
    return [
        _draft(question, outline, picks[n])
        for question, outline, n in zip(questions, outlines, asked_at, strict=True)
    ]


def _wording(question: Question) -> Hashable:
    rows = tuple(candidate.match.row for candidate in question.short_list.candidates)
    return question.mention.kind, tuple(map(meaning, question.mention.readings)), rows


def outline_of(question: Question, visit: Visit, codes: NamedCodes) -> Node:
    """The resource's grammar, narrowed to the evidence. Only its concept is left open."""
    evidence = evidence_for(question.mention, question.decision, visit, codes)
    return narrow(compile_resource(question.decision.resource_type), evidence).start


def without_gaps(value: Json) -> Json:
    """Where the model took the way out, the CodeableConcept keeps its text alone."""
    if isinstance(value, list):
        return [without_gaps(item) for item in value if item is not None]
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := without_gaps(item)) != []}
    return value


def _draft(question: Question, outline: Node, pick: Pick | Candidate | str) -> Draft:
    mention, decision, short_list = question.mention, question.decision, question.short_list
    doubts = [*mention.doubts, decision.doubt]
    if isinstance(pick, Candidate):
        short_list, pick = (
            replace(short_list, candidates=(pick, *short_list.candidates)),
            Pick(0, 1.0),
        )
    elif isinstance(pick, str):
        doubts.append(pick)
        pick = Pick(len(short_list.candidates), 0.0)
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
        without_gaps(only_value(outline, coding)),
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
