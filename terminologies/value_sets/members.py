"""The codes that a value set takes from one store."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.common.json import Json
from notecoder.terminologies.stores.store import ABSENT, Store


@dataclass(frozen=True, eq=False)
class Members:
    store: Store
    #: In the order in which an expansion gives them.
    rows: Numbers
    #: Members that the store lacks, because it is partial.
    extra: tuple[str, ...] = ()
    #: Whether yet other codes that the store lacks may be members, those in `barred` aside.
    open: bool = False
    barred: frozenset[str] = frozenset()
    #: What the value set itself says of the codes that it lists.
    listed: Mapping[str, Json] = field(default_factory=dict)

    @cached_property
    def mask(self) -> Numbers:
        return self.store.mask(self.rows)

    @cached_property
    def _extra(self) -> frozenset[str]:
        return frozenset(self.extra)

    def holds(self, code: str) -> bool | None:
        """None if the store lacks what it would take to tell."""
        if (row := self.store.row(code)) is not None:
            return bool(self.mask[row])
        if code in self._extra:
            return True
        return None if self.open and code not in self.barred else False

    def displays(self) -> Iterator[tuple[str, str]]:
        """Each member's code and display."""
        yield from ((self.store.code(row), self.store.displays[row]) for row in self.rows.tolist())
        yield from ((code, self.listed[code].get("display", "")) for code in self.extra)

    def union(self, other: "Members") -> "Members":
        """Both must be of one store."""
        either = self.barred | other.barred
        return Members(
            self.store,
            np.concatenate([self.rows, other.rows[~self.mask[other.rows]]]),
            tuple(dict.fromkeys(self.extra + other.extra)),
            self.open or other.open,
            frozenset(code for code in either if self.holds(code) is other.holds(code) is False),
            {**other.listed, **self.listed},
        )

    def intersection(self, other: "Members") -> "Members":
        candidates = dict.fromkeys(self.extra + other.extra)
        undecided = any(
            {self.holds(code), other.holds(code)} == {True, None} for code in candidates
        )
        return Members(
            self.store,
            self.rows[other.holds_rows(self.store, self.rows)],
            tuple(
                code for code in self._lacked(candidates) if self.holds(code) and other.holds(code)
            ),
            (self.open and other.open) or undecided,
            self.barred | other.barred,
            {**other.listed, **self.listed},
        )

    def without(self, other: "Members") -> "Members":
        undecided = any(other.holds(code) is None for code in self.extra)
        return replace(
            self,
            rows=self.rows[~other.holds_rows(self.store, self.rows)],
            extra=tuple(code for code in self.extra if other.holds(code) is False),
            open=self.open or undecided,
            barred=self.barred | other._extra,
        )

    def only_active(self) -> "Members":
        return replace(self, rows=self.rows[self.store.active[self.rows]])

    def _lacked(self, codes: Iterable[str]) -> list[str]:
        return [code for code in codes if self.store.row(code) is None]

    def holds_rows(self, store: Store, rows: Numbers) -> Numbers:
        if store is self.store:
            return self.mask[rows]
        return np.array([bool(self.holds(store.code(row))) for row in rows.tolist()], bool)


def listed_members(store: Store, concepts: Iterable[Json], keep_absent: bool) -> Members:
    listed = {concept["code"]: concept for concept in concepts}
    rows = store.rows(listed)
    absent = (code for code, row in zip(listed, rows.tolist(), strict=True) if row == ABSENT)
    return Members(store, rows[rows != ABSENT], tuple(absent) if keep_absent else (), listed=listed)


def any_known(answers: Sequence[bool | None]) -> bool | None:
    """Like `any`, but None if only an answer that is not known could make it true."""
    return True if True in answers else None if None in answers else False


def mask_in(store: Store, parts: Iterable[Members]) -> Numbers:
    """The store's concepts that one of the parts holds."""
    rows, mask = np.arange(len(store)), np.zeros(len(store), bool)
    for part in parts:
        mask |= part.holds_rows(store, rows)
    return mask
