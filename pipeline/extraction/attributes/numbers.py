"""Numbers as notes write them."""

import re
from decimal import Decimal

_WORDS = {
    "a": "1", "once": "1", "twice": "2", "half": "0.5", "one": "1", "two": "2", "three": "3",
    "four": "4", "five": "5", "six": "6", "seven": "7", "eight": "8", "nine": "9", "ten": "10",
    "twelve": "12", "fourteen": "14",
}  # fmt: skip

# A comma before three digits groups thousands. Before one or two, it is a decimal comma.
NUMBER = (
    r"(?<![\d.])(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,2}(?:\.[0-9]{1,6})?"
    r"|[0-9]{1,9}(?:\.[0-9]{1,6}|,[0-9]{1,2}(?![\d/]))?|(?<![^\W\d])\.[0-9]{1,6})(?![.,]?\d)"
)
SPELLED = rf"\b(?:{'|'.join(word for word in _WORDS if word not in ('a', 'once', 'twice'))})\b"


def decimal_of(written: str) -> Decimal:
    digits = _WORDS.get(written.casefold(), written)
    return Decimal(re.sub(r",(?=\d{3})", "", digits).replace(",", "."))
