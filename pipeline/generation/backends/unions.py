"""Rewrites the unions that providers refuse. The answer is still checked against the original."""

import re
from collections.abc import Iterator, Mapping

from notecoder.common.json import Json
from notecoder.generation.constraints.schemas import DEFS, with_children

_TAG = "x_option_"
_TAGGED = re.compile(rf"{_TAG}\d+")


def without_mixed(schema: Json, definitions: Mapping[str, Json]) -> Json:
    """With no union beside `properties`. Keys that only its options have become optional."""
    schema = with_children(schema, lambda child: without_mixed(child, definitions))
    if not isinstance(schema, dict) or not (options := schema.get("anyOf") or schema.get("oneOf")):
        return schema
    if not schema.get("properties"):
        is_object = schema.get("type") == "object" or "properties" in schema
        dropped = ("type", "properties", "required", "additionalProperties") if is_object else ()
        return {key: value for key, value in schema.items() if key not in dropped}
    added: dict[str, list[Json]] = {}
    for option in _objects({"anyOf": options}, definitions):
        for key, each in option["properties"].items():
            if key not in schema["properties"] and each not in added.setdefault(key, []):
                added[key].append(each)
    keys = {key: each[0] if len(each) == 1 else {"anyOf": each} for key, each in added.items()}
    rest = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
    return rest | {"properties": schema["properties"] | keys}


def tagged(schema: Json, definitions: Mapping[str, Json]) -> Json:
    """Where a union's objects share their first key, each goes under a key of its own.

    One merged object would let the model mix their keys.
    """
    changed = with_children(schema, lambda child: tagged(child, definitions))
    if not isinstance(schema, dict) or "anyOf" not in schema:
        return changed
    starts = [
        [next(iter(each["properties"])) for each in _objects(option, definitions)]
        for option in schema["anyOf"]
    ]
    every = [key for keys in starts for key in keys]
    if len(set(every)) == len(every) or sum(map(bool, starts)) < 2:
        return changed
    options = [
        _under(f"{_TAG}{at + 1}", option) if starts[at] else option
        for at, option in enumerate(changed["anyOf"])
    ]
    return changed | {"anyOf": options}


def untagged(written: dict[str, Json]) -> Json:
    """A JSON parser's `object_hook`, which undoes `tagged`."""
    keys = list(written)
    return written[keys[0]] if len(keys) == 1 and _TAGGED.fullmatch(keys[0]) else written


def _under(key: str, schema: Json) -> Json:
    shape = {"properties": {key: schema}, "required": [key], "additionalProperties": False}
    return {"type": "object"} | shape


def _objects(schema: Json, definitions: Mapping[str, Json]) -> Iterator[dict[str, Json]]:
    """The objects with keys that a schema stands for, through references and unions."""
    if not isinstance(schema, dict):
        return
    if "$ref" in schema:
        yield from _objects(definitions[schema["$ref"].removeprefix(DEFS)], definitions)
    elif schema.get("properties"):
        yield schema
    else:
        for option in schema.get("anyOf") or schema.get("oneOf") or ():
            yield from _objects(option, definitions)
