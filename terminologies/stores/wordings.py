"""A store's concepts with every term that finds them: the release's own, and synonyms."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.index import TermIndex
from notecoder.terminologies.stores.search import WordSearch, cheapest_first
from notecoder.terminologies.stores.store import ABSENT, Store


class Wordings:
    """`overlay` is a small store of the concepts that have more terms than the release gives.

    So a new synonym costs no new index of the whole release. Rows are always those of `store`.
    """

    def __init__(self, store: Store, overlay: Store | None, cache: Path) -> None:
        self.store = store
        self.cache = cache
        self._overlay = overlay
        self._layers = [overlay, store] if overlay else [store]
        self.digest = "-".join(layer.manifest.digest for layer in self._layers)
        self._rows_of_overlay = store.rows(
            map(overlay.code, range(len(overlay))) if overlay else ()
        )
        self._overlay_rows = np.full(len(store), ABSENT, np.int32)
        self._overlay_rows[self._rows_of_overlay] = np.arange(len(self._rows_of_overlay))

    @cached_property
    def indexes(self) -> list[TermIndex]:
        return [TermIndex(layer, self.cache) for layer in self._layers]

    @cached_property
    def searches(self) -> list[WordSearch]:
        return [WordSearch(layer, self.cache) for layer in self._layers]

    def prepare(self) -> None:
        """Build the indexes now, and not on first use."""
        _ = self.indexes, self.searches

    def concept(self, row: int) -> Concept:
        layer, row = self._holder(row)
        return layer.concept(row)

    def terms(self, row: int) -> list[str]:
        layer, row = self._holder(row)
        return [layer.terms[term] for term in layer.term_numbers(row)]

    def starting(self, words: Sequence[str]) -> list[tuple[int, list[tuple[int, str]]]]:
        """The terms that `words` starts with, as rows and terms, by length, longest first."""
        found: dict[int, list[tuple[int, str]]] = {}
        for layer, index in zip(self._layers, self.indexes, strict=True):
            for length, terms in index.starting(words):
                found.setdefault(length, []).extend(self._named(layer, terms))
        return sorted(found.items(), reverse=True)

    def with_tokens(self, tokens: frozenset[str]) -> Iterator[tuple[int, str]]:
        for layer, index in zip(self._layers, self.indexes, strict=True):
            if len(terms := index.with_tokens(tokens)):
                yield from self._named(layer, terms)

    def search(self, text: str) -> tuple[Numbers, Numbers]:
        """Rows, the best first, and how far each is from the text."""
        found = [search.find(text) for search in self.searches]
        rows = np.concatenate(
            [self._own(layer, rows) for layer, (rows, _) in zip(self._layers, found, strict=True)]
        )
        return cheapest_first(rows, np.concatenate([costs for _, costs in found]))

    def respelt(self, text: str) -> str:
        return self.searches[-1].respelt(text)

    def _holder(self, row: int) -> tuple[Store, int]:
        if self._overlay and (overlay_row := int(self._overlay_rows[row])) != ABSENT:
            return self._overlay, overlay_row
        return self.store, row

    def _own(self, layer: Store, rows: Numbers) -> Numbers:
        return rows if layer is self.store else self._rows_of_overlay[rows]

    def _named(self, layer: Store, terms: Numbers) -> Iterator[tuple[int, str]]:
        rows = self._own(layer, layer.rows_of_terms(terms)).tolist()
        return zip(rows, map(layer.terms.__getitem__, terms.tolist()), strict=True)
