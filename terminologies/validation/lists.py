"""The codes in a table: CSV, or a workbook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from notecoder.terminologies.errors import NotecoderError
from notecoder.terminologies.headings import CODE, DISPLAY, SYSTEM, Column, column_of, header_score
from notecoder.terminologies.releases.source import File
from notecoder.terminologies.tables import Row, Table, column_text, heading, read_tables
from notecoder.terminologies.validation.batches import Batch, chunks


@dataclass(frozen=True, slots=True)
class TableOptions:
    system: str | None = None
    code_column: str | None = None

    def score(self, cells: Sequence[str]) -> int:
        if self.code_column is None:
            return header_score(cells)
        return int(heading(self.code_column) in map(heading, cells))


class _CodeColumn(NamedTuple):
    name: str
    system: str | None
    #: The positions of the columns for a Coding's system, code, display and version.
    positions: tuple[int | None, ...]


def read_lists(file: File, options: TableOptions) -> Iterator[Batch]:
    tables = list(read_tables(file.read(), file.place, options.score))
    if not any(table.header for table in tables) and (options.code_column or not options.system):
        wanted = options.code_column or "code"
        raise NotecoderError(
            f"{file.place}: no column is headed '{wanted}'. Name the column with --code-column, "
            "or for a bare list of codes name their system with --system."
        )
    for table in [table for table in tables if table.header] or tables:
        columns = _code_columns(table, options)
        for rows in chunks(table.rows):
            _require_one_column(table, rows)
            # Pasted tables repeat their header.
            rows = [row for row in rows if row[1] != table.header]
            yield from (_batch(table.place, rows, column) for column in columns)


def _code_columns(table: Table, options: TableOptions) -> list[_CodeColumn]:
    if table.header is None:
        return [_CodeColumn("", options.system, (None, 0, None, None))]
    columns = list(map(column_of, table.header))
    if options.code_column:
        at = list(map(heading, table.header)).index(heading(options.code_column))
        chosen = {at: column.system if (column := columns[at]) else None}
    else:
        chosen = {at: c.system for at, c in enumerate(columns) if c and c.role == CODE}
    plain = [at for at, system in chosen.items() if system is None]
    if len(plain) > 1:
        names = " and ".join(f"'{table.header[at]}'" for at in plain)
        raise NotecoderError(
            f"{table.place}: {names} could each hold the codes. Name one with --code-column."
        )

    def position(role: str, system: str | None) -> int | None:
        # A plain "display" is the plain code's, or else the only code's.
        owners = (system, None) if len(chosen) == 1 and role != SYSTEM else (system,)
        return next(
            (columns.index(Column(role, each)) for each in owners if (role, each) in columns), None
        )

    found = []
    for at, system in chosen.items():
        positions = (
            position(SYSTEM, system),
            at,
            position(DISPLAY, system),
            position("version", system),
        )
        if system or options.system or positions[0] is not None:
            name = table.header[at].strip() if len(chosen) > 1 else ""
            found.append(_CodeColumn(name, system or options.system, positions))
        elif len(chosen) == 1:
            raise NotecoderError(
                f"{table.place}: no column is headed 'system'. Name one with --system."
            )
    return found


def _require_one_column(table: Table, rows: list[Row]) -> None:
    for number, cells in rows if table.header is None else ():
        if any(cell.strip() for cell in cells[1:]):
            raise NotecoderError(
                f"{table.place}, row {number}: has several columns, and none is headed 'code'. "
                "Add a header, or name the column with --code-column."
            )


def _batch(place: str, rows: list[Row], column: _CodeColumn) -> Batch:
    system_at, code_at, display_at, version_at = column.positions
    codes = column_text(rows, code_at)
    without = 0
    if not all(codes):
        without = sum(
            1
            for code, (_, cells) in zip(codes, rows, strict=True)
            if not code and "".join(cells).strip()
        )
        rows, codes = list(compress(rows, codes)), list(filter(None, codes))
    return Batch(
        place,
        is_table=True,
        lines=[number for number, _ in rows],
        paths=[column.name] * len(rows),
        systems=[system or column.system for system in column_text(rows, system_at)],
        codes=codes,
        displays=column_text(rows, display_at),
        versions=[version or None for version in column_text(rows, version_at)],
        rows_without_code=without,
    )
