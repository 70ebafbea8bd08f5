"""What the review page shows of a filled form, and what a reviewer can do with it."""

import datetime
import hashlib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from notecoder.apps.prior_auth.answers import Answer, hint_for, quoting, typed
from notecoder.apps.prior_auth.files import FormFiles
from notecoder.apps.prior_auth.form_answers import Edit, FormAnswers, Line, answerable, lines_of
from notecoder.apps.review.requests import ConflictError, EditError, NotFoundError, Reviewer
from notecoder.fhir.highlights import pieces_of


class FormRequest(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    revision: str
    reviewer: Reviewer
    action: Literal["confirm", "clear", "correct", "undo"]
    key: str = ""
    value: str = ""
    #: The place of the quoted note among the form's.
    note: int = Field(default=0, ge=0)
    start: int = Field(default=0, ge=0)
    end: int = Field(default=0, ge=0)
    adds: bool = False


class FormService:
    def __init__(self, out: Path) -> None:
        self._files = FormFiles(out)
        if self._files.form_answers():
            # A crash may have come between saving an answer and writing what follows from it.
            with self._files.locked():
                self._files.save(self._answers())

    def title(self) -> str | None:
        form_answers = self._files.form_answers()
        return form_answers.form.title if form_answers else None

    def view(self) -> dict[str, Any]:
        form_answers = self._answers()
        lines, names = lines_of(form_answers), [source.note for source in form_answers.sources]
        notes = []
        for source in form_answers.sources:
            spans = {
                line.item.link_id: [
                    (e.start, e.start + len(e.quote)) for e in line.answers if e.note == source.note
                ]
                for line in lines
            }
            pieces = [each._asdict() for each in pieces_of(source.text, spans)]
            notes.append({"note": source.note, "date": str(source.date or ""), "pieces": pieces})
        return {
            "title": form_answers.form.title,
            "patient": form_answers.patient,
            "revision": _revision(form_answers),
            "warnings": [*form_answers.form.warnings, *form_answers.warnings],
            "notes": notes,
            "items": [_shown(line, names) for line in lines if line.state or line.item.text],
            "can_undo": any(not each.is_undone for each in form_answers.edits),
        }

    def act(self, request: FormRequest) -> dict[str, Any]:
        with self._files.locked():
            form_answers = self._answers()
            if request.revision != _revision(form_answers):
                raise ConflictError("This form was changed elsewhere. Check it, then try again.")
            self._files.save(
                form_answers.model_copy(update={"edits": _edits(form_answers, request)})
            )
        return self.view()

    def _answers(self) -> FormAnswers:
        if (form_answers := self._files.form_answers()) is None:
            raise NotFoundError("The folder has no filled form.")
        return form_answers


def _revision(form_answers: FormAnswers) -> str:
    return hashlib.sha256(form_answers.model_dump_json().encode()).hexdigest()[:16]


def _edits(form_answers: FormAnswers, request: FormRequest) -> tuple[Edit, ...]:
    reviewer = request.reviewer
    if request.action == "undo":
        own = [
            at
            for at, e in enumerate(form_answers.edits)
            if e.reviewer == reviewer and not e.is_undone
        ]
        if not own:
            raise EditError("You have nothing to undo in this form.")
        undone = form_answers.edits[own[-1]].model_copy(update={"is_undone": True})
        return (*form_answers.edits[: own[-1]], undone, *form_answers.edits[own[-1] + 1 :])
    line = next(
        (
            e
            for e in lines_of(form_answers)
            if e.item.link_id == request.key and e.state != "disabled"
        ),
        None,
    )
    if line is None or line.item not in answerable(form_answers.form):
        raise EditError("That question cannot be answered.")
    if request.action != "correct" and not line.answers:
        raise EditError("That question has no answer.")
    answers = (
        tuple(line.answers)
        if request.action == "confirm" or (request.adds and line.item.repeats)
        else ()
    )
    if request.action == "correct":
        new = _typed(form_answers, line, request)
        answers = (*(each for each in answers if each.value != new.value), new)
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    return (
        *form_answers.edits,
        Edit(link_id=request.key, answers=answers, reviewer=reviewer, time=now),
    )


def _typed(form_answers: FormAnswers, line: Line, request: FormRequest) -> Answer:
    for source in form_answers.sources[request.note : request.note + 1]:
        if source.text[request.start : request.end].strip():
            return quoting(typed(line.item, request.value), source, request.start, request.end)
    raise EditError("An answer needs the note's words that say so.")


def _shown(line: Line, names: list[str]) -> dict[str, Any]:
    item, edit = line.item, line.edit
    labels = ["Yes", "No"] if item.type == "boolean" else [each.label for each in item.options]
    return {
        "key": item.link_id,
        "text": item.text or item.link_id,
        "state": line.state,
        "required": item.required,
        "repeats": item.repeats,
        "options": labels if item.is_closed or item.type == "boolean" else [],
        "hint": f" ({hint})" if (hint := hint_for(item)) and not labels else "",
        "answers": [
            {
                "value": each.value.label,
                "quote": each.quote,
                "note": names.index(each.note) if each.note else None,
                "start": each.start,
                "end": each.start + len(each.quote),
            }
            for each in line.answers
        ],
        "reason": None if edit else next((each.doubt for each in line.answers if each.doubt), None),
        "by": edit and {"reviewer": edit.reviewer, "time": edit.time.isoformat()},
    }
