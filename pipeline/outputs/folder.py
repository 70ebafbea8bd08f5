"""Writes one run's output. Each file appears whole or not at all."""

import csv
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from filelock import FileLock, Timeout

from notecoder.bundles.coded_note import CodedNote
from notecoder.outputs.report import Report
from notecoder.terminologies.errors import NotecoderError
from notecoder.terminologies.files import write_whole

COLUMNS = (
    "note", "resource_type", "system", "code", "display", "status", "quote", "start", "end",
    "confidence", "needs_review", "review_reasons", "detail", "reference", "icd10cm",
)  # fmt: skip
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class OutputFolder:
    def __init__(self, path: Path, table: TextIO) -> None:
        self._bundles = path / "bundles"
        self._table = csv.writer(table)
        self._table.writerow(COLUMNS)
        self._earlier = {file.stem for file in self._bundles.glob("*.json")}
        self.report = Report()

    def add(self, coded: CodedNote) -> None:
        write_whole(self._bundles / f"{coded.note_id}.json", coded.bundle_json)
        for fact in coded.facts:
            cells = fact.model_dump() | {
                "note": coded.note_id,
                "needs_review": str(fact.needs_review).lower(),
                "review_reasons": "; ".join(fact.review_reasons),
            }
            self._table.writerow(as_text(cells[column]) for column in COLUMNS)
        self.report.add(coded)
        self._earlier.discard(coded.note_id)

    def final_report(self) -> str:
        self.report.earlier_bundles = sorted(self._earlier)
        return self.report.model_dump_json(indent=2) + "\n"


@contextmanager
def open_output(path: Path) -> Iterator[OutputFolder]:
    """The table and the report are written on the way out, even of a run that was stopped."""
    partial = path / ".codes.csv.partial"
    with ExitStack() as stack:
        try:
            (path / "bundles").mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path / ".lock", timeout=0))
            # The mark tells Excel that the file is UTF-8.
            table = stack.enter_context(partial.open("w", encoding="utf-8-sig", newline=""))
        except Timeout:
            raise NotecoderError(f"{path}: another run is writing to this folder.") from None
        except OSError as error:
            raise NotecoderError(f"{path}: cannot be written ({error.strerror}).") from None
        folder = OutputFolder(path, table)
        try:
            yield folder
        finally:
            table.close()
            if folder.report.notes_coded or folder.report.failures:
                partial.replace(path / "codes.csv")
                write_whole(path / "report.json", folder.final_report())
            partial.unlink(missing_ok=True)


def as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
