"""Units as people write them, turned into UCUM codes from the shipped UCUM table."""

import re
from functools import cache, lru_cache

from notecoder.common.wordlists import WordLists
from notecoder.terminologies.stores import shipped

_LISTS = WordLists(__file__)
_WHOLE = _LISTS.table("whole units")
_PARTS = _LISTS.table("parts")
_SCALED = _LISTS.table("scaled")
_SCALES = _LISTS.table("scales")
_POWER_OF_TEN = re.compile(r"[x×*]?10(?:[\^*e]|\*\*)?\(?(3|6|9|12)\)?")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁶⁹µμº", "012369uu°")
_COMPONENT = re.compile(r"(?:10\*-?\d+|\d+|(?P<symbol>[^{}]+?)(?P<power>-?\d+)?)?(?:\{[^{}]*\})?")


@lru_cache(maxsize=4096)
def to_ucum(written: str) -> str | None:
    """The UCUM code of a unit in any letter case, or None if it is no unit that we know."""
    text = re.sub("10(?=[¹³⁶⁹])", "10^", written.casefold())
    text = text.translate(_SUPERSCRIPTS).replace(" per ", "/")
    # Before a volume, "109" is a power whose raised digit was lost. Alone, it is a number.
    text = re.sub(r"^10(?=(?:3|6|9|12) ?/ ?[^\W\d])", "10^", text)
    text = re.sub(r"\s+", "", re.sub(r"^per ", "/", text))
    if text in _WHOLE:
        return _WHOLE[text]
    first, *rest = text.split("/")
    parts = [_part(first) if first or not rest else "", *map(_part, rest)]
    if None in parts:
        return None
    code = "/".join(part or "" for part in parts)
    return re.sub(r"^1/", "/", code)


def _part(text: str) -> str | None:
    if not text.isdecimal() and (power := _POWER_OF_TEN.fullmatch(text)):
        return f"10*{power[1]}"
    text = text.replace("^", "")
    if text in _PARTS:
        return _PARTS[text]
    if text in _SCALED:
        return _SCALED[text]
    for spelling, scale in _SCALES.items():
        if text.startswith(spelling) and text[len(spelling) :] in _SCALED:
            return scale + _SCALED[text[len(spelling) :]]
    return None


@cache
def _symbols() -> dict[str, str]:
    """Every UCUM atom, bare and behind each prefix that it takes, with the property it measures."""
    units = shipped.read_release("ucum").concepts
    return {unit.code: unit.properties["property"] for unit in units}


def measures(code: str) -> tuple[str, ...] | None:
    """What each part of a quotient measures, whatever its scale. None if the code is not UCUM.

    `mg/dL` and `g/L` give the same answer, and `mmol/L` another.
    """
    properties = []
    for part in code.split("/"):
        component = _COMPONENT.fullmatch(part)
        if not code or component is None:
            return None
        symbol = component["symbol"]
        if symbol is not None and symbol not in _symbols():
            return None
        measured = _symbols()[symbol] if symbol else "number"
        properties.append(
            "volume" if (measured, component["power"]) == ("length", "3") else measured
        )
    return tuple(properties)
