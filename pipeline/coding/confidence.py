"""How likely each fact is to be right in both code and context: a logistic model of its traits."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from notecoder.coding.fill import NO_CODE, SURE_ENOUGH, Draft
from notecoder.coding.link_phrases import INCIDENTAL, SITE_WORDS
from notecoder.coding.rewordings import Meaning
from notecoder.finding.mention import Kind
from notecoder.finding.word_classes import LOCAL_SIGNS, PROBLEM_HEADS
from notecoder.terminologies.wordlists import WordLists
from notecoder.terminologies.words import meaning

_WEIGHTS = {trait: float(weight) for trait, weight in WordLists(__file__).table("weights").items()}
#: A fact with less confidence than this goes to review, even with no other doubt.
THRESHOLD = 0.8
_TELLING_STATUSES = ("refuted", "unconfirmed", "unknown", "final")
UNLIKELY = "facts like this one are often wrong"


def assess(drafts: Sequence[Draft]) -> None:
    for draft, traits in zip(drafts, traits_of(drafts), strict=True):
        odds = math.exp(sum(_WEIGHTS.get(trait, 0.0) for trait in traits))
        draft.confidence = odds / (1 + odds)
        if draft.confidence < THRESHOLD and not draft.doubts:
            draft.doubts.append(UNLIKELY)


def traits_of(drafts: Sequence[Draft]) -> list[list[str]]:
    said = [meaning(draft.mention.readings[0]) - INCIDENTAL for draft in drafts]
    having: dict[str, list[int]] = defaultdict(list)
    for at, words in enumerate(said):
        for word in words:
            having[word].append(at)
    every = []
    for at, (draft, words) in enumerate(zip(drafts, said, strict=True)):
        sharing = min((having[word] for word in words), key=len, default=[])
        echoed = any(
            other != at and _may_repeat(words, said[other]) and _are_alike(draft, drafts[other])
            for other in sharing
        )
        every.append([*_own_traits(draft, words), *["another fact may be the same"] * echoed])
    return every


def _may_repeat(words: Meaning, other: Meaning) -> bool:
    # A site narrows "pain", but makes "hypertension" another disease.
    return words <= other and (bool(words & PROBLEM_HEADS) or not (other - words) & SITE_WORDS)


def _are_alike(one: Draft, other: Draft) -> bool:
    return one.decision.resource_type == other.decision.resource_type and one.mention.kind in (
        Kind.PROBLEM,
        Kind.PROCEDURE,
    )


def _own_traits(draft: Draft, words: Meaning) -> Iterator[str]:
    mention, decision = draft.mention, draft.decision
    yield "any fact"
    if decision.status in _TELLING_STATUSES:
        yield f"the status is {decision.status}"
    if draft.coding is None:
        yield "no code"
    if any(doubt != NO_CODE for doubt in draft.doubts):
        yield "a rule has a doubt"
    if draft.odds_of_pick < SURE_ENOUGH:
        yield "the model hesitated"
    if (
        draft.coding
        and words <= LOCAL_SIGNS
        and mention.kind is Kind.PROBLEM
        and not mention.nearby_site
    ):
        yield "a local sign with no site"
