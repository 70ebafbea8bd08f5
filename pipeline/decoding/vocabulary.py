"""What a grammar's slot may be filled with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from notecoder.profiles.grammar import Json
from notecoder.terminologies.token_trie import TokenTrie


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms in a token trie. The model spells a term, and the document gets its entry's value."""

    #: Called when the slot is first reached: a profile has many, and a document uses few.
    open_trie: Callable[[], TokenTrie]
    value_of: Callable[[int], Json]
    #: A log prior for each entry of a short list. With it, whole terms are compared in one
    #: forward pass. Without it, the term is spelled token by token.
    priors: Mapping[int, float] | None = None
    #: What the model's log probability of a whole term counts for, beside the prior.
    model_weight: float = 1.0

    @cached_property
    def trie(self) -> TokenTrie:
        return self.open_trie()


@dataclass(frozen=True, slots=True)
class Pick:
    """The entry that was taken from a short list."""

    entry: int
    #: Among the allowed terms.
    probability: float
    #: The share of the model's probability that fell outside the allowed terms. None where the
    #: model was not asked for whole terms.
    masked: float | None = None
    #: The model's log probability of each entry's whole term.
    scores: Mapping[int, float] | None = None
