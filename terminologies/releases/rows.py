"""Rows of the delimited files that publishers write."""

import csv
from collections.abc import Iterator, Sequence
from operator import itemgetter

from notecoder.common.archives import MAX_LINE_BYTES, File


def tab_rows(file: File, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """These columns of a file with a header, tabs, and no quoting."""
    lines = file.lines()
    number, first = next(lines, (1, ""))
    header = first.lower().split("\t")
    _require(file, number, header, columns)
    pick = itemgetter(*(header.index(column.lower()) for column in columns))
    width = len(header)
    for number, line in lines:
        cells = line.split("\t")
        if len(cells) == width:
            yield pick(cells)
        elif line.strip():
            raise file.fault(number, f"has {len(cells)} fields, and the header has {width}")


def csv_rows(file: File, required: Sequence[str]) -> Iterator[dict[str, str]]:
    """The rows of a file with a header, commas and quotes, by lower-case heading."""
    number = 1

    def texts() -> Iterator[str]:
        nonlocal number
        for number, line in file.lines():  # noqa: B007
            yield line + "\n"

    csv.field_size_limit(MAX_LINE_BYTES)
    reader = csv.reader(texts(), strict=True)
    try:
        header = [cell.lower() for cell in next(reader, [])]
        _require(file, number, header, required)
        for cells in reader:
            if len(cells) != len(header):
                raise file.fault(number, f"has {len(cells)} fields, and the header {len(header)}")
            yield dict(zip(header, cells, strict=True))
    except csv.Error as error:
        raise file.fault(number, f"not CSV ({error})") from None


def _require(file: File, number: int, header: list[str], columns: Sequence[str]) -> None:
    if missing := [column for column in columns if column.lower() not in header]:
        raise file.fault(number, f"the header lacks {', '.join(missing)}")
