"""A regular expression for a value, as a grammar for that value's JSON text."""

import importlib
import json
import re
import string
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

#: Python's own parser of regular expressions.
_PARSER = importlib.import_module("re._parser")
_ASCII = frozenset(map(chr, range(128)))
_CATEGORIES = {
    "DIGIT": string.digits,
    "SPACE": string.whitespace,
    "WORD": f"{string.ascii_letters}{string.digits}_",
}
_ESCAPED = '"\\\n\r\t'


class Letters(NamedTuple):
    ascii: frozenset[str]
    #: Whether it has every letter beyond ASCII too.
    wide: bool = False

    def inverse(self) -> "Letters":
        return Letters(_ASCII - self.ascii, not self.wide)

    def plain(self) -> str:
        """Those that JSON writes as they are, as a class. Empty if there are none."""
        kept = frozenset(each for each in self.ascii if each >= " " and each not in _ESCAPED)
        ranges: list[list[int]] = []
        for code in sorted(map(ord, _ASCII - kept if self.wide else kept)):
            if ranges and ranges[-1][1] == code - 1:
                ranges[-1][1] = code
            else:
                ranges.append([code, code])
        spelt = "".join("-".join(map(_in_class, dict.fromkeys(ends))) for ends in ranges)
        return f"[{'^' * self.wide}{spelt}]" if spelt else ""

    def escapes(self) -> list[str]:
        return [json.dumps(each)[1:-1] for each in _ESCAPED if each in self.ascii]


class Repeat(NamedTuple):
    item: "Tree"
    least: int
    most: int | None


class Either(NamedTuple):
    options: list["Tree"]


Tree = list[Letters | Repeat | Either]


def _in_class(code: int) -> str:
    return chr(code) if chr(code).isalnum() else f"\\u{code:04X}"


@cache
def parsed(regex: str) -> Tree:
    return _tree(_PARSER.parse(regex, re.ASCII))


def _tree(steps: Any) -> Tree:
    tree: Tree = []
    for operation, value in steps:
        if operation.name == "SUBPATTERN":
            tree += _tree(value[-1])
        elif operation.name == "BRANCH":
            tree.append(Either(list(map(_tree, value[1]))))
        elif operation.name == "MAX_REPEAT":
            most = None if value[1] == _PARSER.MAXREPEAT else value[1]
            tree.append(Repeat(_tree(value[2]), value[0], most))
        else:
            tree.append(_letters(operation.name, value))
    return tree


def _letters(operation: str, value: Any) -> Letters:
    match operation:
        case "LITERAL":
            return Letters(frozenset(chr(value)))
        case "NOT_LITERAL":
            return _letters("LITERAL", value).inverse()
        case "RANGE":
            return Letters(frozenset(map(chr, range(value[0], value[1] + 1))))
        case "CATEGORY":
            named = Letters(frozenset(_CATEGORIES[value.name.rpartition("_")[2]]))
            return named.inverse() if "_NOT_" in value.name else named
        case "IN":
            parts = [_letters(each.name, item) for each, item in value if each.name != "NEGATE"]
            joined = Letters(
                frozenset().union(*(p.ascii for p in parts)), any(p.wide for p in parts)
            )
            return joined.inverse() if len(parts) < len(value) else joined
    raise ValueError(f"a grammar's regular expression cannot use {operation}")


def repeated(item: str, least: int, most: int | None) -> str:
    short = {(0, None): "*", (1, None): "+", (0, 1): "?", (1, 1): ""}
    return item + short.get((least, most), f"{{{least},{'' if most is None else most}}}")


def written(tree: Tree, one_of: Callable[[Letters], str]) -> str:
    """In the notation that Lark and GBNF share. `one_of` writes a set of several letters."""
    pieces: list[str] = []
    for step in tree:
        if isinstance(step, Either):
            options = [written(each, one_of) for each in step.options if each]
            pieces.append(f"({' | '.join(options)}){'?' * (len(options) < len(step.options))}")
        elif isinstance(step, Repeat) and step.most != 0:
            item = written(step.item, one_of)
            is_one = len(step.item) == 1 and isinstance(step.item[0], Letters)
            pieces.append(repeated(item if is_one else f"({item})", step.least, step.most))
        elif isinstance(step, Letters):
            is_one = len(step.ascii) == 1 and not step.wide
            pieces.append(json.dumps(json.dumps(min(step.ascii))[1:-1]) if is_one else one_of(step))
    return " ".join(pieces)
