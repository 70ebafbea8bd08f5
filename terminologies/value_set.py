"""The active concepts of some kinds in one store, to search and to decode under."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from notecoder.terminologies.columns import Numbers
from notecoder.terminologies.concepts import Concept
from notecoder.terminologies.files import build_once
from notecoder.terminologies.index import TermIndex
from notecoder.terminologies.store import Store
from notecoder.terminologies.token_trie import TokenTrie

_TRIE_LAYOUT = 1


class TermTokenizer(Protocol):
    @property
    def digest(self) -> str: ...

    def encode_term(self, term: str) -> list[int]: ...


@dataclass(frozen=True, slots=True)
class Match:
    row: int
    concept: Concept
    term: str


class ValueSet:
    def __init__(
        self, store: Store, index: TermIndex, kinds: Sequence[str] | None, cache: Path
    ) -> None:
        self.store = store
        self._index = index
        self._kinds = kinds
        self._cache = cache
        self._members = store.active_mask(kinds)
        self._tries: dict[str, TokenTrie] = {}

    def starting(self, words: Sequence[str]) -> Iterator[tuple[int, list[Match]]]:
        """The terms that `words` starts with, by their length in words, longest first."""
        for length, terms in self._index.starting(words):
            if matches := self._matches(terms):
                yield length, matches

    def meaning(self, meaning: frozenset[str]) -> list[Match]:
        """Concepts with a term of exactly this meaning."""
        return self._matches(self._index.meaning(meaning))

    def _matches(self, terms: Numbers) -> list[Match]:
        matches: dict[int, Match] = {}
        for term, row in zip(terms.tolist(), self.store.rows_of_terms(terms).tolist(), strict=True):
            if self._members[row] and row not in matches:
                matches[row] = Match(row, self.store.concept(row), self.store.terms[term])
        return list(matches.values())

    def token_trie(self, tokenizer: TermTokenizer) -> TokenTrie:
        """Every term of every member, leading to the member's row."""
        if tokenizer.digest not in self._tries:
            key = repr((_TRIE_LAYOUT, self.store.manifest.digest, self._kinds, tokenizer.digest))
            name = f"{self.store.release.name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
            folder = build_once(
                self._cache / "tries" / name, lambda into: self._build_trie(tokenizer).save(into)
            )
            self._tries[tokenizer.digest] = TokenTrie.open(folder)
        return self._tries[tokenizer.digest]

    def tokens_of(self, matches: Sequence[Match], tokenizer: TermTokenizer) -> list[list[int]]:
        """For each match, a path through the token trie that tells it from the others."""
        uses = Counter(match.term for match in matches)
        terms = [
            match.term if uses[match.term] == 1 else match.concept.terms[0] for match in matches
        ]
        paths = []
        for match, term in zip(matches, terms, strict=True):
            bare, full = map(tokenizer.encode_term, (term, _full_label(term, match.concept)))
            if match.row not in map(self.token_trie(tokenizer).lookup, (bare, full)):
                raise LookupError(f"{match.concept.code} is not in this value set")
            # A model cannot spell ids, so a path stops before them where it can.
            paths.append(bare if terms.count(term) == 1 else full)
        return paths

    def _build_trie(self, tokenizer: TermTokenizer) -> TokenTrie:
        store = self.store
        rows = np.flatnonzero(self._members).tolist()
        named = [(store.terms[term], row) for row in rows for term in store.term_numbers(row)]
        uses = Counter(term for term, _ in named)
        labels = (
            term if uses[term] == 1 else _full_label(term, store.concept(row))
            for term, row in named
        )
        return TokenTrie.build(list(map(tokenizer.encode_term, labels)), [row for _, row in named])


def _full_label(term: str, concept: Concept) -> str:
    """A term that names several concepts goes on to one more choice, among those concepts."""
    return f"{term} | {concept.display} | {concept.code}"
