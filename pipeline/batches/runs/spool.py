"""A run's list of notes, on disk, so that memory does not grow with it.

Every source is read before any note is coded: the last line may amend or repeat the first.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from notecoder.batches.outputs.folder import name_of
from notecoder.batches.runs.versions import Verdict, Version
from notecoder.extraction.note import Note
from notecoder.sources.found import Found, Status

TO_CODE, UNCHANGED, FAILED, SKIPPED = "to code", "unchanged", "failed", "skipped"
_SCHEMA = """
pragma journal_mode = off;
pragma synchronous = off;
create table notes (
    number integer primary key, id, place, status, version, patient, digest, fault,
    name, folded, replaces, state, cause, content
);
create index by_name on notes (folded);
create index by_replaced on notes (replaces) where replaces is not null;
create table former_ids (id, folded, number);
create table texts (number integer primary key, note);
create table lists (list, item, primary key (list, item)) without rowid;
"""


class Current(NamedTuple):
    """A note in the version that counts."""

    number: int
    id: str
    name: str
    status: str
    version: str | None
    patient: str | None
    replaces: str | None
    state: str
    #: The number under which its text is kept, and the digest of that.
    content: int
    digest: str


class Spool:
    def __init__(self, file: Path) -> None:
        # One thread uses it at a time, but Prefect picks which.
        self._db = sqlite3.connect(file, check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, found: Found, note: Note | None) -> None:
        content = note.model_dump_json().encode() if note else None
        digest = hashlib.sha256(content).hexdigest() if content else None
        name = name_of(found.id) if found.id else None
        state, cause = (None, None) if name else (FAILED, found.fault)
        row = [found.id, found.place, found.status, found.version, found.patient, digest]
        row += [found.fault, name, name and name.casefold(), found.replaces, state, cause]
        number = self._db.execute(
            f"insert into notes values (null, {'?, ' * len(row)} null)", list(map(_storable, row))
        ).lastrowid
        for former in found.former_ids if name else ():
            if former.isprintable():
                held = (former, name_of(former).casefold(), number)
                self._db.execute("insert into former_ids values (?, ?, ?)", held)
        if content:
            self._db.execute("insert into texts values (?, ?)", (number, zlib.compress(content, 1)))

    def add_skipped(self, found: Found, reason: str) -> None:
        row = (found.place, SKIPPED, reason)
        self._db.execute("insert into notes (place, state, cause) values (?, ?, ?)", row)

    def sharing_an_id(self) -> Iterator[list[Version]]:
        rows = self._db.execute(
            f"select folded, {', '.join(Version._fields)} from notes"
            " where folded is not null order by folded, number"
        )
        for _, group in groupby(rows, lambda row: row[0]):
            yield [Version(*row[1:]) for row in group]

    def record(self, verdict: Verdict) -> None:
        for number, reason in verdict.skipped.items():
            self.mark(number, SKIPPED, reason)
        for number, fault in verdict.faults.items():
            self.mark(number, FAILED, fault)
        if verdict.current and verdict.content:
            self._db.execute(
                "update notes set state = ?, content = ? where number = ?",
                (TO_CODE, verdict.content.number, verdict.current.number),
            )

    def mark(self, number: int, state: str, cause: str | None = None) -> None:
        self._db.execute(
            "update notes set state = ?, cause = ? where number = ?", (state, cause, number)
        )

    def replacements(self) -> Iterator[tuple[str, str, str | None]]:
        """The id that is replaced, the id that replaces it, and the patient."""
        return self._db.execute(
            "select replaces, id, patient from notes where replaces is not null and replaces != id"
            " and name is not null and (cause is not status or status = ?) order by number",
            (Status.SUPERSEDED,),
        )

    def renamings(self) -> Iterator[tuple[str, str, str | None]]:
        """As `replacements`, for former ids that no note of this run has."""
        return self._db.execute(
            "select f.id, n.id, n.patient from former_ids f join notes n using (number)"
            " where (n.state = ? or n.cause = ?)"
            " and not exists (select 1 from notes where folded = f.folded) order by n.number",
            (TO_CODE, Status.IN_ERROR),
        )

    def skip_replaced(self, note_id: str, patient: str | None, reason: str) -> None:
        self._db.execute(
            "update notes set state = ?, cause = ? where folded = ? and patient is ? and state = ?",
            (SKIPPED, reason, name_of(note_id).casefold(), patient, TO_CODE),
        )

    def current(self, *states: str) -> Iterator[Current]:
        """In the sources' order. States may be changed meanwhile."""
        last = 0
        while rows := self._db.execute(
            "select n.number, n.id, n.name, n.status, n.version, n.patient, n.replaces, n.state,"
            " n.content, c.digest from notes n join notes c on c.number = n.content"
            f" where n.number > ? and n.state in ({', '.join('?' * len(states))})"
            " order by n.number limit 500",
            (last, *states),
        ).fetchall():
            yield from (Current(*row) for row in rows)
            last = rows[-1][0]

    def note(self, number: int) -> Note:
        [content] = self._db.execute(
            "select note from texts where number = ?", (number,)
        ).fetchone()
        return Note.model_validate_json(zlib.decompress(content))

    def count(self, state: str | None = None) -> int:
        query = "select count(*) from notes where ?1 is null or state = ?1"
        return int(self._db.execute(query, (state,)).fetchone()[0])

    def patients(self) -> list[str]:
        query = "select distinct patient from notes where patient is not null limit 2"
        return [patient for [patient] in self._db.execute(query)]

    def skipped(self) -> dict[str, int]:
        query = "select cause, count(*) from notes where state = ? group by cause"
        return dict(self._db.execute(query, (SKIPPED,)))

    def failures(self) -> Iterator[dict[str, str]]:
        query = "select id, place, cause from notes where state = ? order by number"
        for note, file, cause in self._db.execute(query, (FAILED,)):
            yield {"note": note, "file": file, "cause": cause}

    def is_new(self, name: str, item: str) -> bool:
        """Adds the item to the list with this name."""
        row = (name, _storable(item))
        return bool(self._db.execute("insert or ignore into lists values (?, ?)", row).rowcount)

    def items(self, name: str) -> Iterable[str]:
        query = "select item from lists where list = ? order by item"
        return (item for [item] in self._db.execute(query, (name,)))

    def holds(self, name: str, item: str) -> bool:
        query = "select 1 from lists where list = ? and item = ?"
        return self._db.execute(query, (name, _storable(item))).fetchone() is not None


def _storable(value: Any) -> Any:
    """SQLite refuses the lone surrogates that bad bytes become."""
    return None if value is None else str(value).encode(errors="backslashreplace").decode()
