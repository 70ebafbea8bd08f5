"""How a drug is taken."""

from dataclasses import dataclass
from decimal import Decimal

from notecoder.extraction.amount import Amount


@dataclass(frozen=True, slots=True)
class Range:
    """An amount, or one that runs up to `high` in the same unit."""

    low: Amount
    high: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Timing:
    times: int
    period: Decimal
    period_unit: str
    times_max: int | None = None
    period_max: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Limit:
    most: Amount
    #: None for the most in one dose.
    period: Amount | None


@dataclass(frozen=True, slots=True)
class Step:
    """A part of a schedule that has its own dose. Steps of one `sequence` run side by side."""

    dose: Range | None = None
    rate: Range | None = None
    #: The route's name in SNOMED CT.
    route: str | None = None
    timing: Timing | None = None
    #: FHIR's codes for events of the day.
    when: tuple[str, ...] = ()
    #: Minutes before or after those events.
    offset: int | None = None
    clock: tuple[str, ...] = ()
    days: tuple[str, ...] = ()
    as_needed: bool = False
    reason: str | None = None
    duration: Range | None = None
    #: The number of doses in all.
    count: Range | None = None
    #: How long one dose takes to give.
    over: Range | None = None
    limits: tuple[Limit, ...] = ()
    #: The readings for which this dose of a sliding scale holds, as "151-200" or ">400".
    band: str | None = None
    #: Words that change no value here, such as "hold for SBP < 100".
    instructions: tuple[str, ...] = ()
    sequence: int = 1


@dataclass(frozen=True, slots=True)
class Strength:
    """What a product holds: one value for each ingredient."""

    values: tuple[Decimal, ...]
    #: As "mg", "mg/5 mL" or "%". Empty where the note gives none.
    unit: str


@dataclass(frozen=True, slots=True)
class Dosage:
    text: str
    steps: tuple[Step, ...] = ()
    strength: Strength | None = None
    form: str | None = None
    modified_release: bool = False
    #: The text says more than the steps do. They hold nothing that the rest might contradict.
    unread: bool = False

    @property
    def dose(self) -> Amount | None:
        """The dose, if there is just one."""
        doses = {step.dose for step in self.steps}
        only = doses.pop() if len(doses) == 1 else None
        return only.low if only and only.high is None else None
