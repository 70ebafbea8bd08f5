"""What the review page shows of a note, and what a reviewer can do with it."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import simplejson
from pydantic import BaseModel, Field

from notecoder.apps.review.editing import (
    VALUES,
    Built,
    Change,
    Editor,
    path_of,
    status_of,
    statuses_of,
)
from notecoder.apps.review.queue import Queue, state_of
from notecoder.apps.review.terms import IN_VALUE, Terms
from notecoder.apps.review.values import EditError
from notecoder.batches.corrections.applying import resource_of
from notecoder.batches.corrections.keeping import Keeper
from notecoder.batches.corrections.ledger import Action, Decision, Ledger
from notecoder.batches.corrections.placing import Coded, Item, claim_of, placed
from notecoder.batches.outputs.folder import OutputFolder, name_of
from notecoder.batches.outputs.records import Record
from notecoder.batches.outputs.report import read_report
from notecoder.common.defaults import default_home
from notecoder.common.errors import NotecoderError
from notecoder.fhir.highlights import KINDS, pieces_of, spans_of
from notecoder.fhir.references import repointed

Reviewer = Annotated[str, Field(pattern=r"^[^\x00-\x1f]*\S[^\x00-\x1f]*$", max_length=200)]
_SHOWN = (
    "resource_type", "text", "quote", "system", "code", "display", "detail", "confidence",
    "icd10cm",
)  # fmt: skip


class NotFoundError(NotecoderError):
    pass


class ConflictError(NotecoderError):
    """The page that asked is behind."""


class Request(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    name: str
    revision: str
    reviewer: Reviewer
    action: Literal["accept", "reject", "correct", "add", "accept-rest", "undo"]
    key: str = ""
    change: Change = Change()
    resource_type: str = ""
    start: int = 0
    end: int = 0


class ReviewService:
    """Use it from one thread at a time."""

    def __init__(self, out: Path, audit_share: float) -> None:
        folder = OutputFolder(out)
        if not folder.records.is_dir():
            hint = " Run notecoder code into it again." * folder.bundles.is_dir()
            raise NotecoderError(f"{out}: has no records of coded notes.{hint}")
        self._keeper, self._share = Keeper(folder), audit_share
        self._keeper.prepare()
        self._keeper.finish_unfinished()
        self.queue = Queue(self._keeper, audit_share)
        self.queue.refresh()

    @cached_property
    def terms(self) -> Terms:
        report = read_report(self._keeper.folder.path)
        value_sets = report.versions.get("value_sets", {}) if report else {}
        return Terms(default_home(), value_sets, report.profiles_named if report else [])

    @cached_property
    def _editor(self) -> Editor:
        return Editor(self.terms)

    def view(self, name: str, reviewer: str) -> dict[str, Any]:
        with self._keeper.locked():
            record, coded, ledger = self._opened(name)
        items, outdated = placed(coded, ledger)
        spans = {item.key: spans_of(item.fact) for item in items}
        return {
            "name": name,
            "revision": _revision(coded, ledger),
            **record.model_dump(mode="json", include={"note", "patient", "encounter", "date"}),
            "pieces": coded.text and [each._asdict() for each in pieces_of(coded.text, spans)],
            "facts": [self._shown(item, coded) for item in items],
            "outdated": [f"{each.action}: {each.fact.quote}" for each in outdated],
            "can_undo": ledger.last_of(reviewer) is not None,
        }

    def act(self, request: Request) -> dict[str, Any]:
        with self._keeper.locked():
            record, coded, ledger = self._opened(request.name)
            if request.revision != _revision(coded, ledger):
                raise ConflictError("This note was changed elsewhere. Here it is as it now stands.")
            is_fresh = self.queue.is_fresh()
            ledger = self._with(request, coded, ledger)
            self._keeper.save(request.name, record, coded, ledger, self._keeper.path)
            self.queue.update(request.name, is_fresh)
        return self.view(request.name, request.reviewer.strip())

    def _opened(self, name: str) -> tuple[Record, Coded, Ledger]:
        if not (name and name_of(name) == name and (found := self._keeper.as_coded(name))):
            raise NotFoundError("The folder has no such note.")
        return *found, self._keeper.ledger(name)

    def _with(self, request: Request, coded: Coded, ledger: Ledger) -> Ledger:
        reviewer, items = request.reviewer.strip(), placed(coded, ledger)[0]
        if request.action == "undo":
            if (last := ledger.last_of(reviewer)) is None:
                raise EditError("You have nothing to undo in this note.")
            return ledger.with_event(reviewer, undoes=last)
        if request.action == "add":
            span = (request.start, request.end)
            built = self._editor.added(coded, request.resource_type, *span, request.change)
            return ledger.with_event(reviewer, _decision(coded, None, "added", built))
        if request.action == "accept-rest":
            chosen = [item for item in items if item.decision is None]
        else:
            chosen = [item for item in items if item.key == request.key]
        if not chosen:
            raise EditError("There is no fact to decide.")
        return ledger.with_event(reviewer, *(self._decide(request, coded, item) for item in chosen))

    def _decide(self, request: Request, coded: Coded, item: Item) -> Decision:
        built = Built(item.fact, repointed(resource_of(item, coded), coded.stand_ins))
        if request.action == "correct":
            built = self._editor.corrected(coded, built, request.change)
        was = item.original
        action: Action = "accepted" if claim_of(built.fact) == claim_of(was) else "corrected"
        action = "rejected" if request.action == "reject" else action if was else "added"
        return _decision(coded, item, action, built)

    def _shown(self, item: Item, coded: Coded) -> dict[str, Any]:
        fact, resource = item.fact, resource_of(item, coded)
        kind, path = fact.resource_type, path_of(fact.resource_type, resource)
        ranked = (item.coded or fact).alternatives
        return {
            "key": item.key,
            **{name: getattr(fact, name) for name in _SHOWN},
            "kind": KINDS[kind],
            "path": path,
            "status": status_of(fact),
            "statuses": statuses_of(kind),
            "value_name": VALUES.get(kind) if path != IN_VALUE else None,
            "state": state_of(item, self._share),
            "reasons": fact.review_reasons,
            "alternatives": [
                each.model_dump()
                for each in ranked
                if each.code != fact.code and self.terms.coding(kind, path, each.system, each.code)
            ],
            "by": item.event
            and {"reviewer": item.event.reviewer, "time": item.event.time.isoformat()},
        }


def _revision(coded: Coded, ledger: Ledger) -> str:
    return f"{hashlib.sha256(coded.content).hexdigest()[:16]}-{len(ledger.events)}"


def _decision(coded: Coded, item: Item | None, action: Action, built: Built) -> Decision:
    was = item.original if item else None
    return Decision(
        key=item.key if item else built.fact.reference,
        action=action,
        fact=built.fact,
        resource=simplejson.dumps(built.resource),
        coded=was or None,
        text_digest=coded.text_digest,
        date=coded.date,
        **coded.around(built.fact.start, built.fact.end),
    )
