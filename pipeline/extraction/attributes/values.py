"""Reads a measured value and its unit from the text after a measurement's name."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from notecoder.common.wordlists import WordLists
from notecoder.extraction.amount import Amount
from notecoder.extraction.attributes.numbers import NUMBER, decimal_of
from notecoder.extraction.phrases import word_set
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.units import to_ucum

_LISTS = WordLists(__file__)
_COMPARATORS = _LISTS.table("comparators")
_LEAD = (
    r"(?:[\s:=,(|~*]|(?<=\w)[+⁺⁻]|[-–−](?=\s)|(?<=\w)-|\([^()\d]{1,30}\)|\)"
    rf"|\b(?:{'|'.join(_LISTS.entries('between name and value'))})\b){{0,40}}?"
)
_VALUE = (
    rf"(?:(?P<comparator>{'|'.join(sorted(_COMPARATORS, key=len, reverse=True))})\s*)?"
    rf"(?P<minus>(?<=[\s:=(])[-−])?(?P<number>{NUMBER})"
)
_FIRST = re.compile(_LEAD + _VALUE, re.IGNORECASE)
_AGAIN = re.compile(
    r"(?:\s?\([^()\d]{1,30}\))?[\s,;(]*(?:and |but |with |on )*"
    rf"(?:repeat(?:ed)?|recheck(?:ed)?|then|now|today)\b{_LEAD}{_VALUE}",
    re.IGNORECASE,
)
# Of "up from 1.1 to 2.4", only the last is the present value.
_FROM = re.compile(r"(?:\s+[a-z]+){0,2}\s+from\s+\d[\d./]*\s?[^\s,;]{0,10}\s+to\b", re.IGNORECASE)
_ANY_WORDS = re.compile(
    r"(?:[\s:=|)-]|\b(?:is|was|were|are|of)\b){0,40}+((?:[^.;,\n]|[.,](?=\d)){1,80})", re.IGNORECASE
)
_NORMAL_RANGE = re.compile(r"\s?\([^()\d]{0,12}[\d.]+ ?[-–] ?[\d.]+[^()]{0,12}\)")
_SECOND = re.compile(rf"\s*(?:/|over)\s*(?P<number>{NUMBER})(?!/\d)", re.IGNORECASE)
_FEET_AND_INCHES = re.compile(
    rf"\s*(?:['’′]|ft\.?|feet|foot),?\s*(?P<number>{NUMBER})(?:\s*(?:[\"”″]|''|in(?:ch(?:es)?)?\b))?",
    re.IGNORECASE,
)
_POUNDS_AND_OUNCES = re.compile(
    rf"\s*(?:lbs?\.?|pounds?),?\s*(?P<number>{NUMBER})\s*(?:oz|ounces?)\b", re.IGNORECASE
)
_NOT_A_VALUE = re.compile(
    rf"\s*(?:{'|'.join(_LISTS.entries('not a value before'))})\b"
    r"|\s*(?:[-–]|to\b)\s*\d|[/:]\d|\+|(?:st|nd|rd|th|s)\b",
    re.IGNORECASE,
)
_UNIT_END = re.compile(r"(?<=[\w%℃℉²³⁹\]])(?![\w²³⁶⁹]|/\w)")
_SERIES = re.compile(r"(?:\s*,?\s*and|,)\s+\d+(?![\d/])", re.IGNORECASE)
_DEGREES = re.compile(r"\s*(?:°|º|degrees?\b)", re.IGNORECASE)
_IN_WORDS = re.compile(
    rf"{_LEAD}(?P<outcome>{'|'.join(_LISTS.entries('results in words'))})\b"
    r"(?=\s*(?:[^\w\s]|$)|[\r\n]|\s+(?:and|but|at|in|on|today|with|when|as|from|this|last)\b)",
    re.IGNORECASE,
)
_NEXT_RESULT = re.compile(r":? [\d.]++(?!\s*(?:times|x\b|tab|cap|pill|-|to\b))", re.IGNORECASE)
_BEFORE_A_NAME = re.compile(
    rf"(?<![\w./-])(?P<number>{NUMBER})[ -]?(?P<unit>[^\s\d()]{{1,6}}) "
    rf"(?:\([^()]{{1,16}}\) )?(?:in |of )?(?:body )?$",
    re.IGNORECASE,
)
_NEXT_IN_A_LIST = re.compile(rf"(?: ?/|,)? ?(?:and )?{_VALUE}", re.IGNORECASE)
OUTCOMES_BEFORE = word_set(_LISTS.entries("results before a name"))
_LONGEST_UNIT = 24


@dataclass(frozen=True, slots=True)
class Reading:
    amounts: tuple[Amount, ...]
    end: int
    doubt: Doubt | None = None


def read_values(note: str, start: int, end: int, pair: bool) -> list[Reading]:
    """The value after a name, and any repeats of it. `pair` asks for two numbers, as in 120/80."""
    readings = []
    if skipped := _FROM.match(note, start, end) or _NORMAL_RANGE.match(note, start, end):
        start = skipped.end()
    found = _FIRST.match(note, start, end)
    while found and (reading := _reading(note, found, end, pair)):
        readings.append(reading)
        found = _AGAIN.match(note, reading.end, end)
    return readings


def read_value_before(note: str, start: int, end: int) -> tuple[Amount, int] | None:
    """The "160 cm" of "160 cm tall", and where it starts."""
    found = _BEFORE_A_NAME.search(note, max(start, end - 2 * _LONGEST_UNIT), end)
    if found and (ucum := to_ucum(found["unit"])):
        return Amount(decimal_of(found["number"]), found["unit"], ucum), found.start()
    return None


def read_list(note: str, start: int, end: int) -> list[Reading]:
    """The values of "were 18 and 1.2 mg/dL". A unit after the last only is that of all."""
    readings: list[Reading] = []
    found = _FIRST.match(note, start, end)
    while found and (reading := _reading(note, found, _before_slash(note, found, end), False)):
        readings.append(replace(reading, doubt=None))
        found = _NEXT_IN_A_LIST.match(note, reading.end, end)
    if not readings or any(each.amounts[0].unit for each in readings[:-1]):
        return readings
    last = readings[-1].amounts[0]
    doubt = Doubt.SHARED_UNIT if last.unit else None
    shared = (replace(each.amounts[0], unit=last.unit, ucum=last.ucum) for each in readings[:-1])
    return [
        *(Reading((a,), r.end, doubt) for a, r in zip(shared, readings, strict=False)),
        readings[-1],
    ]


def _before_slash(note: str, found: re.Match[str], end: int) -> int:
    """In a list, "45/62" is two values and not a date."""
    slash = re.compile(r"(?: ?[a-zA-Z]{1,3})? ?(?=/ ?\d)").match(note, found.end(), end)
    return slash.end() if slash else end


def words_of_result(note: str, start: int, end: int) -> tuple[str, int] | None:
    """What follows a name up to the end of its clause, and where that is."""
    found = _ANY_WORDS.match(note, start, end)
    words = re.sub(r"(?i)(?:[\s(|/]|\b(?:and|with|but|an?|the)\b)+$", "", found[1]) if found else ""
    return (" ".join(words.split()), found.start(1) + len(words)) if found and words else None


def read_outcome(note: str, start: int, end: int) -> tuple[str, int] | None:
    """A result in words, such as "positive", and where it ends."""
    found = _IN_WORDS.match(note, start, end)
    return (" ".join(found["outcome"].split()), found.end()) if found else None


def _reading(note: str, found: re.Match[str], end: int, pair: bool) -> Reading | None:
    numbers = [decimal_of(found["number"]).copy_sign(Decimal(-1 if found["minus"] else 1))]
    place = found.end()
    if pair:
        if not (second := _SECOND.match(note, place, end)):
            return None
        numbers.append(decimal_of(second["number"]))
        place = second.end()
    elif inches := _FEET_AND_INCHES.match(note, place, end):
        height = numbers[0] * 12 + decimal_of(inches["number"])
        return Reading((Amount(height, "in", "[in_i]"),), inches.end())
    elif ounces := _POUNDS_AND_OUNCES.match(note, place, end):
        weight = numbers[0] + decimal_of(ounces["number"]) / 16
        return Reading((Amount(weight, "lb", "[lb_av]"),), ounces.end())
    if _NOT_A_VALUE.match(note, place, end):
        return None
    unit, ucum, place = _unit(note, place, end)
    comparator = _COMPARATORS.get((found["comparator"] or "").casefold())
    return Reading(
        tuple(Amount(number, unit, ucum, comparator) for number in numbers),
        place,
        # In "urea and creatinine were 18 and 1.2" it is unclear whose the first number is.
        Doubt.SEVERAL_NUMBERS if _SERIES.match(note, place, end) else None,
    )


def _unit(note: str, start: int, end: int) -> tuple[str | None, str | None, int]:
    """The longest unit that starts here: as written, in UCUM, and where it ends."""
    text = note[start : min(end, start + _LONGEST_UNIT)].splitlines()[:1] or [""]
    for stop in reversed([stop.start() for stop in _UNIT_END.finditer(text[0])]):
        written = text[0][:stop].strip()
        ucum = to_ucum(written)
        if ucum and not _is_another_word(ucum, text[0][stop:]):
            return written, ucum, start + stop
    if unknown := re.match(r" ?([^\W\d]{1,8}/[^\W\d]\w{0,7})\b", text[0]):
        return unknown[1], None, start + unknown.end()
    degrees = _DEGREES.match(note, start, end)
    return None, None, degrees.end() if degrees else start


def _is_another_word(ucum: str, following: str) -> bool:
    """The preposition "in", the flags H and L, or the next name in "BUN 20 Mg 2.0"."""
    if ucum == "[in_i]":
        return bool(re.match(r" \w", following))
    return ucum in ("h", "L") or (ucum == "mg" and bool(_NEXT_RESULT.match(following)))
