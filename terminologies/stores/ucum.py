"""UCUM's grammar. Its symbols come from a store."""

import re

from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.store import Store

MAX_LENGTH = 200
_ANNOTATION = r"\{[!-z|~]*\}"
_COMPONENT = re.compile(
    r"(?:(?P<symbol>10[*^]|(?:[^\d./(){}\[\]+-]|\[[^\[\]]*\]|\d+(?=[^\d./(){}+-]))+)"
    rf"(?:[+-]?\d+)?|\d+)(?:{_ANNOTATION})?|{_ANNOTATION}"
)
_CLOSING = re.compile(rf"\)(?:{_ANNOTATION})?")


def fault_of(code: str, units: Store) -> str | None:
    """Why a code is not UCUM, or None if it is."""
    if len(code) > MAX_LENGTH:
        return f"it is longer than {MAX_LENGTH} characters"
    position, depth = int(code.startswith("/")), 0
    while True:
        while code.startswith("(", position):
            position, depth = position + 1, depth + 1
        component = _COMPONENT.match(code, position)
        if component is None:
            return f"a unit is missing at character {position + 1}"
        if component["symbol"] and units.row(component["symbol"]) is None:
            return f"'{component['symbol']}' is no unit"
        position = component.end()
        while depth and (closing := _CLOSING.match(code, position)):
            position, depth = closing.end(), depth - 1
        if position == len(code):
            return "a bracket is not closed" if depth else None
        if code[position] not in "./":
            return f"character {position + 1} is out of place"
        position += 1


def concept_of(code: str, units: Store) -> Concept | None:
    return None if fault_of(code, units) else units.lookup(code) or Concept(code, code, "", ())
