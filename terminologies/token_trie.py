"""A trie of token sequences as flat arrays, so that a mask is one slice.

Nodes are numbered level by level. The children of a node are consecutive and sorted by token, and
edge number `e` leads to node `e + 1`.
"""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from notecoder.terminologies.columns import Columns, Numbers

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

    def next_tokens(self, node: int) -> Numbers:
        return self.edge_token[self.first_edge[node] : self.first_edge[node + 1]]

    def child(self, node: int, token: int) -> int | None:
        tokens = self.next_tokens(node)
        place = int(np.searchsorted(tokens, token))
        if place == len(tokens) or tokens[place] != token:
            return None
        return int(self.first_edge[node]) + place + 1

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
