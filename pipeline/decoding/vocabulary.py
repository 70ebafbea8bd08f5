"""What a grammar's slot may be filled with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from notecoder.profiles.grammar import Json
from notecoder.terminologies.token_trie import TokenTrie


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms in a token trie. The model spells a term, and the document gets its entry's value."""

    trie: TokenTrie
    value_of: Callable[[int], Json]
    #: A log prior for each entry of a short list. With it, whole terms are compared in one
    #: forward pass. Without it, the term is spelled token by token.
    priors: Mapping[int, float] | None = None
    #: What the model's log probability of a whole term counts for, beside the prior.
    model_weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Pick:
    """How one slot was filled."""

    entry: int
    #: Among the allowed terms.
    probability: float
    #: The share of the model's probability that fell outside the allowed terms. None where the
    #: model was not asked for whole terms.
    masked: float | None = None
