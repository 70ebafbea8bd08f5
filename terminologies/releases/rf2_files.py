"""The files of RF2 packages, and the rows in them that are in force."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from notecoder.common.archives import File
from notecoder.terminologies.releases.rows import tab_rows

# For example sct2_Description_Snapshot-en_INT_20250101.txt. An x in front marks a pre-release.
_NAME = re.compile(
    r"x?(?:sct|der|rel)2_(?P<content>[a-z]+)_(?P<summary>.*?)(?P<form>snapshot|full|delta)"
    r"(?:-[a-z-]+)?_(?P<namespace>[a-z0-9]+)_(?P<date>\d{8})\.txt"
)
#: Reference sets go by their columns, because their names differ from one edition to the next.
_REFSETS = {
    (): "simple",
    ("acceptabilityid",): "language",
    ("targetcomponentid",): "association",
    ("sourceeffectivetime", "targeteffectivetime"): "dependency",
}


class Name(NamedTuple):
    content: str
    summary: str
    form: str
    namespace: str
    date: str


def name_of(file: File) -> Name | None:
    match = _NAME.fullmatch(file.name)
    return Name(*match.groups()) if match else None


class Tables:
    """Snapshot files where a package has them, or else its Full files."""

    def __init__(self, files: Sequence[File]) -> None:
        named = [(file, name) for file in files if (name := name_of(file))]
        snapshots = {name.namespace for _, name in named if name.form == "snapshot"}
        self._tables: dict[str, list[tuple[File, Name]]] = {}
        for file, name in named:
            if name.form == ("snapshot" if name.namespace in snapshots else "full"):
                self._tables.setdefault(_table_of(file, name), []).append((file, name))
        #: For each table that was read, its number of components, active or not.
        self.counts: dict[str, int] = {}

    def names(self, table: str) -> list[Name]:
        return [name for _, name in self._tables.get(table, [])]

    def current(self, table: str, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """Each component's newest row: its id, date and active flag, then these columns."""
        files = self._tables.get(table, [])
        every = ("id", "effectiveTime", "active", *columns)
        rows: Iterator[tuple[str, ...]] = (
            row for file, _ in files for row in tab_rows(file, every)
        )
        if len(files) > 1 or any(name.form == "full" for _, name in files):
            rows = _newest(rows)
        count = 0
        for count, row in enumerate(rows, 1):  # noqa: B007
            yield row
        self.counts[table] = count

    def active(self, table: str, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        return (row[3:] for row in self.current(table, columns) if row[2] == "1")


def _table_of(file: File, name: Name) -> str:
    if not name.content.endswith("refset"):
        return name.content
    added = tuple(file.head().lower().partition("\n")[0].split()[6:])
    return "map" if {"mapgroup", "maptarget"} <= set(added) else _REFSETS.get(added, "other")


def _newest(rows: Iterator[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
    # One string for each component takes a third of the memory that a tuple of them does.
    newest: dict[str, str] = {}
    for row in rows:
        # A row with no date is not yet published, and so is the newest.
        date = row[1] or "99999999"
        if date >= newest.get(row[0], "")[:8]:
            newest[row[0]] = "\t".join((date, *row[2:]))
    return ((component, *rest.split("\t")) for component, rest in newest.items())
