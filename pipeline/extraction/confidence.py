"""How likely each fact is to be right in both code and context: a logistic model of its traits."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.linking.linker import SURE_ENOUGH, Linked
from notecoder.extraction.linking.phrases import INCIDENTAL, SITE_WORDS
from notecoder.extraction.mention import Kind
from notecoder.extraction.reasons import Doubt
from notecoder.extraction.word_classes import LOCAL_SIGNS, PROBLEM_HEADS
from notecoder.terminologies.stores.words import NormTokens, norm_tokens

_WEIGHTS = {trait: float(weight) for trait, weight in WordLists(__file__).table("weights").items()}
#: A fact with less confidence than this goes to review, even with no other doubt.
THRESHOLD = 0.8
_WEIGHED_STATUSES = ("refuted", "unconfirmed", "unknown", "final")


def scored(facts: Sequence[Linked]) -> list[Linked]:
    return [_scored(fact, traits) for fact, traits in zip(facts, traits_of(facts), strict=True)]


def _scored(fact: Linked, traits: list[str]) -> Linked:
    odds = math.exp(sum(_WEIGHTS.get(trait, 0.0) for trait in traits))
    fact = replace(fact, confidence=odds / (1 + odds))
    return fact.doubted(Doubt.UNLIKELY) if fact.confidence < THRESHOLD and not fact.doubts else fact


def traits_of(facts: Sequence[Linked]) -> list[list[str]]:
    said = [norm_tokens(fact.mention.readings[0]) - INCIDENTAL for fact in facts]
    having: dict[str, list[int]] = defaultdict(list)
    for at, words in enumerate(said):
        for word in words:
            having[word].append(at)
    every = []
    for at, (fact, words) in enumerate(zip(facts, said, strict=True)):
        sharing = min((having[word] for word in words), key=len, default=[])
        echoed = any(
            other != at and _may_repeat(words, said[other]) and _are_alike(fact, facts[other])
            for other in sharing
        )
        every.append([*_own_traits(fact, words), *["another fact may be the same"] * echoed])
    return every


def _may_repeat(words: NormTokens, other: NormTokens) -> bool:
    # A site narrows "pain", but makes "hypertension" another disease.
    return words <= other and (bool(words & PROBLEM_HEADS) or not (other - words) & SITE_WORDS)


def _are_alike(one: Linked, other: Linked) -> bool:
    return one.decision.resource_type == other.decision.resource_type and one.mention.kind in (
        Kind.PROBLEM,
        Kind.PROCEDURE,
    )


def _own_traits(fact: Linked, words: NormTokens) -> Iterator[str]:
    mention, decision = fact.mention, fact.decision
    yield "any fact"
    if decision.status in _WEIGHED_STATUSES:
        yield f"the status is {decision.status}"
    if fact.coding is None:
        yield "no code"
    if set(fact.doubts) - {Doubt.NO_CODE, Doubt.UNLIKELY}:
        yield "a rule has a doubt"
    if fact.probability < SURE_ENOUGH:
        yield "the model hesitated"
    if (
        fact.coding
        and words <= LOCAL_SIGNS
        and mention.kind is Kind.PROBLEM
        and not mention.nearby_site
    ):
        yield "a local sign with no site"
