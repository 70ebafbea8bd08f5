"""The folder `prior-auth`: the sheet, and the files that follow from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import simplejson
from filelock import FileLock
from pydantic import ValidationError

from notecoder.authorization.pas import with_response
from notecoder.authorization.response import response_of
from notecoder.authorization.sheet import FORMAT, Sheet, lines_of
from notecoder.outputs.folder import put, replacing
from notecoder.outputs.tables import spreadsheet
from notecoder.terminologies.errors import NotecoderError


class FormFiles:
    def __init__(self, out: Path) -> None:
        self.path = out / "prior-auth"
        self.response, self.request = self.path / "response.json", self.path / "request.json"
        self.missing, self._sheet = self.path / "missing.csv", self.path / "answers.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(exist_ok=True)
        with FileLock(self.path / ".lock"):
            yield

    def sheet(self) -> Sheet | None:
        try:
            sheet = Sheet.model_validate_json(self._sheet.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise NotecoderError(f"{self._sheet}: damaged. Restore it, or delete it.") from None
        if sheet.format > FORMAT:
            raise NotecoderError(f"{self._sheet}: written by a later release. Upgrade Notecoder.")
        return sheet

    def save(self, sheet: Sheet) -> None:
        """Hold the lock for this."""
        self._put(self._sheet, sheet.model_dump_json())
        lines = lines_of(sheet)
        response = response_of(sheet, lines)
        self._put(self.response, simplejson.dumps(response, indent=2))
        if sheet.request:
            bundle = with_response(simplejson.loads(sheet.request, use_decimal=True), response)
            self._put(self.request, simplejson.dumps(bundle, indent=2))
        else:
            self.request.unlink(missing_ok=True)
        columns = ("link_id", "question", "required")
        with replacing(self.missing) as file, spreadsheet(file, columns) as add:
            for item in (line.item for line in lines if line.state == "missing"):
                add(item.link_id, item.text, str(item.required).lower())

    def _put(self, target: Path, text: str) -> None:
        put(target, f"{text}\n".encode(), self.path)
