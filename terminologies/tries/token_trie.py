"""A trie of token sequences as flat arrays, so that a mask is one slice.

Nodes are numbered level by level. The children of a node are consecutive and sorted by token, and
edge number `e` leads to node `e + 1`.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from notecoder.common.columns import Columns, Numbers

ROOT = 0
NO_VALUE = -1


@dataclass(frozen=True, eq=False)
class TokenTrie:
    first_edge: Numbers
    edge_token: Numbers
    #: For each node, the value of the sequence that ends there, or NO_VALUE.
    value: Numbers

    @classmethod
    def build(cls, sequences: Iterable[Sequence[int]], values: Sequence[int]) -> "TokenTrie":
        flat, ends = array("i"), array("q", [0])
        for sequence in sequences:
            flat.extend(sequence)
            ends.append(len(flat))
        tokens, starts = np.frombuffer(flat, np.int32), np.frombuffer(ends, np.int64)
        lengths = np.diff(starts)
        reached = np.zeros(len(lengths), np.int64)
        going = np.arange(len(lengths))
        levels = [np.empty(0, np.int64)]
        node_count = 1
        for depth in range(int(lengths.max(initial=0))):
            going = going[lengths[going] > depth]
            steps = reached[going] << 32 | tokens[starts[going] + depth]
            edges, edge_of_step = np.unique(steps, return_inverse=True)
            reached[going] = node_count + edge_of_step
            node_count += len(edges)
            levels.append(edges)
        edges = np.concatenate(levels)
        value = np.full(node_count, NO_VALUE, np.int32)
        value[reached] = values
        first_edge = np.searchsorted(edges >> 32, np.arange(node_count + 1))
        return cls(first_edge.astype(np.int32), (edges & 0xFFFFFFFF).astype(np.int32), value)

    @classmethod
    def open(cls, folder: Path) -> "TokenTrie":
        return cls(*(Columns(folder).numbers(field.name) for field in fields(cls)))

    def save(self, folder: Path) -> None:
        for field in fields(self):
            np.save(folder / f"{field.name}.npy", getattr(self, field.name))

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview, memoryview]:
        """These give single numbers without numpy's overhead."""
        return self.first_edge.data, self.edge_token.data, self.value.data

    def next_tokens(self, node: int) -> Numbers:
        first_edge = self._views[0]
        return self.edge_token[first_edge[node] : first_edge[node + 1]]

    def ending(self, node: int) -> tuple[int, bool]:
        """The node's value, and whether any sequence goes on from it."""
        first_edge, _, value = self._views
        return value[node], first_edge[node] < first_edge[node + 1]

    def child(self, node: int, token: int) -> int | None:
        first_edge, tokens, _ = self._views
        end = first_edge[node + 1]
        edge = bisect_left(tokens, token, first_edge[node], end)
        return edge + 1 if edge < end and tokens[edge] == token else None

    def lookup(self, tokens: Sequence[int]) -> int:
        node = ROOT
        for token in tokens:
            child = self.child(node, token)
            if child is None:
                return NO_VALUE
            node = child
        return int(self.value[node])

    def parents(self) -> Numbers:
        """For each edge, the node that it leaves."""
        return np.repeat(np.arange(len(self.value)), np.diff(self.first_edge))
