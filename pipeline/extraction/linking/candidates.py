"""The concepts that a mention may be linked to, and what finds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from notecoder.extraction.deciding import Statement
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.value_sets.value_set import Match, ValueSet

#: The prior of a concept that has exactly the mention's words.
SURE = 12.0
MOST_CANDIDATES = 10


@dataclass(frozen=True, slots=True)
class Candidate:
    match: Match
    #: Log odds against giving no code, before the model is asked.
    prior: float = 0.0
    doubt: Doubt | None = None
    #: Words of the mention that matter, and that the concept leaves unsaid.
    lost: frozenset[str] = frozenset()
    #: For a drug, the words of its generic name, which its brands and products share.
    ingredient: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Candidates:
    value_set: ValueSet
    #: The best first.
    ranked: tuple[Candidate, ...] = ()
    #: Whether the first candidate is unmistakable, so that there is nothing to ask.
    settled: bool = False
    #: Concepts with like names, for a reviewer. They may say more than the note, so none is chosen.
    similar: tuple[Match, ...] = ()


class Retriever(Protocol):
    def retrieve(self, statements: Sequence[Statement]) -> Sequence[Candidates]: ...
