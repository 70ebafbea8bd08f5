"""Whether a grammar allows a parsed value, in any order of its keys."""

import re
from decimal import Decimal

from notecoder.common.json import Json
from notecoder.profiles.grammar.nodes import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Items,
    Mixed,
    Node,
    Object,
    Pattern,
)


def accepts(grammar: Grammar, value: Json, node: Node | None = None) -> bool:
    node = grammar.resolve(node or grammar.start)
    match node:
        case Object() if isinstance(value, dict) and value:
            return _accepts_object(grammar, value, node)
        case Array() if isinstance(value, list) and has_room(node, len(value)):
            return all(accepts(grammar, item, node.item) for item in value)
        case Mixed() if isinstance(value, list) and has_room(node, len(value)):
            return _accepts_mixed(grammar, value, node)
        case Items() if isinstance(value, list) and len(value) == len(node.items):
            return all(accepts(grammar, *each) for each in zip(value, node.items, strict=True))
        case Choice():
            return any(accepts(grammar, value, option) for option in node.options)
        case Fixed():
            return same(value, node.value)
        case Pattern():
            return _matches(node, value)
        case _:
            return False


def same(value: Json, other: Json) -> bool:
    """Python takes True for 1."""
    return bool(value == other) and isinstance(value, bool) == isinstance(other, bool)


def has_room(node: Array | Mixed, count: int) -> bool:
    return node.min_items <= count and (node.max_items is None or count <= node.max_items)


def _matches(pattern: Pattern, value: Json) -> bool:
    if pattern.kind == "number" and isinstance(value, Decimal):
        # Parsing has lost its spelling.
        return not pattern.bounds
    is_kind = (
        type(value) is (str if pattern.kind == "string" else int) and value not in pattern.excluded
    )
    return is_kind and re.fullmatch(pattern.regex, str(value), re.ASCII) is not None


def _accepts_object(grammar: Grammar, value: Json, node: Object) -> bool:
    counted = 0
    for member in node.members:
        present = tuple(key for key in member.keys if key in value)
        if not (present in member.forms() if present else not member.required):
            return False
        if not all(accepts(grammar, value[key], member.keys[key]) for key in present):
            return False
        counted += len(present)
    return counted == len(value)


def _accepts_mixed(grammar: Grammar, items: list[Json], node: Mixed) -> bool:
    counts, first = [0] * len(node.parts), 0
    for item in items:
        fitting = (
            at
            for at, part in enumerate(node.parts[first:], first)
            if counts[at] != part.max_items and accepts(grammar, item, part.item)
        )
        if (at := next(fitting, None)) is None:
            return False
        counts[at] += 1
        first = at if node.ordered else 0
    return all(map(has_room, node.parts, counts))
