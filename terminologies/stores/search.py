"""Search by words, for people: in any order, unfinished, or slightly misspelt."""

import difflib
from array import array
from collections import defaultdict
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np

from notecoder.common.columns import Columns, Numbers, Postings
from notecoder.terminologies.stores.cache import cached_columns
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.words import RULES_DIGEST, norm_tokens, words_of

_LAYOUT = 1
MAX_WORDS = 40
# What a term loses against one that is exactly the text, counted in words that it adds.
_UNFINISHED_WORD, _INACTIVE = 2.0, 1000.0
_STEM, _EXTRA_WORD, _MOST_SIMILAR = 6, 1.5, 200
#: In a short word, or at the start of one, a letter can change the meaning.
_SHORTEST_CORRECTED, _TRUSTED_START = 7, 3


class WordSearch:
    def __init__(self, store: Store, cache: Path) -> None:
        self._store = store
        name = f"words-{RULES_DIGEST}-{_LAYOUT}"
        columns = cached_columns(store, cache, name, lambda into: _fill(into, store))
        self._words = Postings(columns, "words")
        self._lengths = columns.numbers("lengths")

    def find(self, text: str) -> tuple[Numbers, Numbers]:
        """Concepts with a term whose words start with each of the text's, the best first.

        Returns their rows, and how far each is from the text.
        """
        words = list(dict.fromkeys(words_of(text)))[:MAX_WORDS]
        matching = np.full(len(self._lengths), bool(words))
        for word in words:
            matching &= self._mask(self._words.under(word))
        terms = np.flatnonzero(matching)
        rows = self._store.rows_of_terms(terms)
        cost = self._lengths[terms] - self._store.ranks[rows] / 2
        cost += _INACTIVE * ~self._store.active[rows]
        for word in words:
            cost += _UNFINISHED_WORD * ~self._mask(self._words[word])[terms]
        return cheapest_first(rows, cost)

    def similar(self, text: str) -> Numbers:
        """Rows by how much of the text, weighted by rarity, one of their terms shares."""
        stems = {
            word[:_STEM]
            for word in (*words_of(text)[:MAX_WORDS], *norm_tokens(text))
            if len(word) > 2
        }
        postings = [terms for stem in stems if len(terms := np.unique(self._words.under(stem)))]
        if not postings:
            return np.empty(0, np.int64)
        rarity = [
            np.full(len(terms), np.log(len(self._lengths) / len(terms))) for terms in postings
        ]
        terms, places, shared = np.unique(
            np.concatenate(postings), return_inverse=True, return_counts=True
        )
        extra = np.maximum(self._lengths[terms] - shared, 0)
        score = np.bincount(places, np.concatenate(rarity)) - _EXTRA_WORD * extra
        rows = self._store.rows_of_terms(terms[np.argsort(-score, kind="stable")[:_MOST_SIMILAR]])
        return np.array(list(dict.fromkeys(rows.tolist())))

    def corrected(self, word: str) -> str:
        """The one known word that an unknown one is a letter away from. Its start must be right."""
        if len(word) < _SHORTEST_CORRECTED or len(self._words[word]):
            return word
        near = [
            each for each in self._words.keys_under(word[:_TRUSTED_START]) if _one_slip(word, each)
        ]
        return near[0] if len(near) == 1 else word

    def respelt(self, text: str) -> str:
        """The text, with each word that no term has replaced by the nearest one that some has."""
        words = []
        for word in words_of(text)[:MAX_WORDS]:
            known = len(word) < 4 or len(self._words.under(word))
            near = [] if known else self._words.keys_under(word[:2])
            words.append(next(iter(difflib.get_close_matches(word, near, 1, 0.8)), word))
        return " ".join(words)

    def _mask(self, terms: Numbers) -> Numbers:
        mask = np.zeros(len(self._lengths), bool)
        mask[terms] = True
        return mask


def cheapest_first(rows: Numbers, costs: Numbers) -> tuple[Numbers, Numbers]:
    """Each row once, with its lowest cost."""
    order = np.argsort(costs, kind="stable")
    first = order[np.sort(np.unique(rows[order], return_index=True)[1])]
    return rows[first], costs[first]


def _one_slip(word: str, other: str) -> bool:
    """One letter more, less or other, or two neighbours swapped."""
    start = sum(1 for _ in takewhile(bool, map(str.__eq__, word, other)))
    a, b = word[start:], other[start:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def _fill(columns: Columns, store: Store) -> None:
    postings: dict[str, array[int]] = defaultdict(partial(array, "i"))
    lengths = np.zeros(len(store.terms), np.float32)
    for term in range(len(store.terms)):
        words = dict.fromkeys(words_of(store.terms[term]))
        lengths[term] = len(words)
        for word in words:
            postings[word].append(term)
    columns.put_postings("words", postings)
    columns.put_numbers("lengths", lengths)
