"""One row for each fact, as CSV and as Parquet."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from notecoder.batches.outputs.records import Record

COLUMNS = (
    "note", "resource_type", "system", "code", "display", "status", "quote", "start", "end",
    "confidence", "needs_review", "review_reasons", "detail", "reference", "icd10cm",
    "patient", "encounter", "note_date",
)  # fmt: skip
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PARQUET_ROWS = 5000

Writer = Callable[[Record], None]


def as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


@contextmanager
def spreadsheet(file: Path, header: tuple[str, ...]) -> Iterator[Callable[..., None]]:
    # The mark tells Excel that the file is UTF-8.
    with file.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(header)
        yield lambda *cells: table.writerow(map(as_text, cells))


@contextmanager
def csv_table(file: Path) -> Iterator[Writer]:
    with spreadsheet(file, COLUMNS) as add_row:

        def write(record: Record) -> None:
            for row in _rows(record):
                row["needs_review"] = str(row["needs_review"]).lower()
                row["review_reasons"] = "; ".join(row["review_reasons"])
                add_row(*row.values())

        yield write


@contextmanager
def parquet_table(file: Path) -> Iterator[Writer]:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    types = {
        **dict.fromkeys(("start", "end"), pyarrow.int32()),
        "confidence": pyarrow.float64(),
        "needs_review": pyarrow.bool_(),
        "review_reasons": pyarrow.list_(pyarrow.string()),
        "note_date": pyarrow.date32(),
    }
    schema = pyarrow.schema((name, types.get(name, pyarrow.string())) for name in COLUMNS)
    rows: list[dict[str, Any]] = []
    with file.open("wb") as stream, ParquetWriter(stream, schema) as table:

        def flush() -> None:
            table.write_table(pyarrow.Table.from_pylist(rows, schema))
            rows.clear()

        def write(record: Record) -> None:
            rows.extend(_rows(record))
            if len(rows) >= _PARQUET_ROWS:
                flush()

        yield write
        flush()


def _rows(record: Record) -> Iterator[dict[str, Any]]:
    of_note = {
        "note": record.note,
        "patient": record.patient,
        "encounter": record.encounter,
        "note_date": record.date,
    }
    for fact in record.facts:
        cells = vars(fact) | of_note
        yield {column: cells[column] for column in COLUMNS}
