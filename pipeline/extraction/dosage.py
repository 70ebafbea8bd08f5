"""How a drug is taken."""

from dataclasses import dataclass
from decimal import Decimal

from notecoder.extraction.amount import Amount


@dataclass(frozen=True, slots=True)
class Timing:
    times: int
    period: Decimal
    period_unit: str
    times_max: int | None = None
    period_max: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Dosage:
    text: str
    dose: Amount | None = None
    dose_max: Amount | None = None
    strength: Amount | None = None
    form: str | None = None
    #: The route's name in SNOMED CT.
    route: str | None = None
    timing: Timing | None = None
    duration: Amount | None = None
    as_needed: bool = False
    modified_release: bool = False
    #: The schedule goes on in words that we cannot read, so only its text can be trusted.
    unread: bool = False
