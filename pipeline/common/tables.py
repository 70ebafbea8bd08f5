"""Tables as people save them: CSV with any usual separator and encoding, or a workbook."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from typing import TYPE_CHECKING

from notecoder.common.errors import NotecoderError
from notecoder.common.text import decoded, not_text

if TYPE_CHECKING:
    from _csv import Reader

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
MAX_BYTES = 1 << 30
#: How far down a header may stand, below titles and empty rows.
HEADER_WITHIN = 50
_SEPARATORS = ",;\t|"
_BINARY = re.compile(r"[\x01-\x08]")
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# What people type to stop a spreadsheet from reading a code as a number.
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'(\d.*)', re.DOTALL)

#: A row's number as an editor shows it, and its cells.
Row = tuple[int, list[str]]
#: How many of a row's cells are headings that the caller knows. Zero if it is no header.
HeaderScore = Callable[[Sequence[str]], int]


@dataclass(frozen=True, slots=True)
class Table:
    #: The file, and the sheet if the workbook has several.
    place: str
    #: None if no row is a header. Then `rows` starts at the top.
    header: list[str] | None
    rows: Iterator[Row]
    #: How many rows above the header are not empty.
    titles: int = 0


def heading(cell: str) -> str:
    """A heading in the form in which headings are compared."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID$)", " ", cell)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def cell_text(cell: str) -> str:
    text = cell.strip().strip("\u200b\ufeff")
    kept = _KEPT_AS_TEXT.fullmatch(text) if text.startswith(("=", "'")) else None
    return (kept[1] or kept[2] or "") if kept else text


def column_text(rows: Sequence[Row], position: int | None) -> list[str]:
    if position is None:
        return [""] * len(rows)
    texts = [cells[position].strip() if position < len(cells) else "" for _, cells in rows]
    return [text if text[:1].isalnum() and text.isascii() else cell_text(text) for text in texts]


def read_tables(content: bytes, place: str, score: HeaderScore) -> Iterator[Table]:
    if content.startswith((_ZIP, _OLD_EXCEL)):
        yield from _sheets(content, place, score)
        return
    try:
        text = decoded(content).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        raise NotecoderError(f"{place}: {not_text(error)}.") from None
    if _BINARY.search(text, 0, 4096):
        raise NotecoderError(f"{place}: not a table: it holds binary data.")
    # Fixed-width exports pad with zero bytes, and what is pasted from a chat has fences.
    text = text.replace("\0", "")
    text = re.sub(r"(?m)^```\w*\r?$", "", text) if "```" in text else text
    yield table_of(place, _text_rows(text, separator_of(text, score), place), score)


def separator_of(text: str, score: HeaderScore) -> str:
    top = text[:200_000].splitlines()[:HEADER_WITHIN]
    return max(_SEPARATORS, key=lambda each: _fit(top, each, score))


def reader_of(lines: Iterable[str], separator: str, sample: str) -> "Reader":
    # Tab-separated exports seldom quote, and terms such as "Wet" cough start with a quote.
    plain = separator in "\t|" and re.search(r'(?m)(?:^|[\t|])"[^"\t|\n]*"[^"\t|\r\n]', sample)
    return csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )


def _fit(lines: list[str], separator: str, score: HeaderScore) -> tuple[int, int]:
    rows = [[cell.strip(' "') for cell in line.split(separator)] for line in lines]
    return max(map(score, rows), default=0), sum(len(row) > 1 for row in rows)


def _text_rows(text: str, separator: str, place: str) -> Iterator[Row]:
    reader = reader_of(io.StringIO(text, newline=""), separator, text)
    number = 1
    while True:
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise NotecoderError(
                f"{place}, row {number}: a quote is not closed, or stands inside a cell ({error})."
            ) from None
        number = reader.line_num + 1


def table_of(place: str, rows: Iterator[Row], score: HeaderScore) -> Table:
    top = list(islice(rows, HEADER_WITHIN))
    scores = [score(cells) for _, cells in top]
    if not any(scores):
        return Table(place, None, chain(top, rows))
    at = scores.index(max(scores))
    titles = sum(1 for _, cells in top[:at] if "".join(cells).strip())
    return Table(place, top[at][1], chain(top[at + 1 :], rows), titles)


def _sheets(content: bytes, place: str, score: HeaderScore) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(_ZIP):
            unpacked = sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(content)).infolist())
            if unpacked > MAX_BYTES:
                raise NotecoderError(f"{place}: unpacks to more than {MAX_BYTES >> 30} GB.")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in workbook.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise NotecoderError(f"{place}: not a workbook that can be read ({error}).") from None
    for name, cells in sheets.items():
        rows = ((number, list(map(as_shown, row))) for number, row in enumerate(cells, 1))
        yield table_of(f"{place}, sheet {name}" if len(sheets) > 1 else place, rows, score)


def as_shown(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        # A spreadsheet keeps 15 digits. The rest of a float's digits were never typed.
        return str(int(Decimal(f"{value:.15g}")))
    return str(value)
