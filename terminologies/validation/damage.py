"""What spreadsheets do to codes, and what the code may have been."""

import calendar
import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from notecoder.terminologies.stores.code_forms import malformation
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import CVX, ICD10CM, LOINC, SNOMED

#: Spreadsheets keep this many digits of a number.
_DIGITS_KEPT = 15
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d{1,20})?[eE]\+?\d\d")
_GROUPED = re.compile(r"\d{1,3}([,.' \u00a0\u202f])\d{3}(?:\1\d{3})*")
_DATE = re.compile(r"(\w{1,9})[-/. ] ?(\w{1,9})(?:[-/., ] ?(\d{1,4}))?(?:[ T][\d:.]+(?: [AP]M)?)?")


class Damage(NamedTuple):
    what: str
    #: Codes that would be damaged in just this way.
    originals: list[str]


def damage_to(store: Store, code: str) -> Damage | None:
    if len(code) > 40:
        return None
    return next(filter(None, (kind(store, code) for kind in _KINDS)), None)


def _scientific(store: Store, code: str) -> Damage | None:
    if not _SCIENTIFIC.fullmatch(code):
        return None
    number = Decimal(code.replace(",", "."))
    unit = Decimal(10) ** int(number.as_tuple().exponent)
    what = "a spreadsheet wrote it in scientific notation, and its last digits are lost"
    return Damage(what, _numbers_near(store, int(number), int(unit)))


def _rounded(store: Store, code: str) -> Damage | None:
    lost = len(code) - _DIGITS_KEPT
    if lost < 1 or not (code.isascii() and code.isdigit()) or int(code[_DIGITS_KEPT:]):
        return None
    originals = _numbers_near(store, int(code), 2 * 10**lost)
    # One sound id in ten of this length ends in a zero by itself.
    if store.release.system == SNOMED and not originals and not malformation(SNOMED, code):
        return None
    return Damage("a spreadsheet kept 15 digits, and turned the rest into zeros", originals)


def _numbers_near(store: Store, number: int, width: int) -> list[str]:
    low, high = str(max(number - width // 2, 0)), str(number + width // 2)
    shared = next(
        (at for at, pair in enumerate(zip(low, high, strict=False)) if len(set(pair)) > 1), len(low)
    )
    return [
        code
        for code in store.codes_under(low[:shared], 2_000)
        if len(code) == len(high) and low <= code <= high
    ]


def _formatted(store: Store, code: str) -> Damage | None:
    if decimal := re.fullmatch(r"(\d+)[.,]00?", code):
        what, digits = "it was saved as a decimal number", decimal[1]
    elif _GROUPED.fullmatch(code):
        what, digits = "it was saved as a number with thousands separators", re.sub(r"\D", "", code)
    else:
        return None
    originals = [each for each in {digits, digits.zfill(2)} if store.row(each) is not None]
    fits = store.release.partial and not malformation(store.release.system, digits)
    return Damage(what, originals) if originals or fits else None


def _date(store: Store, code: str) -> Damage | None:
    """1751-7 is July 1751 to a spreadsheet, and 6-7 is a day in June or July."""
    date = _DATE.fullmatch(code)
    if store.release.system != LOINC or date is None or re.fullmatch(r"\d+-\d", code):
        return None
    parts = [_MONTHS.get(part[:3].lower(), part) for part in date.groups() if part]
    named_month = any(isinstance(part, int) for part in parts)
    if not all(str(part).isdecimal() for part in parts) or not (named_month or date[3]):
        return None
    numbers = list(map(int, parts))
    years = [number for number in numbers if number > 99]
    if len(numbers) == 2 and not years:
        # "Jul-51" has lost its century.
        others = [int(part) for part in parts if isinstance(part, str)]
        years = [century * 100 + year for year in others for century in range(100)]
    first_of_month = len(numbers) == 2 or 1 in numbers
    guesses = [f"{year}-{month}" for year in years if first_of_month for month in numbers]
    guesses += [f"{one}-{other}" for one in numbers for other in numbers if max(one, other) <= 31]
    originals = [guess for guess in dict.fromkeys(guesses) if store.row(guess) is not None]
    return Damage("a spreadsheet turned it into a date", originals)


def _lost_zeros(store: Store, code: str) -> Damage | None:
    if not (code.isascii() and code.isdigit()) or store.release.system == ICD10CM:
        return None
    padded = ("0" * zeros + code for zeros in range(1, 7))
    originals = [each for each in padded if store.row(each) is not None]
    if originals or (store.release.system == CVX and len(code) == 1):
        return Damage("it has lost its leading zero", originals)
    return None


_KINDS: tuple[Callable[[Store, str], Damage | None], ...] = (
    _scientific,
    _rounded,
    _formatted,
    _date,
    _lost_zeros,
)
