"""Checks many codes at once. The sound ones, which most are, cost one vectorized look-up."""

from collections.abc import Iterator, Sequence

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.store import ABSENT, Store
from notecoder.terminologies.validation.check import Checker
from notecoder.terminologies.validation.code_table import likely_rows
from notecoder.terminologies.validation.findings import Checked, Coding


def check_all(
    catalog: Catalog,
    checker: Checker,
    system: str | None,
    version: str | None,
    codes: Sequence[str],
    displays: Sequence[str | None] | None = None,
) -> Iterator[tuple[int, Checked]]:
    """The position and the findings of each code that has any."""
    seen: dict[tuple[str, str | None], Checked] = {}
    for at in np.flatnonzero(
        ~_plainly_sound(catalog, checker, system, version, codes, displays)
    ).tolist():
        key = (codes[at], displays[at] if displays else None)
        if key not in seen:
            seen[key] = checker.check(Coding(system, *key, version))
        if seen[key].findings:
            yield at, seen[key]


def _plainly_sound(
    catalog: Catalog,
    checker: Checker,
    system: str | None,
    version: str | None,
    codes: Sequence[str],
    displays: Sequence[str | None] | None,
) -> Numbers:
    store = checker.store_for(system, version) if system else None
    parts = checker.parts(system, version)
    elsewhere = checker.rules.value_set is not None and [part.store for part in parts] != [store]
    if (
        not store
        or elsewhere
        or version not in (None, store.release.version)
        or checker.rules.languages
    ):
        return np.zeros(len(codes), bool)
    rows = likely_rows(store, catalog.cache, codes)
    usable = store.in_good_standing & parts[0].mask if parts else store.in_good_standing
    sound: Numbers = (rows != ABSENT) & usable[rows]
    if displays and any(displays):
        sound &= _same_displays(store, rows * sound, displays)
    return sound


def _same_displays(store: Store, rows: Numbers, displays: Sequence[str | None]) -> Numbers:
    own = store.displays
    same = (
        not given or given == own[row] for given, row in zip(displays, rows.tolist(), strict=True)
    )
    return np.fromiter(same, bool, len(rows))
