"""Tells what kind of file each is, and gives its notes."""

import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from notecoder.extraction.note import NoteError
from notecoder.sources import documents, hl7v2, tables
from notecoder.sources.cda import fill_from_cda
from notecoder.sources.columns import Columns
from notecoder.sources.dates import Order
from notecoder.sources.found import Found, NoNotesError, PassedOver, filled
from notecoder.sources.json_files import records_of_json
from notecoder.sources.streams import HEAD_BYTES, TextFile
from notecoder.sources.walk import TEXT_SUFFIXES, File

_DELIMITED = (".csv", ".tsv", ".tab", ".psv")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_XML = (".xml", ".cda", ".ccda")
_DOCUMENTS = (".html", ".htm", ".xhtml", ".rtf", ".docx", ".pdf", *_XML)
SUFFIXES = (*TEXT_SUFFIXES, *_DELIMITED, *_WORKBOOKS, ".parquet", *_JSON, ".hl7", *_DOCUMENTS)


class Reader:
    def __init__(
        self,
        columns: Mapping[str, str] | None = None,
        order: Order | None = None,
        encoding: str | None = None,
    ) -> None:
        self._columns, self._order = Columns(columns or {}), order
        self._encoding = encoding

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
        text = TextFile(file, self._encoding)
        if hl7v2.START.match(text.start):
            return hl7v2.notes_of_messages(text.lines(), file.place)
        if file.suffix == ".hl7":
            raise NoteError("not HL7 v2: it does not start with an MSH segment")
        if records := self._records(text):
            return tables.notes_of_records(records, file.stem, self._order)
        content = text.head if len(text.head) < HEAD_BYTES else file.read(documents.MAX_BYTES)
        if documents.is_cda(text.start):
            markup = documents.markup_of(content, self._encoding)
            return [filled(file.place, partial(fill_from_cda, markup=markup, stem=file.stem))]
        if file.suffix in _XML:
            raise NoNotesError("XML, but not a C-CDA document")
        media_type = "text/html" if "htm" in file.suffix else documents.PLAIN
        note = documents.text_of(content, media_type, self._encoding)
        return [Found(place=file.place, id=file.stem, text=note)]

    def _records(self, text: TextFile) -> Callable[[], Iterable[tables.Record | Found]] | None:
        file, head = text.file, text.head
        is_delimited = file.suffix in _DELIMITED
        if head.startswith(b"PAR1") or file.suffix == ".parquet":
            return partial(tables.records_of_parquet, file, self._columns)
        is_binary = head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
        if is_binary and (is_delimited or file.suffix in _WORKBOOKS):
            return partial(tables.records_of_workbook, file, self._columns)
        if file.suffix in _JSON:
            return partial(records_of_json, text, self._columns)
        if (
            is_delimited
            or file.suffix in _WORKBOOKS
            or tables.starts_with_header(text.start, self._columns)
        ):
            return partial(tables.records_of_text, text, self._columns)
        return None
