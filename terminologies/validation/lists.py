"""The codes in a table: CSV, or a workbook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from notecoder.common.archives import File
from notecoder.common.errors import NotecoderError
from notecoder.common.tables import Row, Table, column_text, heading, read_tables
from notecoder.terminologies.stores.headings import (
    CODE,
    DISPLAY,
    SYSTEM,
    Column,
    column_of,
    header_score,
    may_hold_codes,
)
from notecoder.terminologies.validation.batches import Batch, chunks

#: More rows than this above a header may be data.
_MOST_TITLES = 5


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
    has_header = any(table.header for table in tables)
    for table in tables:
        if has_header and table.header is None:
            if any("".join(cells).strip() for _, cells in table.rows):
                yield Batch(table.place, True, passed_over=["this sheet, as it has no header"])
            continue
        columns = _code_columns(table, options)
        yield Batch(table.place, True, passed_over=list(_passed_over(table, columns, options)))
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


def _passed_over(table: Table, columns: list[_CodeColumn], options: TableOptions) -> Iterator[str]:
    if table.titles > _MOST_TITLES:
        yield f"the {table.titles} rows above the header"
    used = {at for column in columns for at in column.positions}
    for at, cell in enumerate(table.header or ()):
        if at not in used and may_hold_codes(cell) and not options.code_column:
            yield f"the column '{cell.strip()}'; to check it, give --code-column and --system"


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
