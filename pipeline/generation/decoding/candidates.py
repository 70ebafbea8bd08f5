"""Compares candidates as whole terms. Token by token, short and common ones would win."""

from typing import NamedTuple

import numpy as np

from notecoder.generation.decoding.sampling import Sampler
from notecoder.generation.decoding.session import Path, Steps
from notecoder.generation.decoding.tokenizer import Tokenizer
from notecoder.generation.decoding.vocabulary import Pick, Vocabulary
from notecoder.terminologies.tries.token_trie import NO_VALUE


class ScoredTerm(NamedTuple):
    tokens: list[int]
    #: The prior, plus the model's log probability at its weight.
    score: float
    pick: Pick


def score_terms(
    slot: Vocabulary, start: Path, tokenizer: Tokenizer, sampler: Sampler
) -> Steps[list[ScoredTerm]]:
    trie, priors = slot.trie, slot.priors
    assert priors is not None
    edges = list(zip(trie.parents().tolist(), trie.edge_token.tolist(), strict=True))
    paths, spellings = [start], list[list[int]]([[]])
    for parent, token in edges:
        paths.append(paths[parent].then([token]))
        spellings.append([*spellings[parent], token])
    after = sampler.biased((yield paths))  # [trie nodes, vocabulary]
    reached = [0.0]
    for parent, token in edges:
        reached.append(reached[parent] + float(after[parent, token]))
    ends = {int(trie.value[end]): end for end in np.flatnonzero(trie.value != NO_VALUE)}
    whole = {
        entry: reached[end] + float(np.logaddexp.reduce(after[end, tokenizer.closing]))
        for entry, end in ends.items()
    }
    scores = np.array([priors[entry] + slot.model_weight * whole[entry] for entry in ends])
    shares = np.exp(scores - np.logaddexp.reduce(scores))
    masked = max(0.0, 1 - float(np.exp(list(whole.values())).sum()))
    return [
        ScoredTerm(spellings[end], float(score), Pick(entry, float(share), masked, whole))
        for (entry, end), score, share in zip(ends.items(), scores, shares, strict=True)
    ]
