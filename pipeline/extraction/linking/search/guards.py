"""Concepts that are never candidates, however like a mention their names look."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from notecoder.common.wordlists import WordLists
from notecoder.extraction.linking.phrases import HOW_MUCH, SIDE_WORDS
from notecoder.terminologies.stores.words import norm_tokens, words_of

_LISTS = WordLists(__file__)
_DENYING = frozenset(_LISTS.entries("denying words"))
_OPPOSITES = _LISTS.table("opposite starts")
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()}
_STARTS = tuple(sorted(_OPPOSITES, key=len, reverse=True))
_IMAGING = frozenset(_LISTS.entries("ways of imaging"))
_NEVER_ASSUMED = SIDE_WORDS | HOW_MUCH


def is_barred(names: Sequence[str], text: str) -> bool:
    """`names` are a concept's wordings, its own name first."""
    said = norm_tokens(text)
    if _opposes(names[0], text):
        return not any(norm_tokens(name) == said for name in names)
    added = norm_tokens(names[0]) - said
    if added & _IMAGING and (said - norm_tokens(names[0])) & _IMAGING:
        return True
    assumes = any(word in _NEVER_ASSUMED or word.isdigit() for word in added)
    return assumes and not any(norm_tokens(name) <= said for name in names)


def _opposes(one: str, other: str) -> bool:
    (stated, denied), (also_stated, also_denied) = _stances(one), _stances(other)
    return bool(stated & also_denied or denied & also_stated)


@lru_cache(maxsize=20_000)
def _stances(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The words that it states, and those that it denies or has the opposite of."""
    words = words_of(text)
    negated = {word for before, word in pairwise(words) if before in _DENYING}
    negated |= {word[3:] for word in words if word.startswith("non")}
    stated = frozenset(words) - negated
    opposed = (_opposite(word) for word in stated if word.startswith(_STARTS))
    return stated, frozenset({*negated, *opposed} - stated)


def _opposite(word: str) -> str:
    start = next(filter(word.startswith, _STARTS))
    return _OPPOSITES[start] + word.removeprefix(start)
