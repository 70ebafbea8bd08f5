"""Cuts a JSON Schema to what a back end documents. What is cut is checked on the answer."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from notecoder.common.json import Json
from notecoder.generation.backends.unions import tagged, without_mixed
from notecoder.generation.constraints.kinds import ConstraintError
from notecoder.generation.constraints.schemas import (
    reachable,
    references,
    subschemas,
    with_children,
    without_definitions,
)

_CORE = {"type", "enum", "anyOf", "$ref", "$defs", "properties", "required", "items"}
_CORE |= {"additionalProperties", "description"}
_TYPES = {str: "string", bool: "boolean", int: "integer", type(None): "null"}
_SIZES = {"minItems", "maxItems"}
_BOUNDS = {"minimum", "maximum"}
_RANGES = _BOUNDS | {"exclusiveMinimum", "exclusiveMaximum"}
_TIMES = {"date", "time", "date-time"}
_FORMATS = _TIMES | {"duration", "email", "hostname", "ipv4", "ipv6", "uuid"}


@dataclass(frozen=True)
class Dialect:
    keywords: set[str]
    formats: set[str]
    #: Whether every object must list its keys, and allow no others.
    closed: bool = False
    #: Whether every key must be required, so that null stands for an absent one.
    all_required: bool = False
    #: Whether the objects of a union must each start with another key.
    distinct_first_keys: bool = False
    recursion: bool = True
    limits: dict[str, int] = field(default_factory=dict)


#: llama.cpp's own converter. It fails on patterns with `\d`, `\s` or `(?:`, and skips the rest.
LLAMA_CPP = Dialect(
    _CORE | _SIZES | _RANGES | {"prefixItems", "minLength", "maxLength"}, _TIMES | {"uuid"}
)
XGRAMMAR = Dialect(LLAMA_CPP.keywords | {"pattern"}, _FORMATS)
OPENAI = Dialect(
    _CORE | _SIZES | _RANGES | {"pattern", "multipleOf"},
    _FORMATS,
    closed=True,
    all_required=True,
    distinct_first_keys=True,
    limits={"properties": 5000, "enum values": 1000, "levels": 10, "characters of names": 120_000},
)
AZURE = replace(
    OPENAI, keywords=_CORE, formats=set(), limits=OPENAI.limits | {"properties": 100, "levels": 5}
)
MISTRAL = Dialect(_CORE | _SIZES | _BOUNDS, set(), closed=True)
ANTHROPIC = Dialect(
    _CORE,
    _FORMATS | {"uri"},
    closed=True,
    recursion=False,
    limits={"optional properties": 24, "unions": 16},
)
GEMINI = Dialect(_CORE | _SIZES | _BOUNDS | {"prefixItems"}, _TIMES)


def cut(schema: Json, dialect: Dialect, backend: str) -> Json:
    schema = without_mixed(schema, schema.get("$defs", {}))
    if not dialect.recursion:
        schema = _without_cycles(schema, backend)
    schema = _cut(schema, dialect, backend)
    if dialect.distinct_first_keys:
        schema = tagged(schema, schema.get("$defs", {}))
    top = without_definitions(schema)
    definitions = reachable(top, schema.get("$defs", {}))
    schema = top | ({"$defs": definitions} if definitions else {})
    for name, count in _counts(schema):
        if count > dialect.limits.get(name, count):
            raise ConstraintError(
                f"The schema has {count:,} {name}, and {backend} takes {dialect.limits[name]:,}."
            )
    return schema


def _cut(schema: Json, dialect: Dialect, backend: str) -> Json:
    if not isinstance(schema, dict):
        return schema
    schema = _plain(schema, dialect)
    kept = {key: value for key, value in schema.items() if key in dialect.keywords}
    kept |= {"format": schema["format"]} if schema.get("format") in dialect.formats else {}
    if "$ref" in kept:
        return {"$ref": kept["$ref"]}
    kept = with_children(kept, lambda child: _cut(child, dialect, backend))
    kinds = kept.get("type", "object" if "properties" in kept else "")
    if "object" in kinds and (dialect.closed or kept.get("properties")):
        kept = _object(kept, dialect)
    is_free = not {"type", "anyOf", "enum"} & kept.keys() or (
        "object" in kinds and not kept.get("properties") and schema.get("additionalProperties", 1)
    )
    if dialect.closed and is_free:
        raise ConstraintError(f"{backend} takes no value of any type, and no object of any keys.")
    return kept


def _plain(schema: dict[str, Json], dialect: Dialect) -> dict[str, Json]:
    """With the keywords that all back ends know in place of those that mean nearly the same."""
    schema = dict(schema)
    if len(schema.get("allOf", ())) == 1 and "properties" not in schema:
        schema = schema.pop("allOf")[0] | schema
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if "prefixItems" in schema:
        if "prefixItems" not in dialect.keywords:
            schema["items"] = {"anyOf": schema["prefixItems"]}
        elif isinstance(schema.get("items"), bool):
            del schema["items"]
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if values := schema.get("enum"):
        kinds = {_TYPES.get(type(value)) for value in values}
        if len(kinds) == 1 and None not in kinds:
            return schema | {"type": kinds.pop()}
        options = list(map(_exactly, values))
        return options[0] if len(options) == 1 else {"anyOf": options}
    return schema


def _exactly(value: Json) -> dict[str, Json]:
    if isinstance(value, dict):
        keys = {key: _exactly(item) for key, item in value.items()}
        return {"type": "object", "properties": keys, "required": list(keys)} | {
            "additionalProperties": False
        }
    if isinstance(value, list):
        items = {"anyOf": list(map(_exactly, value or [None]))}
        return {"type": "array", "items": items, "minItems": len(value), "maxItems": len(value)}
    return {"type": _TYPES.get(type(value), "number"), "enum": [value]}


def _object(schema: dict[str, Json], dialect: Dialect) -> dict[str, Json]:
    keys = {key: each for key, each in schema.get("properties", {}).items() if each is not False}
    required = schema.get("required", [])
    if dialect.all_required:
        keys = {
            key: each if key in required else {"anyOf": [each, {"type": "null"}]}
            for key, each in keys.items()
        }
        required = list(keys)
    others = False if dialect.closed else schema.get("additionalProperties", False)
    shape = {"properties": keys, "required": required, "additionalProperties": others}
    return {"type": "object"} | schema | shape


def _without_cycles(schema: Json, backend: str) -> Json:
    """Leaves out the optional properties by which a definition leads back to itself."""
    definitions = dict(schema.get("$defs", {}))
    for name in definitions:

        def pruned(part: Json, name: str = name) -> Json:
            if isinstance(part, dict) and "properties" in part:
                part = part | {
                    "properties": {
                        key: each
                        for key, each in part["properties"].items()
                        if key in part.get("required", ())
                        or name not in reachable(each, definitions)
                    }
                }
            return with_children(part, pruned)

        definitions[name] = pruned(definitions[name])
    if any(name in reachable(each, definitions) for name, each in definitions.items()):
        raise ConstraintError(f"{backend} takes no schema that must hold itself.")
    return schema | {"$defs": definitions}


def _counts(schema: Json) -> Iterator[tuple[str, int]]:
    every = list(subschemas(schema))
    keys = [(key, each) for each in every for key in each.get("properties", ())]
    values = [value for each in every for value in each.get("enum", ())]
    names = [*(key for key, _ in keys), *map(str, values), *references(schema)]
    yield "properties", len(keys)
    yield "optional properties", sum(key not in each.get("required", ()) for key, each in keys)
    yield "unions", sum("anyOf" in each or isinstance(each.get("type"), list) for each in every)
    yield "enum values", len(values)
    yield "characters of names", sum(map(len, names))
    yield "levels", _levels(schema)


def _levels(schema: Json) -> int:
    children: list[Json] = []
    with_children(schema, children.append)
    is_object = isinstance(schema, dict) and "properties" in schema
    return is_object + max(map(_levels, children), default=0)
