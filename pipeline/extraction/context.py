"""Whether a mention is affirmed, when it holds, whom it is about, and what is done with it."""

from dataclasses import dataclass
from enum import StrEnum

from notecoder.common.wordlists import WordLists


class Certainty(StrEnum):
    AFFIRMED = "affirmed"
    NEGATED = "negated"
    UNCERTAIN = "uncertain"
    #: A risk, a goal, a warning or a condition: nothing that has happened.
    HYPOTHETICAL = "hypothetical"


class Time(StrEnum):
    CURRENT = "current"
    PAST = "past"
    RESOLVED = "resolved"


class Action(StrEnum):
    """What the note says is done with a drug, a test or a procedure."""

    ORDER = "order"
    RECOMMEND = "recommend"
    CONTINUE = "continue"
    STARTED = "started"
    DONE = "done"
    STOP = "stop"
    HOLD = "hold"
    DECLINE = "decline"
    DISCUSS = "discuss"


ANY_RELATIVE = "family member"
NO_RELATIVE = "other person"
#: For each word for a relative, HL7's name.
KIN = WordLists(__file__).table("relative")
RELATIVES = tuple(dict.fromkeys(KIN.values()))


@dataclass(frozen=True, slots=True)
class Context:
    certainty: Certainty = Certainty.AFFIRMED
    time: Time = Time.CURRENT
    #: Who it is about, as HL7 names relatives, if not the patient.
    person: str | None = None
    action: Action | None = None
