"""A store's codes as a hash table in flat arrays, to look many up with no Python loop."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from notecoder.common.columns import Columns, Numbers
from notecoder.terminologies.stores.cache import cached_columns
from notecoder.terminologies.stores.store import ABSENT, Store

#: Fewer codes than this are not worth building the table for.
_WORTHWHILE = 20_000
#: In bytes. It holds any SNOMED CT id.
_WIDTH = 24
_LAYOUT = 1
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def likely_rows(store: Store, cache: Path, codes: Sequence[str]) -> Numbers:
    """Each code's row. ABSENT proves nothing, as the table leaves out long and unusual codes."""
    if len(codes) < _WORTHWHILE or not _is_plain("".join(codes)):
        return store.rows(codes)
    columns = cached_columns(store, cache, f"codes-{_LAYOUT}", lambda into: _fill(into, store))
    slots, stored = columns.numbers("slots"), columns.numbers("words")
    words = _words(codes)
    places = _places(words, len(slots))
    rows = np.full(len(codes), ABSENT, np.int64)
    pending = np.arange(len(codes))
    while len(pending):
        found = slots[places[pending]]
        pending, found = pending[found != ABSENT], found[found != ABSENT]
        same = (stored[found] == words[pending]).all(axis=1)
        rows[pending[same]] = found[same]
        pending = pending[~same]
        places[pending] = (places[pending] + 1) % len(slots)
    return rows


def _is_plain(text: str) -> bool:
    # Fixed-width arrays cannot tell a zero byte at the end from their padding.
    return text.isascii() and "\0" not in text


def _words(codes: Sequence[str]) -> Numbers:
    return np.array(codes, f"S{_WIDTH}").view(np.uint64).reshape(-1, len(_MIXERS))


def _places(words: Numbers, size: int) -> Numbers:
    mixed = (words ^ (words >> np.uint64(29))) @ _MIXERS
    places: Numbers = (mixed >> np.uint64(33)).astype(np.int64) % size
    return places


def _fill(columns: Columns, store: Store) -> None:
    codes = (store.code(row) for row in range(len(store)))
    # A longer code is cut to the full width when it is looked up, and so matches none of these.
    kept = [code if len(code) < _WIDTH and _is_plain(code) else "" for code in codes]
    words, slots = _words(kept), np.full(4 * len(kept) + 1, ABSENT, np.int32)
    places, pending = _places(words, len(slots)), np.flatnonzero(words[:, 0])
    while len(pending):
        free = pending[slots[places[pending]] == ABSENT]
        slots[places[free]] = free
        pending = pending[slots[places[pending]] != pending]
        places[pending] = (places[pending] + 1) % len(slots)
    columns.put_numbers("slots", slots)
    columns.put_numbers("words", words)
