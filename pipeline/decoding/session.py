"""Forward passes for many documents that share a prompt prefix."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from transformers import DynamicCache

from notecoder.terminologies.columns import Numbers
from notecoder.terminologies.token_trie import TokenTrie

_SHARED, _DISCARDED = -1, -2


@dataclass(frozen=True, slots=True)
class Query:
    """Asks what follows a row's tokens and, given a trie, what follows each of its nodes."""

    row: int
    #: All the row's tokens after the prefix. They only ever grow.
    tokens: Sequence[int]
    trie: TokenTrie | None = None


class Session(Protocol):
    def step(self, queries: Sequence[Query]) -> list[Numbers]:
        """For each query, log probabilities of shape [1 or trie nodes, vocabulary]."""
        ...


def _log_probabilities(logits: torch.Tensor) -> Numbers:
    return logits.float().log_softmax(-1).cpu().numpy()


def _branches(query: Query) -> list[tuple[int, int]]:
    """The parent node and the token of each trie node but the root."""
    if query.trie is None:
        return []
    return list(zip(query.trie.parents().tolist(), query.trie.edge_token.tolist(), strict=True))


def _caching(network: Any, cache: DynamicCache) -> dict[str, Any]:
    # transformers is renaming this argument, model by model.
    renamed = "cache" in inspect.signature(network.forward).parameters
    return {"cache" if renamed else "past_key_values": cache, "use_cache": True}


@torch.inference_mode()
def read_prefix(network: Any, prefix: Sequence[int]) -> DynamicCache:
    cache = DynamicCache()
    if prefix:
        tokens = torch.tensor([prefix], device=network.device)
        network(input_ids=tokens, logits_to_keep=1, **_caching(network, cache))
    return cache


class PackedSession:
    """Lays all rows end to end in one sequence, with no padding, behind one cached prefix.

    The attention mask lets a token see the prefix, its own row, and its ancestors in a trie.
    """

    def __init__(self, network: Any, prefix: DynamicCache) -> None:
        self._network = network
        self._cache = copy.deepcopy(prefix)
        self._prefix_length = prefix.get_seq_length()
        self._owners = np.full(self._prefix_length, _SHARED)
        self._read: dict[int, int] = {}

    @torch.inference_mode()
    def step(self, queries: Sequence[Query]) -> list[Numbers]:
        tokens: list[int] = []
        positions: list[int] = []
        parents: list[int | None] = []
        rows: list[int] = []
        owners: list[int] = []
        wanted: list[range] = []
        for query in queries:
            read = self._read.get(query.row, 0)
            if read == len(query.tokens):
                # Nothing is new, so the last token is read again for its answer.
                self._owners[np.flatnonzero(self._owners == query.row)[-1]] = _DISCARDED
                read -= 1
            self._read[query.row] = len(query.tokens)
            first = len(tokens)
            tokens += query.tokens[read:]
            root = len(tokens) - 1
            positions += range(self._prefix_length + read, self._prefix_length + len(query.tokens))
            parents += [None, *range(first, root)]
            owners += [query.row] * (len(tokens) - first)
            for parent, token in _branches(query):
                tokens.append(token)
                parents.append(root + parent)
                positions.append(positions[root + parent] + 1)
                owners.append(_DISCARDED)
            rows += [query.row] * (len(tokens) - first)
            wanted.append(range(root, len(tokens)))
        device = self._network.device
        logits = self._network(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([positions], device=device),
            attention_mask=self._mask(rows, parents),
            logits_to_keep=torch.tensor([at for span in wanted for at in span], device=device),
            **_caching(self._network, self._cache),
        ).logits[0]  # [wanted positions, vocabulary]
        self._owners = np.concatenate([self._owners, owners])
        return np.split(_log_probabilities(logits), np.cumsum(list(map(len, wanted)))[:-1])

    def _mask(self, rows: list[int], parents: list[int | None]) -> torch.Tensor:
        new = np.eye(len(rows), dtype=bool)
        for place, parent in enumerate(parents):
            if parent is not None:
                new[place] |= new[parent]
        cached = (self._owners == _SHARED) | (self._owners == np.array(rows)[:, None])
        hidden = torch.from_numpy(~np.hstack([cached, new])).to(self._network.device)
        dtype = self._network.dtype
        mask = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min)
        return mask[None, None]  # [1, 1, new tokens, cached + new tokens]


class PlainSession:
    """One ordinary forward pass per path: slow, but right for any causal model."""

    def __init__(self, network: Any, prefix: Sequence[int]) -> None:
        self._network = network
        self._prefix = prefix

    def step(self, queries: Sequence[Query]) -> list[Numbers]:
        return [self._answer(query) for query in queries]

    @torch.inference_mode()
    def _answer(self, query: Query) -> Numbers:
        paths = [[0]]
        branches = _branches(query)
        for node, (parent, _) in enumerate(branches, 1):
            paths.append([*paths[parent], node])
        answers: dict[int, Numbers] = {}
        for path in reversed(paths):
            if path[-1] not in answers:
                tokens = [*self._prefix, *query.tokens, *(branches[n - 1][1] for n in path[1:])]
                logits = self._network(torch.tensor([tokens], device=self._network.device)).logits
                answers |= zip(path, _log_probabilities(logits[0, -len(path) :]), strict=True)
        return np.stack([answers[node] for node in range(len(paths))])
