"""All that reviewers did with one note. Nothing is ever taken out of it."""

import datetime
from typing import Literal

from pydantic import BaseModel

from notecoder.extraction.facts import Fact

FORMAT = 1
Action = Literal["accepted", "rejected", "corrected", "added"]
#: What a decision's resource refers to, in place of URLs that change with the note's text.
PATIENT, ENCOUNTER, DOCUMENT = (f"urn:notecoder:{name}" for name in ("patient", "visit", "note"))


class Decision(BaseModel, frozen=True, hide_input_in_errors=True):
    #: A later decision with the same key takes this one's place.
    key: str
    action: Action
    #: As the reviewer left it, with its resource as JSON.
    fact: Fact
    resource: str
    #: As it was coded. None if a reviewer added it.
    coded: Fact | None
    #: The note that it was made on: its text's digest, its date, and the rest of the quote's line.
    text_digest: str
    date: datetime.date | None
    before: str = ""
    after: str = ""


class Event(BaseModel, frozen=True, hide_input_in_errors=True):
    reviewer: str
    time: datetime.datetime
    decisions: tuple[Decision, ...] = ()
    #: The place in the ledger of the event that this one takes back.
    undoes: int | None = None


class Ledger(BaseModel, frozen=True, hide_input_in_errors=True):
    format: int = FORMAT
    events: tuple[Event, ...] = ()

    def standing(self) -> dict[int, Event]:
        undone = {event.undoes for event in self.events}
        return {at: e for at, e in enumerate(self.events) if e.decisions and at not in undone}

    def in_force(self) -> list[tuple[Decision, Event]]:
        """The latest first."""
        latest: dict[str, tuple[Decision, Event]] = {}
        for event in reversed(self.standing().values()):
            for decision in event.decisions:
                latest.setdefault(decision.key, (decision, event))
        return list(latest.values())

    def last_of(self, reviewer: str) -> int | None:
        return max(
            (at for at, e in self.standing().items() if e.reviewer == reviewer), default=None
        )

    def with_event(
        self, reviewer: str, *decisions: Decision, undoes: int | None = None
    ) -> "Ledger":
        now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
        event = Event(reviewer=reviewer, time=now, decisions=decisions, undoes=undoes)
        return Ledger(events=(*self.events, event))
