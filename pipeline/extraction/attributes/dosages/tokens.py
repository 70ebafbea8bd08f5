"""A word, a number or a mark, with what it means in a dosage."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    start: int
    end: int
    #: In lower case.
    text: str
    meaning: str = ""
    #: Of the kind N: several for "5-10" or "5/325", with the mark that joins them as its meaning.
    numbers: tuple[Decimal, ...] = ()
