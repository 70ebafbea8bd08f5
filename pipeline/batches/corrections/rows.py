"""Replaces some rows of a large CSV table. The others are copied as bytes, and never parsed."""

import csv
import io
import mmap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from notecoder.batches.outputs.folder import replacing, sync
from notecoder.batches.outputs.tables import as_text

_LINE_END = b"\r\n"
_CHUNK = 1 << 20


def replace_rows(
    table: Path, new: Path, first_cells: Sequence[str], is_own: Callable[[list[str]], bool]
) -> bool:
    """The rows of `new` take the place of those that start with these cells and are `is_own`.

    False, with nothing done, if the table is missing or does not have the same header.
    """
    header, _, rows = new.read_bytes().partition(_LINE_END)
    header += _LINE_END
    if not table.is_file() or table.stat().st_size < len(header):
        return False
    with table.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as old:
        if old[: len(header)] != header or old[-len(_LINE_END) :] != _LINE_END:
            return False
        found = _starting(old, _encoded(first_cells))
        spans = [(start, end) for start, end in found if is_own(_cells(old[start:end]))]
        if b"".join(old[start:end] for start, end in spans) == rows:
            return True
        size = len(old)
    with replacing(table) as file, file.open("wb") as target, table.open("rb") as source:
        for start, end in [*spans, (size, size)]:
            while chunk := source.read(min(_CHUNK, start - source.tell())):
                target.write(chunk)
            target.write(rows)
            rows = b""
            source.seek(end)
        target.flush()
        sync(file)
    return True


def _starting(table: mmap.mmap, prefix: bytes) -> Iterator[tuple[int, int]]:
    """A line end inside a cell ends no row. It has an odd number of quotation marks before it."""
    counted = marks = 0

    def ends_a_row(at: int) -> bool:
        nonlocal counted, marks
        for start in range(counted, at, _CHUNK):
            marks += table[start : min(at, start + _CHUNK)].count(b'"')
        counted = at
        return marks % 2 == 0

    at = 0
    while (at := table.find(_LINE_END + prefix, at)) >= 0:
        start = at + len(_LINE_END)
        if not ends_a_row(at):
            at = start
            continue
        at = table.find(_LINE_END, start)
        while at >= 0 and not ends_a_row(at):
            at = table.find(_LINE_END, at + 1)
        if at < 0:
            return
        yield start, at + len(_LINE_END)


def _encoded(cells: Sequence[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow([*map(as_text, cells), ""])
    return line.getvalue().encode(errors="backslashreplace").removesuffix(_LINE_END)


def _cells(row: bytes) -> list[str]:
    return next(csv.reader(io.StringIO(row.decode(errors="replace"), newline="")))
