"""Linking by a whole name, for the things that a near name would mistake."""

from notecoder.extraction.linking.candidates import Candidate, Candidates
from notecoder.terminologies.stores.words import norm_tokens
from notecoder.terminologies.value_sets.value_set import ValueSet


def exactly(names: tuple[str, ...], value_set: ValueSet, kinds: tuple[str, ...]) -> Candidates:
    """The concept of the first name that has one, preferring the earlier kinds."""
    for name in names:
        matches = [
            match
            for match in value_set.with_tokens(norm_tokens(name))
            if match.concept.kind in kinds
        ]
        if matches:
            best = min(
                matches, key=lambda match: (kinds.index(match.concept.kind), match.concept.code)
            )
            return Candidates(value_set, (Candidate(best),), settled=True)
    return Candidates(value_set)
