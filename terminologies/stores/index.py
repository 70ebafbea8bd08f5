"""Finds a store's active terms: in running text, or in any word order."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from notecoder.common.columns import Columns, Numbers, Postings
from notecoder.terminologies.stores.cache import cached_columns
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.words import RULES_DIGEST, norm_tokens_of, words_of

_LAYOUT = 1
#: Longer terms are still found by their words, but not by scanning text.
LONGEST_SCANNED_TERM = 12


def _phrase_key(words: Sequence[str]) -> str:
    # The last space keeps "pain" from matching the start of "painter".
    return " ".join(words) + " "


def _key(tokens: frozenset[str]) -> str:
    return " ".join(sorted(tokens))


class TermIndex:
    """Every method answers with term numbers of the store."""

    def __init__(self, store: Store, cache: Path) -> None:
        name = f"{RULES_DIGEST}-{_LAYOUT}"
        columns = cached_columns(store, cache, name, lambda into: _fill(into, store))
        self._phrases = Postings(columns, "phrases")
        self._by_tokens = Postings(columns, "tokens")

    def starting(self, words: Sequence[str]) -> list[tuple[int, Numbers]]:
        """The terms that `words` starts with, as (length in words, terms), longest first."""
        keys = self._phrases.keys_that_start(_phrase_key(words[:LONGEST_SCANNED_TERM]))
        return [(key.count(" "), self._phrases[key]) for key in reversed(keys)]

    def with_tokens(self, tokens: frozenset[str]) -> Numbers:
        return self._by_tokens[_key(tokens)]


def _fill(columns: Columns, store: Store) -> None:
    phrases: dict[str, list[int]] = defaultdict(list)
    by_tokens: dict[str, list[int]] = defaultdict(list)
    for row in np.flatnonzero(store.active).tolist():
        for term in store.term_numbers(row):
            words = words_of(store.terms[term])
            if tokens := norm_tokens_of(words):
                phrases[_phrase_key(words)].append(term)
                by_tokens[_key(tokens)].append(term)
    columns.put_postings("phrases", phrases)
    columns.put_postings("tokens", by_tokens)
