"""Finds a store's active terms: in running text, in any word order, or by shared words."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from notecoder.terminologies.columns import Numbers, Postings, open_numbers, write_numbers
from notecoder.terminologies.files import build_once
from notecoder.terminologies.store import Store
from notecoder.terminologies.words import RULES_DIGEST, meaning_of, words_of

#: Longer terms are still found by their words, but not by scanning text.
LONGEST_SCANNED_TERM = 12


def _phrase_key(words: Sequence[str]) -> str:
    # The last space keeps "pain" from matching the start of "painter".
    return " ".join(words) + " "


def _meaning_key(meaning: frozenset[str]) -> str:
    return " ".join(sorted(meaning))


class TermIndex:
    """Every method answers with term numbers of the store."""

    def __init__(self, store: Store, cache: Path) -> None:
        name = f"{store.release.name}-{store.manifest.digest}-{RULES_DIGEST}"
        folder = build_once(cache / "indexes" / name, lambda into: _write_index(into, store))
        self._phrases = Postings(folder, "phrases")
        self._meanings = Postings(folder, "meanings")
        self._words = Postings(folder, "words")
        self._weights = open_numbers(folder, "weights")

    def starting(self, words: Sequence[str]) -> list[tuple[int, Numbers]]:
        """The terms that `words` starts with, as (length in words, terms), longest first."""
        keys = self._phrases.keys_that_start(_phrase_key(words[:LONGEST_SCANNED_TERM]))
        return [(key.count(" "), self._phrases[key]) for key in reversed(keys)]

    def meaning(self, meaning: frozenset[str]) -> Numbers:
        return self._meanings[_meaning_key(meaning)]

    def similar(self, meaning: frozenset[str]) -> tuple[Numbers, Numbers]:
        """Terms that share a word, and the weighted Dice overlap of each, from 0 to 1."""
        postings = [self._words[word] for word in sorted(meaning)]
        weights = [_weight(len(terms), len(self._weights)) for terms in postings]
        if not postings:
            return np.empty(0, np.int32), np.empty(0)
        terms, places = np.unique(np.concatenate(postings), return_inverse=True)
        shared = np.bincount(places, np.repeat(weights, [len(terms) for terms in postings]))
        return terms, 2 * shared / (sum(weights) + self._weights[terms])


def _weight(terms_with_word: int, all_terms: int) -> float:
    return math.log((all_terms + 2) / (terms_with_word + 1))


def _write_index(folder: Path, store: Store) -> None:
    phrases: dict[str, list[int]] = defaultdict(list)
    meanings: dict[str, list[int]] = defaultdict(list)
    by_word: dict[str, list[int]] = defaultdict(list)
    term_count = 0
    for row in np.flatnonzero(store.active_mask()).tolist():
        for term in store.term_numbers(row):
            term_count = term + 1
            words = words_of(store.terms[term])
            if meaning := meaning_of(words):
                phrases[_phrase_key(words)].append(term)
                meanings[_meaning_key(meaning)].append(term)
                for word in meaning:
                    by_word[word].append(term)
    weights = np.zeros(term_count, np.float32)
    for terms in by_word.values():
        weights[terms] += _weight(len(terms), term_count)
    Postings.write(folder, "phrases", phrases)
    Postings.write(folder, "meanings", meanings)
    Postings.write(folder, "words", by_word)
    write_numbers(folder, "weights", weights)
