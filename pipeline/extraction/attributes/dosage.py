"""Reads dose, route, frequency and duration from the words beside a drug's name."""

import re
from decimal import Decimal

from notecoder.common.wordlists import WordLists
from notecoder.extraction.amount import Amount
from notecoder.extraction.attributes.numbers import NUMBER, SPELLED, decimal_of
from notecoder.extraction.dosage import Dosage, Timing
from notecoder.terminologies.stores.units import to_ucum

_LISTS = WordLists(__file__)
_ROUTES, _FORMS = _LISTS.table("routes"), _LISTS.table("forms")
_FREQUENCIES = _LISTS.table("frequencies")
_PERIODS = {"mi": "min", "h": "h", "d": "d", "w": "wk", "mo": "mo", "n": "d"}


def _any_of(spellings: dict[str, str]) -> str:
    """Each letter may be followed by a dot, as in "b.i.d.", and each word by an s."""
    patterns = (r"\.?".join(word) if len(word) < 4 else word + "s?" for word in spellings)
    return rf"(?<![^\W\d])(?:{'|'.join(sorted(patterns, key=len, reverse=True))})\b"


def _meaning(written: str, spellings: dict[str, str]) -> str:
    spelling = " ".join(written.casefold().replace(".", "").split())
    return spellings.get(spelling) or spellings[spelling.removesuffix("s")]


_COUNT = rf"(?:{NUMBER}|{SPELLED})"
_TO = r"\s*(?:-|–|to|or)\s*"
_PERIOD = r"(?:min(?:ute)?s?|h(?:ou)?rs?|h|days?|d|w(?:ee)?ks?|months?|nights?)\b"
_UNIT = (
    r"(?:mg|mcg|[uµμ]g|g|gm|(?:milli|micro)?grams?|ml|cc|meq|mmol|iu|units?|u)"
    r"(?:\s*/\s*(?:kg|m2|h|hr|min|day)\b)*(?!\w)(?!\s*/\s*(?:[dm]?l\b|\d))"
)
_PARTS = {
    "concentration": rf"{NUMBER}\s*(?:mg|mcg|units?|u|iu)\s*/\s*(?:{NUMBER}\s*)?ml\b",
    "mixture": rf"(?:{NUMBER}\s*(?:mg|mcg)?\s*/\s*)+{NUMBER}\s*(?:mg|mcg|ml)\b|{NUMBER}\s*%",
    "amount": rf"(?P<low>{NUMBER})(?:{_TO}(?P<high>{NUMBER}))?[\s-]*(?P<unit>{_UNIT})",
    "count": rf"(?P<pieces>{_COUNT})(?:{_TO}(?P<pieces_max>{_COUNT}))?"
    rf"\s*(?P<piece>{_any_of(_FORMS)})",
    "times": rf"(?:(?P<word>once|twice)|(?P<n>{_COUNT})(?:{_TO}(?P<n_max>{_COUNT}))?"
    rf"\s*(?:times?|x))"
    rf"[\s-]*(?:(?:a|per|each|every|/)[\s-]*(?P<per>{_PERIOD})|"
    r"(?P<adverb>daily|weekly|monthly|nightly))",
    "every": rf"(?:every|q\.?)\s*(?:(?P<other>other)|"
    rf"(?P<gap>{_COUNT})(?:{_TO}(?P<gap_max>{_COUNT}))?)?"
    rf"[\s-]*(?P<span>{_PERIOD})",
    "frequency": _any_of(_FREQUENCIES)
    + r"(?!\s+(?:before|after|ago|prior|later)\b(?!\s+(?:meal|bed|break|din|lun)))",
    "duration": rf"(?:for|x|×)\s*(?:the next\s+)?(?P<length>{_COUNT}|a)"
    rf"\s*(?P<length_unit>{_PERIOD})",
    "route": _any_of(_ROUTES),
    "form": _any_of(_FORMS),
    "needed": r"as[\s-]needed|if needed|as required|p\.?r\.?n\b",
}
_PART = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _PARTS.items())
_FILLER = rf"(?:[\s,:.()/–-]|\b(?:{'|'.join(_LISTS.entries('between parts'))})\b){{0,30}}?"
_NEXT_PART = re.compile(rf"(?P<filler>{_FILLER})(?:{_PART})", re.IGNORECASE)
_BEFORE_NAME = re.compile(rf"(?:{_PARTS['amount']}|{_PARTS['route']})(?:\s+of)?\s+$", re.IGNORECASE)
_MODIFIED = re.compile(r"\b(?:er|xr|xl|sr|dr|release)\b", re.IGNORECASE)
_GOES_ON = re.compile(
    rf"[\s,(=>→-]{{0,8}}(?:(?:and|on|take|for|a)\s+){{0,2}}"
    rf"(?:[\d½¼]|(?:{'|'.join(_LISTS.entries('goes on'))})\b)"
    r"[^.;]{0,80}",
    re.IGNORECASE,
)
_NEXT_ITEM = re.compile(r"[\s,]*\(?\d{1,2}[.)](?:\s|$)")
#: More pieces than this are what is dispensed, not a dose.
_MOST_PIECES = 8
_MOST_BEFORE = 40


