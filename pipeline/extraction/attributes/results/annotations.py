"""What stands beside a value and never is one: flags, reference ranges, goals and other numbers."""

import re
from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.amount import Amount
from notecoder.extraction.attributes.numbers import NUMBER, decimal_of
from notecoder.extraction.attributes.results.times import CLOCK
from notecoder.extraction.attributes.values import Reading, read_unit
from notecoder.extraction.mention import Limits

_LISTS = WordLists(__file__)
FLAGS = _LISTS.table("flags")
_NAMES = "|".join(map(re.escape, sorted(FLAGS, key=len, reverse=True)))
_FLAG = re.compile(
    rf"[(\[*]({_NAMES})[)\]*]"
    # Alone, a letter is a flag only in capitals, and a word only if it describes nothing else.
    rf"|(?!(?-i:[a-z])\b)((?=\W)(?:{_NAMES})|(?:{_NAMES})(?![\w/'’-]|\. ?[a-z]"
    rf"| (?-i:[a-z]{{2,}})\b(?!/)(?<!\bat)(?<!\bon)))",
    re.IGNORECASE,
)
_CUE = rf"(?:{'|'.join(_LISTS.entries('before a range'))})(?![a-z])(?:[ :=,]|is\b|of\b){{0,5}}"
_RANGE = re.compile(
    rf"(?P<open>[(\[] ?)?(?P<cue>{_CUE})?(?P<text>(?P<low>(?:(?<!\w)-)?{NUMBER})%? ?(?:[-–—]"
    rf"|(?P<to>to)) ?(?P<high>[-+]?{NUMBER})"
    rf"(?![/-]\d)|(?P<sign>[<>≤≥]|less than|up to|below|above)(?: ?or ?"
    rf"|/)?=? ?(?P<limit>{NUMBER})|(?P<bare>{NUMBER}))",
    re.IGNORECASE,
)
_EXPECTED_WORD = re.compile(
    rf"[(\[](?:{_CUE})?(negative|non-?reactive|not detected|none seen)[)\]]"
    r"|ref(?:erence)?(?: range)?[ :]+(?!range|rng|interval|value)([a-z][a-z -]{2,14}\b)",
    re.IGNORECASE,
)
_OTHER_UNIT = (
    rf"[ -]?(?:{'|'.join(_LISTS.entries('units of other things'))})"
    r"\b(?:/(?:min|hr?|kg|day|d)\b)*(?!/)"
)
_SPAN = rf"{NUMBER}(?: ?(?:[-–/]|to) ?{NUMBER})?"
_GOAL = re.compile(
    rf"(?:{'|'.join(_LISTS.entries('before a goal'))})\b"
    rf"(?: [a-z]\w*){{0,3}}?[ :]*[<>≤≥=]* ?{_SPAN}%?",
    re.IGNORECASE,
)
#: Before a value as well as after one.
_ASIDE = re.compile(
    rf"{CLOCK}|(?:at |@ ?)?0\d[0-5]\d\b|(?:at |@ ?)(?:1\d|2[0-3])[0-5]\d(?= ?(?:[,.;:)]|$| was"
    rf"| is))"
    rf"|x ?\d\d?(?![\d^*e]|\.\d)(?:{_OTHER_UNIT})?|#\d+|q\d\w*|\d+(?:\.\d+)?(?:(?:st|nd|rd"
    rf"|th)\b ?(?:%ile|%)?|(?: ?%| )ile| percentile)"
    rf"|(?:on|with|after|via|over|for|within|(?:last|past)) {_SPAN}(?:{_OTHER_UNIT}| encounters)"
    rf"|on {NUMBER} ?%"
    r"|[1-4](?:/| of | out of )[1-4] (?:bottles|sets)|2/2(?= [a-z])|ages? \d+|g\d ?p\d+"
    r"|e[1-4] ?v[1-5t] ?m[1-6]|(?:item|question|type|exon) \d+"
    r"|(?<![a-z\d] )\d+ ?% (?:of )?pred\w*"
    r"|at \d\d?(?:, \d\d?)?(?:,? and \d\d?)? min(?:ute)?s?\b",
    re.IGNORECASE,
)
_OF_ANOTHER = re.compile(rf"{_SPAN}{_OTHER_UNIT}", re.IGNORECASE)


def read_flag(note: str, at: int, end: int) -> tuple[str, int] | None:
    found = _FLAG.match(note, at, end)
    return (FLAGS[(found[1] or found[2]).casefold()], found.end()) if found else None


def read_limits(note: str, at: int, end: int, is_expected: bool) -> tuple[Limits, int] | None:
    """With no bracket or word to show it, "<5" is a range only where one `is_expected`."""
    if word := _EXPECTED_WORD.match(note, at, end):
        return Limits(word[1] or word[2]), word.end()
    if not (found := _RANGE.match(note, at, end)):
        return None
    is_shown = found["open"] or found["cue"]
    if found["bare"] and not re.match("(?i)uln|upper|cut", found["cue"] or ""):
        return None
    if (found["to"] and not is_shown) or (found["sign"] and not (is_shown or is_expected)):
        return None
    unit, ucum, stop = read_unit(note, found.end(), end)
    is_floor = (found["sign"] or "").casefold() in (">", "≥", "above")
    single = found["limit"] or found["bare"]
    ends = (
        (found["low"], found["high"])
        if not single
        else (single, None)
        if is_floor
        else (None, single)
    )
    low, high = (Amount(decimal_of(each), unit, ucum) if each else None for each in ends)
    if low and high and low.value > high.value:
        return None
    text = " ".join(note[found.start("text") : stop].split())
    return Limits(text, low, high), stop + (
        bool(found["open"]) and note[stop : stop + 1] in (")", "]")
    )


def skip_aside(note: str, at: int, end: int) -> int | None:
    """Where a goal, a time of day, a flow of oxygen or the like ends."""
    found = _GOAL.match(note, at, end) or _ASIDE.match(note, at, end)
    return found.end() if found else None


def skip_other_amount(note: str, at: int, end: int) -> int | None:
    """Where a dose, a length of time or a count of things ends."""
    found = _OF_ANOTHER.match(note, at, end)
    return found.end() if found else None


def in_unit(reading: Reading, unit: Amount | None) -> Reading:
    """With the unit of another amount, if it has none of its own."""
    if not (unit and unit.unit and reading.amounts) or reading.amounts[0].unit:
        return reading
    amounts = (replace(each, unit=unit.unit, ucum=unit.ucum) for each in reading.amounts)
    return replace(reading, amounts=tuple(amounts))
