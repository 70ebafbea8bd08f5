"""The names of vital signs and laboratory tests, and the values that each can have."""

import re
from collections.abc import Sequence
from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.amount import Amount
from notecoder.extraction.attributes.values import Reading
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.phrases import Phrases, word_set
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.units import measures
from notecoder.terminologies.stores.words import words_of

_LISTS = WordLists(__file__)
_VITAL_SIGNS = _LISTS.table("vital signs")
BLOOD_PRESSURE = _VITAL_SIGNS["bp"]
TEST_NAMES = Phrases(_LISTS.table("tests"))
MEASURED_NAMES = Phrases(_LISTS.table("tests") | _VITAL_SIGNS)
SPECIMENS = Phrases(_LISTS.table("specimens"))
SCORES = frozenset(_LISTS.entries("scores"))
_OF_SOMETHING_ELSE = word_set(_LISTS.entries("of something else"))
#: For each vital sign, its units with the values that a living patient can have in them.
_RANGES = {
    name: {unit: (float(low), float(high)) for unit, low, high in map(str.split, ranges.split(";"))}
    for name, ranges in _LISTS.table("ranges").items()
}
VITAL_SIGN_UNITS = {name: tuple(units) for name, units in _RANGES.items()}
#: Notes leave out the unit of these only where it is ambiguous.
_NEEDS_UNIT = frozenset(_LISTS.entries("unit must be written"))
_ARTERIAL = _LISTS.table("specimens")["arterial"]
_IDLE = word_set(_LISTS.entries("adds nothing to a name"))


def named(test: Mention, has_result: bool = True) -> Mention:
    """With the name that LOINC knows it by, its specimen, and whether it is a vital sign."""
    sentence = test.sentence
    before = sentence.norm(test.first - 1) if sentence.joined(test.first) else ""
    if before in _OF_SOMETHING_ELSE:
        # The usual code would be wrong for a fetal heart rate.
        return replace(test, readings=(f"{before} {test.readings[0]}",))
    for name in (test.name, test.readings[0]):
        words = words_of(name)
        skipped, specimen = SPECIMENS.starting(words[:-1]) or (0, None)
        for start in dict.fromkeys((0, skipped)):
            if term := _whole(words[start:]) or _whole(
                [w for w in words[start:] if w not in _IDLE]
            ):
                if start and term in _RANGES and specimen != _ARTERIAL:
                    return test  # a venous saturation is no pulse oximetry
                kind = Kind.VITAL_SIGN if term in _RANGES and has_result else Kind.TEST
                own = specimen if start and kind is Kind.TEST else None
                return replace(test, kind=kind, readings=(term,), specimen=own)
    return test


def _whole(words: Sequence[str]) -> str | None:
    length, term = MEASURED_NAMES.starting(words) or (0, None)
    return term if length == len(words) else None


def measured(test: Mention, reading: Reading) -> Mention | None:
    """None if the number cannot be this test's result."""
    name = test.readings[0]
    checked = _as_vital_sign(name, reading) if name in _RANGES else _as_result(reading)
    if checked is None or (name == BLOOD_PRESSURE and len(reading.amounts) < 2):
        return None
    mention = replace(test, quote_span=(test.span[0], reading.end), values=checked[0])
    return mention.doubted(*checked[1], reading.doubt)


_Checked = tuple[tuple[Amount, ...], tuple[Doubt, ...]]


def _as_result(reading: Reading) -> _Checked | None:
    [amount] = reading.amounts
    if amount.ucum is None:
        is_year = amount.value % 1 == 0 and 1990 <= amount.value <= 2040 and amount.unit is None
        return None if is_year else (reading.amounts, ())
    # "Potassium 20 mEq" and "iron 325 mg" are doses, not results.
    is_dose = "/" not in amount.ucum and amount.ucum not in ("%", "s", "fL", "pg", "mm[Hg]", "kPa")
    # Nor is a rate of infusion one.
    is_dose |= bool(re.search(r"[gU\]]/(kg|min|h|d|m2)\b|^L/min", amount.ucum))
    return None if is_dose else (reading.amounts, ())


def _as_vital_sign(name: str, reading: Reading) -> _Checked | None:
    ranges, amount = _RANGES[name], reading.amounts[0]
    fitting = [unit for unit, (low, high) in ranges.items() if low <= amount.value <= high]
    if amount.ucum in ranges:
        unit: str | None = amount.ucum
    elif amount.ucum is not None and measures(amount.ucum) not in map(measures, ranges):
        return None
    elif amount.ucum is not None or name in _NEEDS_UNIT:
        return (), (Doubt.VALUE_WITHOUT_UNIT,)
    else:
        unit = fitting[0] if fitting else next(iter(ranges)) if len(ranges) == 1 else None
    if unit is None:
        return None
    doubts = () if unit in fitting else (Doubt.VALUE_IMPOSSIBLE,)
    return tuple(replace(each, ucum=unit) for each in reading.amounts), doubts
