"""Other words for a phrase, to try where its own words name no concept in full."""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from notecoder.common.wordlists import WordLists
from notecoder.terminologies.stores.words import NormTokens, norm_tokens, words_of

_LISTS = WordLists(__file__)


def _table(section: str) -> dict[str, NormTokens]:
    rows = _LISTS.table(section).items()
    return {word: norm_tokens(other) for written, other in rows for word in norm_tokens(written)}


_EQUIVALENT, _BROADER = _table("equivalent"), _table("broader")
_BESIDE = {
    words_of(pair): norm_tokens(other) for pair, other in _LISTS.table("equivalent beside").items()
}
_FORMS, _ENDINGS = _LISTS.table("combining forms"), _LISTS.table("endings")
_COMPOUND = re.compile(rf"({'|'.join(_FORMS)})(pathy|toxicity|toxic)")
_SHORTEST_STEM, _MOST_REWORDINGS = 4, 64


class Rewording(NamedTuple):
    #: For each word that is replaced, what stands in its place.
    swaps: dict[str, NormTokens]
    #: The replaced words that the new ones say less than.
    lost: NormTokens

    def of(self, words: NormTokens) -> NormTokens:
        return frozenset().union(*(self.swaps.get(word, {word}) for word in words))


def rewordings(words: NormTokens) -> Iterator[Rewording]:
    options = [
        [(word, None, False), *((word, *each) for each in _swaps(word, words))]
        for word in sorted(words)
    ]
    for chosen in islice(product(*options), 1, _MOST_REWORDINGS):
        swaps = {word: other for word, other, _ in chosen if other is not None}
        yield Rewording(swaps, frozenset(word for word, _, broader in chosen if broader))


def _swaps(word: str, phrase: NormTokens) -> Iterator[tuple[NormTokens, bool]]:
    """What may stand for a word, and whether that is broader."""
    if word in _EQUIVALENT:
        yield _EQUIVALENT[word], False
    yield from {(_BESIDE[word, other], False) for other in phrase if (word, other) in _BESIDE}
    if compound := _COMPOUND.fullmatch(word):
        yield norm_tokens(f"{_FORMS[compound[1]]} disease"), compound[2] != "pathy"
    elif word.endswith(("sarcoma", "carcinoma", "blastoma")) and word != "carcinoma":
        yield from ((norm_tokens(kind), True) for kind in ("cancer", "neoplasm"))
    elif word in _BROADER:
        yield _BROADER[word], True
    elif ending := next((each for each in _ENDINGS if word.endswith(each)), None):
        stem = word.removesuffix(ending)
        for noun in _ENDINGS[ending].split() if len(stem) >= _SHORTEST_STEM else ():
            yield norm_tokens(stem + noun), False
