"""Candidates for problems, procedures and smoking status, by their words.

A concept is a candidate only if it says nothing that the mention does not.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, takewhile
from typing import NamedTuple

from notecoder.common.wordlists import WordLists
from notecoder.extraction.linking.candidates import Candidate
from notecoder.extraction.linking.rewordings import rewordings
from notecoder.extraction.linking.wordings import Source, Wording
from notecoder.extraction.reasons import Doubt
from notecoder.extraction.word_classes import (
    DEGREES,
    POSITIONS,
    SIDES,
    SITES,
    VAGUE_HEADS,
)
from notecoder.terminologies.stores.words import NormTokens, norm_tokens, norm_tokens_of, words_of
from notecoder.terminologies.value_sets.value_set import Match, ValueSet

_LISTS = WordLists(__file__)


def _tokens_of_each(words: frozenset[str]) -> NormTokens:
    return frozenset().union(*(norm_tokens_of([word]) for word in words))


SITE_WORDS, SIDE_WORDS = _tokens_of_each(SITES), _tokens_of_each(SIDES)
HOW_MUCH = _tokens_of_each(DEGREES) | {"acute", "chronic"}
#: What a concept may leave unsaid and still be the right one: the resource's text keeps it.
INCIDENTAL = SIDE_WORDS | _tokens_of_each(POSITIONS) | HOW_MUCH | {"joint"}
#: Words of a formal name that notes leave out, by the word that implies them.
_IMPLIED = {
    "fracture": ("bone",),
    "radiography": ("plain",),
    "referral": ("patient", "service"),
    "regurgitation": ("valve",),
    "stenosis": ("valve",),
    "fusion": ("spine",),
    "clubbing": ("nail",),
}
_ALWAYS_IMPLIED = tuple(_LISTS.entries("always implied"))
_PREPOSITIONS = frozenset(_LISTS.entries("prepositions"))
_MOST_WORDS, _MOST_FOUND = 9, 6
_MISSING_WORD, _SYNONYM, _LOOSE, _REWORDED, _PLACED = -1.0, -0.5, -0.25, -0.2, 1.0
#: Our own wording of exactly some words, if there is one.
Links = Callable[[NormTokens], Wording | None]


class _Terms(NamedTuple):
    value_set: ValueSet
    links: Links


def by_words(
    reading: str, value_set: ValueSet, nearby: str | None, links: Links
) -> list[Candidate]:
    """The best first. `nearby` is a site that the mention's surroundings give."""
    candidates: dict[int, Candidate] = {}
    found = _found(reading, _Terms(value_set, links), nearby)
    for each in sorted(found, key=lambda each: (-each.prior, -each.match.concept.rank)):
        candidates.setdefault(each.match.row, each)
    return list(candidates.values())[:_MOST_FOUND]


def _found(reading: str, terms: _Terms, nearby: str | None) -> list[Candidate]:
    words = norm_tokens(reading)
    needed = words - INCIDENTAL
    found = list(_in_any_wording(words, needed, terms))
    if nearby and (site := norm_tokens(nearby)):
        placed = _in_any_wording(words | site, needed | site, terms)
        found += [replace(each, prior=each.prior + _PLACED) for each in placed if not each.lost]
    if not found and (respelt := terms.value_set.respelt(words)) != words:
        doubt = Doubt.RESPELT
        corrected = _supported(respelt, respelt - INCIDENTAL, terms)
        found = [replace(each, prior=each.prior + _LOOSE, doubt=doubt) for each in corrected]
    return found or list(_in_any_wording(words, last_noun(reading), terms))


def _in_any_wording(words: NormTokens, needed: NormTokens, terms: _Terms) -> Iterator[Candidate]:
    own = list(_supported(words, needed, terms))
    yield from own
    essential = words - SIDE_WORDS - HOW_MUCH
    if len(words) > _MOST_WORDS or any(
        essential <= norm_tokens(e.match.term) and not e.doubt for e in own
    ):
        return
    for rewording in rewordings(words):
        # A rewording counts only where the concept uses the new words.
        new = rewording.of(frozenset(rewording.swaps)) - {"anterior", "posterior"}
        for each in _supported(rewording.of(words), rewording.of(needed) | new, terms):
            prior = each.prior + _REWORDED + _MISSING_WORD * len(rewording.lost) / 2
            lost = each.lost | rewording.lost
            doubt = each.doubt or (None if lost <= SITE_WORDS else Doubt.SAYS_LESS)
            yield Candidate(each.match, prior, doubt, lost)


