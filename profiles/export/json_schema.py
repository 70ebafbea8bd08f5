"""Writes a grammar as a JSON Schema of draft 2020-12."""

from notecoder.profiles.export.names import rule_names
from notecoder.profiles.grammar import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Items,
    Json,
    Member,
    Mixed,
    Node,
    Object,
    Pattern,
    Rule,
    Slot,
)


def to_json_schema(grammar: Grammar) -> Json:
    names = rule_names(grammar)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **_schema(grammar.start, names),
        "$defs": {name: _schema(grammar.rules[rule], names) for rule, name in names.items()},
    }


def _schema(node: Node, names: dict[str, str]) -> Json:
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
            return {"$ref": f"#/$defs/{names[node.name]}"}
        case Slot():
            return _schema(node.otherwise or Choice(()), names)


def _pattern(node: Pattern) -> Json:
    if node.bounds:
        return {"type": "integer", "minimum": node.bounds[0], "maximum": node.bounds[1]}
    if node.kind == "number":
        return {"type": "number"}
    excluded = {"not": {"enum": sorted(node.excluded)}} if node.excluded else {}
    return {"type": "string", "pattern": f"^(?:{node.regex})$", **excluded}


def _choice(node: Choice, names: dict[str, str]) -> Json:
    values = [option.value for option in node.options if isinstance(option, Fixed)]
    if len(values) == len(node.options):
        return {"enum": values} if values else {"not": {}}
    return {"anyOf": [_schema(option, names) for option in node.options]}


def _array(node: Array | Mixed, names: dict[str, str]) -> Json:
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


def _object(node: Object, names: dict[str, str]) -> Json:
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
