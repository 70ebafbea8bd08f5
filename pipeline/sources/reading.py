"""Tells what kind of file each is, and gives its notes."""

import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from notecoder.notes.note import NoteError
from notecoder.sources import documents, hl7v2, tables
from notecoder.sources.cda import fill_from_cda
from notecoder.sources.columns import Columns
from notecoder.sources.dates import Order
from notecoder.sources.found import Found, NoNotesError, PassedOver, filled
from notecoder.sources.json_files import records_of_json
from notecoder.sources.streams import HEAD_BYTES, head_of, lines_of, start_of
from notecoder.sources.walk import TEXT_SUFFIXES, File

_DELIMITED = (".csv", ".tsv", ".tab", ".psv")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_XML = (".xml", ".cda", ".ccda")
_DOCUMENTS = (".html", ".htm", ".xhtml", ".rtf", ".docx", ".pdf", *_XML)
SUFFIXES = (*TEXT_SUFFIXES, *_DELIMITED, *_WORKBOOKS, ".parquet", *_JSON, ".hl7", *_DOCUMENTS)


class Reader:
    def __init__(
        self, columns: Mapping[str, str] | None = None, order: Order | None = None
    ) -> None:
        self._columns, self._order = Columns(columns or {}), order

    def notes_in(self, file: File) -> Iterator[Found | PassedOver]:
        if not file.is_named and (file.suffix not in SUFFIXES or file.has_text_twin):
            yield PassedOver(file.place)
            return
        try:
            yield from self._read(file)
            return
        except NoNotesError as error:
            if not file.is_named:
                yield PassedOver(file.place)
                return
            fault = str(error)
        except NoteError as error:
            fault = str(error)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            fault = f"unreadable: {getattr(error, 'strerror', None) or 'damaged or cut short'}"
        except Exception as error:  # a library's message could quote the file
            fault = f"unreadable: {type(error).__name__}"
        is_one_note = file.suffix in (*TEXT_SUFFIXES, *_DOCUMENTS)
        yield Found(place=file.place, id=file.stem if is_one_note else "", fault=fault)

    def _read(self, file: File) -> Iterable[Found]:
        head = head_of(file)
        start = start_of(head)
        if hl7v2.START.match(start):
            return hl7v2.notes_of_messages(lines_of(file, head), file.place)
        if file.suffix == ".hl7":
            raise NoteError("not HL7 v2: it does not start with an MSH segment")
        if records := self._records(file, head, start):
            return tables.notes_of_records(records, file.stem, self._order)
        content = head if len(head) < HEAD_BYTES else file.read(documents.MAX_BYTES)
        if documents.is_cda(start):
            text = documents.characters_of(content)
            return [filled(file.place, partial(fill_from_cda, text=text, stem=file.stem))]
        if file.suffix in _XML:
            raise NoNotesError("XML, but not a C-CDA document")
        text = documents.text_of(content, "text/html" if "htm" in file.suffix else documents.PLAIN)
        return [Found(place=file.place, id=file.stem, text=text)]

    def _records(
        self, file: File, head: bytes, start: str
    ) -> Callable[[], Iterable[tables.Record | Found]] | None:
        is_delimited = file.suffix in _DELIMITED
        if head.startswith(b"PAR1") or file.suffix == ".parquet":
            return partial(tables.records_of_parquet, file, self._columns)
        is_binary = head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
        if is_binary and (is_delimited or file.suffix in _WORKBOOKS):
            return partial(tables.records_of_workbook, file, self._columns)
        if file.suffix in _JSON:
            return partial(records_of_json, file, head, self._columns)
        if (
            is_delimited
            or file.suffix in _WORKBOOKS
            or tables.starts_with_header(start, self._columns)
        ):
            return partial(tables.records_of_text, file, head, self._columns)
        return None
