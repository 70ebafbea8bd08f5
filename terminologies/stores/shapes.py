"""Checks that a FHIR resource has the JSON types that our code reads, before it is read."""

from typing import Any

from notecoder.common.json import Json

MAX_DEPTH = 100
# A list holds the shape of its items, and a key that ends in "!" is required.
CODING = {"system": str, "version": str, "code": str, "display": str}
_EXTENSIONS: Json = [{"url!": str}]
_EXTENSIONS[0]["extension"] = _EXTENSIONS
_NAMED = {
    "code!": str,
    "display": str,
    "designation": [{"value!": str, "language": str, "use": CODING}],
    "extension": _EXTENSIONS,
}
_CONCEPTS: Json = [{**_NAMED, "definition": str, "property": [{"code!": str}]}]
_CONCEPTS[0]["concept"] = _CONCEPTS
_CONTAINS: Json = [dict(CODING)]
_CONTAINS[0]["contains"] = _CONTAINS
_FILTER = {"property": str, "op": str, "value": str}
_RULES = [{**CODING, "concept": [_NAMED], "filter": [_FILTER], "valueSet": [str]}]
_TARGET = {"code": str, "display": str, "equivalence": str, "relationship": str, "comment": str}
_CANONICAL = {
    **dict.fromkeys(("id", "url", "version", "name", "status", "language", "copyright"), str),
    "extension": _EXTENSIONS,
}
SHAPES: dict[str, Json] = {
    "CodeSystem": {
        **_CANONICAL,
        "url!": str,
        "content": str,
        "caseSensitive": bool,
        "property": [{"code!": str, "uri": str}],
        "concept": _CONCEPTS,
    },
    "ValueSet": {
        **_CANONICAL,
        "compose": {
            "include": _RULES,
            "exclude": _RULES,
            "inactive": bool,
            "extension": _EXTENSIONS,
        },
        "expansion": {"contains": _CONTAINS, "total": int},
    },
    "ConceptMap": {
        **_CANONICAL,
        "group": [
            {
                "source": str,
                "target": str,
                "element": [{"code": str, "target": [_TARGET]}],
                "unmapped": {"mode!": str, "code": str, "url": str},
            }
        ],
    },
    "StructureDefinition": _CANONICAL,
}
SHAPES["ValueSet"]["contained"] = [SHAPES["ValueSet"]]
_WORDS = {
    str: "a string",
    bool: "true or false",
    int: "a number",
    list: "a list",
    dict: "an object",
}


def shape_fault(resource: Json) -> str | None:
    return fault_in(resource, SHAPES[resource["resourceType"]], resource["resourceType"])


def fault_in(value: Json, shape: Json, path: str) -> str | None:
    pending = [(value, shape, path, 0)]
    while pending:
        value, shape, path, depth = pending.pop()
        kind: Any = shape if isinstance(shape, type) else type(shape)
        if not isinstance(value, kind):
            return f"{path} must be {_WORDS[kind]}"
        if depth > MAX_DEPTH:
            return f"{path[:60]}... nests more than {MAX_DEPTH} deep"
        if kind is list:
            pending += [(item, shape[0], f"{path}[{at}]", depth) for at, item in enumerate(value)]
        for key, inner in shape.items() if kind is dict else ():
            name = key.removesuffix("!")
            if name in value:
                pending.append((value[name], inner, f"{path}.{name}", depth + 1))
            elif name != key:
                return f"{path} has no {name}"
    return None