def _supported(words: NormTokens, needed: NormTokens, terms: _Terms) -> Iterator[Candidate]:
    """The most specific concepts that say nothing but what the words say."""
    optional = sorted(words - needed, key=lambda word: (word in INCIDENTAL, word))[:_MOST_WORDS]
    covered: list[NormTokens] = []
    for size in range(len(optional), -1, -1):
        for chosen in combinations(optional, size):
            said = needed.union(chosen)
            if (
                needed <= SITE_WORDS
                or said <= VAGUE_HEADS
                or any(said < larger for larger in covered)
            ):
                continue
            for candidate in _saying(said, words - said, terms):
                covered.append(said)
                # Without its "non", a name means the opposite.
                if "non" not in words - said:
                    yield candidate


def _saying(said: NormTokens, unsaid: NormTokens, terms: _Terms) -> list[Candidate]:
    """By a concept's own name, a linked wording, a name less an implied word, or a synonym."""
    named = terms.value_set.with_tokens(said)
    link = None if any(m.term in m.concept.own_terms for m in named) else terms.links(said)
    if link and not link.code:
        return []
    if link and (match := terms.value_set.with_code(link.code)):
        candidate = _candidate(match, unsaid)
        if link.source is Source.WRITTEN:
            candidate = replace(candidate, doubt=candidate.doubt or Doubt.NEAR_SYNONYM)
        if not link.narrower:
            return [candidate]
        lost = said - norm_tokens(match.term) - INCIDENTAL or said
        return [replace(candidate, lost=candidate.lost | lost)]
    implied = [extra for word in sorted(said) for extra in _IMPLIED.get(word, ())]
    for name in (said, *(said | {word} for word in (*implied, *_ALWAYS_IMPLIED))):
        matches = terms.value_set.with_tokens(name)
        if own := [m for m in matches if norm_tokens(m.concept.terms[0]) == name]:
            return [_candidate(match, unsaid) for match in own]
    specific = (m for m in named if not norm_tokens(m.concept.terms[0]) <= VAGUE_HEADS)
    return [_candidate(match, unsaid) for match in specific]


def _candidate(match: Match, unsaid: NormTokens) -> Candidate:
    lost = unsaid - INCIDENTAL
    prior = _MISSING_WORD * (len(lost) + len(unsaid & INCIDENTAL) / 4)
    if norm_tokens(match.concept.terms[0]) != norm_tokens(match.term):
        prior += _SYNONYM
    # "Vomiting" is nearer to the word than "Finding of vomiting" is.
    prior += _SYNONYM / 4 * match.term.casefold().startswith("finding of")
    if match.term in match.concept.loose_terms:
        return Candidate(match, prior + _LOOSE, Doubt.NEAR_SYNONYM, lost)
    if not lost:
        return Candidate(match, prior)
    # The resource's body site holds what is lost.
    doubt = None if lost <= SITE_WORDS else Doubt.SAYS_LESS
    return Candidate(match, prior, doubt, lost)


def last_noun(reading: str) -> NormTokens:
    """What an English phrase is a kind of: "tear" in "partial tear of the tendon"."""
    words = takewhile(lambda word: word not in _PREPOSITIONS, words_of(reading))
    return norm_tokens_of([word for word in words if len(word) > 2][-1:])


def is_unmistakable(found: Sequence[Candidate]) -> bool:
    """Whether the first stands alone, and a name or a linked wording has all that matters."""
    if not found or found[0].doubt or (found[0].lost and found[0].prior <= _MISSING_WORD / 2):
        return False
    first, *others = ((each.prior, each.match.concept.rank) for each in found)
    return all(first > each for each in others)
