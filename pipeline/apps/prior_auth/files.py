"""The folder `prior-auth`: the answers, and the files that follow from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import simplejson
from filelock import FileLock
from pydantic import ValidationError

from notecoder.apps.prior_auth.form_answers import FORMAT, FormAnswers, lines_of
from notecoder.apps.prior_auth.pas import with_response
from notecoder.apps.prior_auth.response import response_of
from notecoder.batches.outputs.folder import put, replacing
from notecoder.batches.outputs.tables import spreadsheet
from notecoder.common.errors import NotecoderError


class FormFiles:
    def __init__(self, out: Path) -> None:
        self.path = out / "prior-auth"
        self.response, self.request = self.path / "response.json", self.path / "request.json"
        self.missing, self._answers = self.path / "missing.csv", self.path / "answers.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(exist_ok=True)
        with FileLock(self.path / ".lock"):
            yield

    def form_answers(self) -> FormAnswers | None:
        try:
            form_answers = FormAnswers.model_validate_json(self._answers.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise NotecoderError(f"{self._answers}: damaged. Restore it, or delete it.") from None
        if form_answers.format > FORMAT:
            raise NotecoderError(f"{self._answers}: written by a later release. Upgrade Notecoder.")
        return form_answers

    def save(self, form_answers: FormAnswers) -> None:
        """Hold the lock for this."""
        self._put(self._answers, form_answers.model_dump_json())
        lines = lines_of(form_answers)
        response = response_of(form_answers, lines)
        self._put(self.response, simplejson.dumps(response, indent=2))
        if form_answers.request:
            bundle = with_response(
                simplejson.loads(form_answers.request, use_decimal=True), response
            )
            self._put(self.request, simplejson.dumps(bundle, indent=2))
        else:
            self.request.unlink(missing_ok=True)
        columns = ("link_id", "question", "required")
        with replacing(self.missing) as file, spreadsheet(file, columns) as add:
            for item in (line.item for line in lines if line.state == "missing"):
                add(item.link_id, item.text, str(item.required).lower())

    def _put(self, target: Path, text: str) -> None:
        put(target, f"{text}\n".encode(), self.path)
