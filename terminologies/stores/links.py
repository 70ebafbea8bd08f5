"""Links between the concepts of one store: its hierarchy, replacements and other relations."""

from array import array
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from notecoder.common.columns import Columns, Numbers, runs
from notecoder.terminologies.stores.concepts import PARENT, Link

OUT, IN = "links_out", "links_in"


def put_links(columns: Columns, links: Iterable[Link], rows: Mapping[str, int]) -> dict[str, int]:
    """Keep the links whose two ends are in the store, and count them by kind."""
    kinds: dict[str, int] = {}
    flat = array("i")
    for source, kind, target in links:
        if source in rows and target in rows and (source != target or kind != PARENT):
            flat.extend((rows[source], kinds.setdefault(kind, len(kinds)), rows[target]))
    table = np.frombuffer(flat, np.int32).reshape(-1, 3)
    table = table[np.lexsort(table.T[::-1])]
    table = table[np.diff(table, axis=0, prepend=-1).any(axis=1)]
    for direction, near, far in ((OUT, 0, 2), (IN, 2, 0)):
        ordered = table[np.argsort(table[:, near], kind="stable")]
        starts = np.searchsorted(ordered[:, near], np.arange(len(rows) + 1))
        columns.put_numbers(f"{direction}.starts", starts.astype(np.int32))
        columns.put_numbers(f"{direction}.kinds", ordered[:, 1].astype(np.uint16))
        columns.put_numbers(f"{direction}.rows", ordered[:, far].copy())
    return dict(zip(kinds, np.bincount(table[:, 1]).tolist(), strict=True))


class Links:
    def __init__(self, columns: Columns, kinds: Sequence[str]) -> None:
        self.kinds = list(kinds)
        self._tables = {
            direction: [
                columns.numbers(f"{direction}.{part}") for part in ("starts", "kinds", "rows")
            ]
            for direction in ((OUT, IN) if kinds else ())
        }

    def of(self, row: int, direction: str = OUT) -> list[tuple[str, int]]:
        """Each link that leaves a concept, or that comes in: its kind, and its other end."""
        if not self.kinds:
            return []
        starts, kinds, rows = self._tables[direction]
        run = slice(starts[row], starts[row + 1])
        names = [self.kinds[kind] for kind in kinds[run].tolist()]
        return list(zip(names, rows[run].tolist(), strict=True))

    def children(self, row: int) -> list[int]:
        return [other for kind, other in self.of(row, IN) if kind == PARENT]

    def with_children(self, row: int) -> list[tuple[str, int]]:
        """A concept's own links, then one of the kind "child" to each of its children."""
        return [*self.of(row), *(("child", other) for other in self.children(row))]

    def step(self, rows: Numbers, kind: str, direction: str) -> Numbers:
        """The concepts one link of this kind away from any of these."""
        if kind not in self.kinds:
            return rows[:0]
        starts, kinds, others = self._tables[direction]
        links = runs(starts, rows)
        return np.unique(others[links[kinds[links] == self.kinds.index(kind)]])

    def family(self, rows: Numbers, direction: str) -> Numbers:
        """All ancestors (`OUT`) or all descendants (`IN`) of these concepts."""
        if not self.kinds:
            return rows[:0]
        seen = np.zeros(len(self._tables[direction][0]) - 1, bool)
        while len(rows):
            rows = self.step(rows, PARENT, direction)
            rows = rows[~seen[rows]]
            seen[rows] = True
        return np.flatnonzero(seen)