def read_dosage(
    note: str, name: tuple[int, int], bounds: tuple[int, int]
) -> tuple[Dosage | None, tuple[int, int]]:
    """The dosage beside the name and within the bounds, and the span of both together."""
    parts: dict[str, re.Match[str]] = {}
    start, end = name
    while part := _NEXT_PART.match(note, end, bounds[1]):
        kind = next(kind for kind in _PARTS if part[kind])
        # In "from 20 mg to 40 mg" the later dose holds. Any other repeat starts something new.
        if kind in parts and not (
            kind == "amount" and part["filler"].split()[-1:] in (["to"], ["TO"])
        ):
            break
        parts[kind], end = part, part.end()
    while before := _BEFORE_NAME.search(note, max(bounds[0], start - _MOST_BEFORE), start):
        part = _NEXT_PART.match(note, before.start(), start)
        kind = "amount" if before["low"] else "route"
        if part is None or kind in parts or not part[kind]:
            break
        parts[kind], start = part, before.start()
    if not parts:
        return None, name
    rest = _GOES_ON.match(note, end, bounds[1])
    if rest and not _NEXT_ITEM.match(note, end, bounds[1]):
        return Dosage(" ".join(note[start : rest.end()].split()), unread=True), (start, end)
    return _dosage(" ".join(note[start:end].split()), parts), (start, end)


def _dosage(text: str, parts: dict[str, re.Match[str]]) -> Dosage:
    dose = dose_max = strength = form = duration = None
    if amount := parts.get("amount"):
        unit, ucum = amount["unit"], to_ucum(amount["unit"])
        dose = strength = Amount(decimal_of(amount["low"]), unit, ucum)
        if amount["high"] and amount["filler"].casefold().split()[-1:] == ["from"]:
            dose = strength = Amount(decimal_of(amount["high"]), unit, ucum)
        elif amount["high"] and not _is_range(amount):
            dose = strength = None
        elif amount["high"]:
            dose_max, strength = Amount(decimal_of(amount["high"]), unit, ucum), None
    if (count := parts.get("count")) and decimal_of(count["pieces"]) <= _MOST_PIECES:
        form = _meaning(count["piece"], _FORMS)
        # With "500 mg, 2 tablets" the dose is the tablets, and the 500 mg is what each holds.
        if dose is None or count["pieces_max"] or decimal_of(count["pieces"]) != 1:
            dose = Amount(decimal_of(count["pieces"]), form, f"{{{form}}}")
            most = count["pieces_max"]
            dose_max = Amount(decimal_of(most), form, dose.ucum) if most else None
    elif "form" in parts:
        form = _meaning(parts["form"]["form"], _FORMS)
    if lasting := parts.get("duration"):
        unit = _period_unit(lasting["length_unit"])
        duration = Amount(decimal_of(lasting["length"]), lasting["length_unit"], unit)
    route = _meaning(parts["route"]["route"], _ROUTES) if "route" in parts else None
    needed = "needed" in parts
    return Dosage(
        text,
        dose,
        dose_max,
        strength,
        form,
        route,
        _timing(parts),
        duration,
        needed,
        bool(_MODIFIED.search(text)),
    )


def _is_range(amount: re.Match[str]) -> bool:
    """Doses such as 5-10 mg, as against the two strengths of a combination, such as 875-125 mg."""
    low, high = decimal_of(amount["low"]), decimal_of(amount["high"])
    return low * 13 <= high * 10 <= low * 40


def _period_unit(written: str) -> str:
    return next(unit for start, unit in _PERIODS.items() if written.casefold().startswith(start))


def _timing(parts: dict[str, re.Match[str]]) -> Timing | None:
    if times := parts.get("times"):
        count = decimal_of(times["word"] or times["n"])
        most = decimal_of(times["n_max"]) if times["n_max"] else count
        if not 1 <= count <= most < 100 or count % 1 or most % 1:
            return None
        unit = _period_unit(times["per"] or times["adverb"])
        return Timing(int(count), Decimal(1), unit, int(most) if most > count else None)
    if every := parts.get("every"):
        period = Decimal(2) if every["other"] else decimal_of(every["gap"] or "1")
        longest = decimal_of(every["gap_max"]) if every["gap_max"] else None
        return Timing(1, period, _period_unit(every["span"]), None, longest)
    if "frequency" in parts:
        count_text, period_text, unit = _meaning(
            parts["frequency"]["frequency"], _FREQUENCIES
        ).split()
        return Timing(int(count_text), Decimal(period_text), unit)
    return None
