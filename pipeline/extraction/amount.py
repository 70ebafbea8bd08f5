"""A number with its unit."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True, slots=True)
class Amount:
    #: With the digits that the note gives.
    value: Decimal
    unit: str | None = None
    ucum: str | None = None
    comparator: str | None = None
