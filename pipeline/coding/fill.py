"""Writes each mention's resource under its grammar. The model picks from its short list."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import simplejson

from notecoder.coding.candidates import ShortList
from notecoder.coding.decide import Decision
from notecoder.coding.evidence import CONCEPT, Visit, evidence_for
from notecoder.coding.facts import Alternative
from notecoder.coding.named_codes import NamedCodes, coding_of
from notecoder.decoding.compiled import Compiled
from notecoder.decoding.decoder import decode
from notecoder.decoding.lark import json_text
from notecoder.decoding.model import LanguageModel
from notecoder.decoding.request import Request
from notecoder.decoding.tokenizer import Tokenizer
from notecoder.decoding.vocabulary import Pick, Vocabulary
from notecoder.finding.mention import Mention
from notecoder.profiles.compiler import compile_resource
from notecoder.profiles.grammar import Grammar, Json, Node
from notecoder.profiles.narrow import narrow, only_value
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
#: Marks the slot in a resource's text. No note holds it: control characters are escaped.
_SLOT = simplejson.RawJSON("\0")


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
    questions: Sequence[Question], visit: Visit, codes: NamedCodes, model: LanguageModel
) -> list[Draft]:
    """The model is asked about each wording once in a note. Repeats take the first answer."""
    outlines = [outline_of(question, visit, codes) for question in questions]
    first: dict[Hashable, int] = {}
    asked_at = [first.setdefault(_wording(question), n) for n, question in enumerate(questions)]
    # For settled mentions too: this checks each candidate against its value set's trie.
    vocabularies = [vocabulary_of(question.short_list, model.tokenizer) for question in questions]
    picks = dict.fromkeys(first.values(), Pick(0, 1.0))
    unsettled = [n for n in picks if len(vocabularies[n].priors or ()) > 1]
    requests = [
        request_for(questions[n], outlines[n], vocabularies[n], model.tokenizer) for n in unsettled
    ]
    for n, decoded in zip(unsettled, decode(model, requests, prefix=PREFIX), strict=True):
        [picks[n]] = decoded.picks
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


def request_for(
    question: Question, outline: Node, vocabulary: Vocabulary, tokenizer: Tokenizer
) -> Request:
    """The model reads the resource up to its slot. What follows cannot change the pick."""
    opening = json_text(only_value(outline, _SLOT)).partition(_SLOT.encoded_json)[0]
    constraint = Compiled.of(tokenizer, Grammar(CONCEPT), {CONCEPT.vocabulary: vocabulary})
    return Request(prompt_for(question.mention) + opening, constraint)


def prompt_for(mention: Mention) -> str:
    sentence = mention.sentence
    around = sentence.text(
        max(0, mention.first - _WORDS_AROUND),
        min(len(sentence.words), mention.last + _WORDS_AROUND),
    )
    return f"Note: {' '.join(around.split())[:_LONGEST_PROMPT]}.\n"


def vocabulary_of(short_list: ShortList, tokenizer: Tokenizer) -> Vocabulary:
    """The short list's paths through its value set's token trie, and the way out."""
    candidates = short_list.candidates
    paths = short_list.value_set.tokens_of([candidate.match for candidate in candidates], tokenizer)
    priors = dict(enumerate(candidate.prior for candidate in candidates))
    if not short_list.settled:
        paths.append(tokenizer.encode_term(NO_MATCH))
        priors[len(candidates)] = NO_MATCH_PRIOR
    return Vocabulary(lambda: TokenTrie.build(paths, list(priors)), int, priors, MODEL_WEIGHT)


def _without_gaps(value: Json) -> Json:
    """Where the model took the way out, the CodeableConcept keeps its text alone."""
    if isinstance(value, list):
        return [_without_gaps(item) for item in value if item is not None]
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _without_gaps(item)) != []}
    return value


def _draft(question: Question, outline: Node, pick: Pick) -> Draft:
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
        _without_gaps(only_value(outline, coding)),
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
