"""Some active concepts of one store, to find in text and to decode under."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from notecoder.common.columns import Numbers
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.wordings import Wordings
from notecoder.terminologies.stores.words import norm_tokens_of
from notecoder.terminologies.tries.constraint import Constraint, TermTokenizer


@dataclass(frozen=True, slots=True)
class Match:
    row: int
    concept: Concept
    term: str


class ValueSet:
    def __init__(self, wordings: Wordings, members: Numbers) -> None:
        self.store = wordings.store
        self.members = members & self.store.active
        self.constraint = Constraint([(wordings, self.members)])
        self._wordings = wordings

    def within(self, members: Numbers) -> "ValueSet":
        return ValueSet(self._wordings, self.members & members)

    def starting(self, words: Sequence[str]) -> Iterator[tuple[int, list[Match]]]:
        """The terms that `words` starts with, by their length in words, longest first."""
        for length, named in self._wordings.starting(words):
            if matches := self._matches(named):
                yield length, matches

    def with_tokens(self, tokens: frozenset[str]) -> list[Match]:
        """Concepts with a term of exactly these normalized tokens."""
        return self._matches(self._wordings.with_tokens(tokens))

    def containing(self, text: str, most: int) -> list[Match]:
        """Concepts with a term that has all these words, the shortest first."""
        rows, _ = self._wordings.search(text)
        return self._preferred(rows[self.members[rows]][:most])

    def similar(self, text: str, most: int) -> list[Match]:
        """Concepts with a term that shares the text's rarer words, the likest first."""
        rows = self._wordings.searches[-1].similar(text)
        return self._preferred(rows[self.members[rows]][:most])

    def respelt(self, words: frozenset[str]) -> frozenset[str]:
        """The words, with each that is one slip away from just one known word corrected."""
        return norm_tokens_of(map(self._wordings.searches[-1].corrected, sorted(words)))

    def match(self, row: int) -> Match | None:
        """None if the row is no member."""
        if not self.members[row]:
            return None
        concept = self._wordings.concept(row)
        return Match(row, concept, concept.terms[0])

    def with_code(self, code: str) -> Match | None:
        row = self.store.row(code)
        return None if row is None else self.match(row)

    def _preferred(self, rows: Numbers) -> list[Match]:
        concepts = ((row, self._wordings.concept(row)) for row in rows.tolist())
        return [Match(row, concept, concept.terms[0]) for row, concept in concepts]

    def _matches(self, named: Iterable[tuple[int, str]]) -> list[Match]:
        matches: dict[int, Match] = {}
        for row, term in named:
            if self.members[row] and row not in matches:
                matches[row] = Match(row, self._wordings.concept(row), term)
        return list(matches.values())

    def tokens_of(self, matches: Sequence[Match], tokenizer: TermTokenizer) -> list[list[int]]:
        """For each match, a path through the token trie that tells it from the others."""
        uses = Counter(match.term for match in matches)
        terms = [
            match.term if uses[match.term] == 1 else match.concept.terms[0] for match in matches
        ]
        paths = []
        for match, term in zip(matches, terms, strict=True):
            label = self.constraint.full_label(term, match.row)
            bare, full = map(tokenizer.encode_term, (term, label))
            if match.row not in map(self.constraint.term_trie(tokenizer).lookup, (bare, full)):
                raise LookupError(f"{match.concept.code} is not in this value set")
            # A model cannot spell ids, so a path stops before them where it can.
            paths.append(bare if terms.count(term) == 1 else full)
        return paths
