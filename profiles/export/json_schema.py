"""Writes a grammar as a JSON Schema of draft 2020-12."""

from collections.abc import Mapping
from typing import NamedTuple

from notecoder.common.json import Json
from notecoder.profiles.export.names import rule_names
from notecoder.profiles.grammar.nodes import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Items,
    Member,
    Mixed,
    Node,
    Object,
    Pattern,
    Rule,
    Slot,
)


class _Names(NamedTuple):
    grammar: Grammar
    of_rule: dict[str, str]
    slots: Mapping[str, Json] | None


def to_json_schema(grammar: Grammar, slots: Mapping[str, Json] | None = None) -> Json:
    """With the schemas of some `slots`, it is for a model to write by: no union takes an `if`."""
    names = _Names(grammar, rule_names(grammar), slots)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **_schema(grammar.start, names),
        "$defs": {
            name: _schema(grammar.rules[rule], names) for rule, name in names.of_rule.items()
        },
    }


def _schema(node: Node, names: _Names) -> Json:
    match node:
        case Fixed():
            return {"const": node.value}
        case Pattern():
            return _pattern(node)
        case Choice():
            return _choice(node, names)
        case Array() | Mixed():
            return _array(node, names)
        case Items():
            items = [_schema(item, names) for item in node.items]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "items": False}
        case Object():
            return _object(node, names)
        case Rule():
            return {"$ref": f"#/$defs/{names.of_rule[node.name]}"}
        case Slot():
            given = (names.slots or {}).get(node.vocabulary)
            return given or _schema(node.otherwise or Choice(()), names)


def _pattern(node: Pattern) -> Json:
    if node.bounds:
        return {"type": "integer", "minimum": node.bounds[0], "maximum": node.bounds[1]}
    if node.kind == "number":
        return {"type": "number"}
    excluded = {"not": {"enum": sorted(node.excluded)}} if node.excluded else {}
    return {"type": "string", "pattern": f"^(?:{node.regex})$", **excluded}


def _choice(node: Choice, names: _Names) -> Json:
    values = [option.value for option in node.options if isinstance(option, Fixed)]
    if len(values) == len(node.options):
        return {"enum": values} if values else {"not": {}}
    schemas = [_schema(option, names) for option in node.options]
    tags = [_tag_of(names.grammar.resolve(option)) for option in node.options]
    marks = list(filter(None, tags))
    is_tagged = len(set(marks)) == len(tags) and len({key for key, _ in marks}) == 1
    if names.slots is not None or not is_tagged:
        return {"anyOf": schemas}
    # A validator would try every option at every depth, which is far too slow for a Bundle.
    key = marks[0][0]
    cases = [
        {"if": {"properties": {key: {"const": tag}}}, "then": each}
        for (_, tag), each in zip(marks, schemas, strict=True)
    ]
    return {
        "type": "object",
        "required": [key],
        "properties": {key: {"enum": [tag for _, tag in marks]}},
        "allOf": cases,
    }


def _tag_of(node: Node) -> tuple[str, str] | None:
    """The key and the fixed text that an object must start with."""
    if not (isinstance(node, Object) and node.members and (first := node.members[0]).required):
        return None
    value = first.keys.get(first.name) if len(first.keys) == 1 else None
    return (
        (first.name, value.value)
        if isinstance(value, Fixed) and isinstance(value.value, str)
        else None
    )


def _array(node: Array | Mixed, names: _Names) -> Json:
    """JSON Schema cannot say that slices come in order."""
    schema = {"type": "array", "minItems": node.min_items}
    schema |= {} if node.max_items is None else {"maxItems": node.max_items}
    if isinstance(node, Array):
        return schema | {"items": _schema(node.item, names)}
    kinds = [_schema(part.item, names) for part in node.parts]
    counts = [
        {"contains": kind, "minContains": part.min_items}
        | ({} if part.max_items is None else {"maxContains": part.max_items})
        for kind, part in zip(kinds, node.parts, strict=True)
        if part.min_items or part.max_items is not None
    ]
    return (
        schema
        | {"items": {"anyOf": kinds} if kinds else False}
        | ({"allOf": counts} if counts else {})
    )


def _object(node: Object, names: _Names) -> Json:
    keys = {
        key: _schema(each, names) for member in node.members for key, each in member.keys.items()
    }
    alone = [_first_keys(member) for member in node.members if member.required]
    optional = {
        "required": [key for keys in alone if len(keys) == 1 for key in keys],
        "dependentRequired": {
            key: [key[1:]] for member in node.members for key in sorted(member.companions)
        },
        "allOf": [rule for member in node.members if (rule := _one_of_its_keys(member))],
    }
    schema = {
        "type": "object",
        "properties": keys,
        "additionalProperties": False,
        "minProperties": 1,
    }
    return schema | {key: value for key, value in optional.items() if value}


def _first_keys(member: Member) -> list[str]:
    return [key for key in member.keys if key not in member.companions]


def _one_of_its_keys(member: Member) -> Json:
    groups: dict[str, list[Json]] = {}
    for key in _first_keys(member):
        groups.setdefault(key.removeprefix("_"), []).append({"required": [key]})
    present = [each[0] if len(each) == 1 else {"anyOf": each} for each in groups.values()]
    if len(present) == 1:
        return present[0] if member.required and "anyOf" in present[0] else None
    absent = {"propertyNames": {"not": {"enum": list(member.keys)}}}
    return {"oneOf": present if member.required else [*present, absent]}
