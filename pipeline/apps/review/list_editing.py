"""What the page shows of an encounter's list, and the event that a request on it makes."""

import hashlib
from collections.abc import Sequence
from typing import Any, Literal

from notecoder.apps.review.condition_codes import billable
from notecoder.apps.review.requests import EditError, OnNote, UnconfirmedError
from notecoder.apps.review.selections import quote_of
from notecoder.batches.corrections.keeping import Keeper
from notecoder.batches.corrections.ledger import last_of
from notecoder.batches.corrections.lists import ADDED_RULE, Line, ListEvent, ListLedger
from notecoder.batches.corrections.placing import Coded
from notecoder.batches.diagnoses import Lists, encounter_of
from notecoder.batches.outputs.folder import name_of
from notecoder.batches.outputs.records import Record
from notecoder.icd10cm.listing import Diagnosis, exclusions_of


class ListRequest(OnNote, frozen=True):
    action: Literal["accept", "remove", "add", "move", "undo"]
    code: str = ""
    #: For "add": the code whose place it takes, and the words of this note that support it.
    replaces: str | None = None
    start: int = 0
    end: int = 0
    #: For "move": its new place, from 1.
    rank: int = 1


class EncounterList:
    """As it stood when this was made."""

    def __init__(self, keeper: Keeper, lists: Lists, records: Sequence[Record]) -> None:
        self._lists, self._records = lists, records
        self._encounter = encounter_of(records[0])
        self._events = keeper.list_ledger(self._encounter).events
        self._lines = {line.diagnosis.code: line for line in lists.lines(records)}
        self._listed = [code for code, line in self._lines.items() if not line.is_removed]
        stands = "".join(line.diagnosis.model_dump_json() for line in self._lines.values())
        self.revision = f"{hashlib.sha256(stands.encode()).hexdigest()[:16]}-{len(self._events)}"

    def view(self, reviewer: str) -> dict[str, Any]:
        return {
            "revision": self.revision,
            "setting": self._lists.setting,
            "notes": len(self._records),
            "lines": list(map(_shown, self._lines.values())),
            "can_undo": last_of(self._events, reviewer) is not None,
        }

    def ledger_with(self, request: ListRequest, record: Record, coded: Coded) -> ListLedger:
        event = self._event(request, record, coded)
        return ListLedger(encounter=self._encounter, events=(*self._events, event))

    def _event(self, request: ListRequest, record: Record, coded: Coded) -> ListEvent:
        reviewer, code = request.reviewer, request.code
        if request.action == "undo":
            if (last := last_of(self._events, reviewer)) is None:
                raise EditError("You have nothing to undo in this list.")
            return ListEvent(reviewer=reviewer, action="undone", undoes=last)
        if request.action == "add":
            added = self._added(request, record, coded)
            return ListEvent(
                reviewer=reviewer,
                action="added",
                diagnosis=added,
                replaces=request.replaces,
                text_digest=self._digest_of(added),
            )
        if code not in (self._lines if request.action == "accept" else self._listed):
            raise EditError("The list does not have that code.")
        if request.action == "move":
            order = [each for each in self._listed if each != code]
            order.insert(max(0, request.rank - 1), code)
            return ListEvent(reviewer=reviewer, action="moved", order=tuple(order))
        seen = self._lines[code].diagnosis
        if request.action == "accept":
            billable(self._lists.store, code)
        return ListEvent(
            reviewer=reviewer,
            action="accepted" if request.action == "accept" else "removed",
            diagnosis=seen,
            text_digest=self._digest_of(seen),
        )

    def _added(self, request: ListRequest, record: Record, coded: Coded) -> Diagnosis:
        concept = billable(self._lists.store, request.code)
        if concept.code in self._listed:
            raise EditError("The list has that code already.")
        place: dict[str, Any] = {"note": record.note, "quote": "", "start": 0, "end": 0}
        if request.replaces is not None:
            if request.replaces not in self._listed:
                raise EditError("The list no longer has the code to be replaced.")
            place = self._lines[request.replaces].diagnosis.model_dump(include=set(place))
        elif request.end:
            quote = quote_of(coded, request.start, request.end)
            place |= {"quote": quote.text, "start": quote.start, "end": quote.end}
        others = [each for each in self._listed if each != request.replaces]
        clashes = exclusions_of(concept.code, others, self._lists.store)
        if clashes and not request.is_confirmed:
            raise UnconfirmedError(f"{clashes[0]}.")
        return Diagnosis(code=concept.code, title=concept.display, rule=ADDED_RULE, **place)

    def _digest_of(self, diagnosis: Diagnosis) -> str:
        found = self._lists.text_of(self._records, diagnosis.note)
        return found[0] if found else ""


def _shown(line: Line) -> dict[str, Any]:
    each, event = line.diagnosis, line.event
    state = "added" if line.is_added else "accepted" if event else "unflagged"
    return {
        **each.model_dump(exclude={"fact", "review_reasons"}),
        "key": each.code,
        "name": name_of(each.note),
        "reasons": each.review_reasons,
        "state": "rejected" if line.is_removed else "review" if each.needs_review else state,
        "by": event and event.model_dump(mode="json", include={"reviewer", "time"}),
    }
