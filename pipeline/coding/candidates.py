"""The short list of concepts that a mention may be linked to."""

from dataclasses import dataclass

from notecoder.terminologies.value_set import Match, ValueSet


@dataclass(frozen=True, slots=True)
class Candidate:
    match: Match
    #: Log odds against the other candidates and against "no match", before the model is asked.
    prior: float = 0.0
    doubt: str | None = None
    #: Words of the mention that matter, and that the concept leaves unsaid.
    lost: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class ShortList:
    value_set: ValueSet
    candidates: tuple[Candidate, ...] = ()
    #: Whether the one candidate is unmistakable, so that there is nothing to ask.
    settled: bool = False
    #: Concepts with like names, for a reviewer. They may say more than the note, so none is chosen.
    similar: tuple[Match, ...] = ()
