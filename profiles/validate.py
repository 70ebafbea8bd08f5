"""Checks a resource against its R4 definition: its grammar, then its invariants."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache

import fhirpathpy
from fhirpathpy.models import models

from notecoder.profiles.compiler import compile_resource
from notecoder.profiles.definitions import structure
from notecoder.profiles.grammar import Array, Choice, Fixed, Grammar, Json, Node, Object, Pattern


def resource_faults(resource: Json) -> list[str]:
    """What is wrong, as paths and causes. They never quote a value."""
    resource_type = resource["resourceType"]
    grammar = compile_resource(resource_type)
    if faults := list(_faults(grammar, resource, grammar.start, resource_type)):
        return faults
    return [
        f"{resource_type}: {rule}"
        for rule, holds in _invariants(resource_type)
        if holds(resource, {"resource": resource}) == [False]
    ]


def structure_faults(grammar: Grammar, value: Json, node: Node) -> list[str]:
    return list(_faults(grammar, value, node, "$"))


def _faults(grammar: Grammar, value: Json, node: Node, path: str) -> Iterator[str]:
    node = grammar.resolve(node)
    match node:
        case Object() if isinstance(value, dict) and value:
            yield from _object_faults(grammar, value, node, path)
        case Array() if isinstance(value, list):
            if not node.min_items <= len(value) <= (node.max_items or len(value)):
                yield f"{path}: wrong number of items"
            for number, item in enumerate(value):
                yield from _faults(grammar, item, node.item, f"{path}[{number}]")
        case Choice():
            if all(any(_faults(grammar, value, option, path)) for option in node.options):
                yield f"{path}: not one of the allowed values"
        case Fixed() if type(value) is type(node.value) and value == node.value:
            pass
        case Pattern() if _matches(node, value):
            pass
        case _:
            yield f"{path}: wrong type or format"


def _matches(pattern: Pattern, value: Json) -> bool:
    kinds = (str,) if pattern.kind == "string" else (int, Decimal)
    return type(value) in kinds and re.fullmatch(pattern.regex, str(value), re.ASCII) is not None


def _object_faults(grammar: Grammar, value: Json, node: Object, path: str) -> Iterator[str]:
    unknown = set(value)
    for member in node.members:
        present = [key for key in value if key in member.keys]
        if member.required and not present:
            yield f"{path}.{member.name}: required"
        if len({key.lstrip("_") for key in present}) > 1:
            yield f"{path}.{member.name}: more than one of its types"
        for key in present:
            unknown.remove(key)
            yield from _faults(grammar, value[key], member.keys[key], f"{path}.{key}")
    yield from (f"{path}.{key}: unknown element" for key in sorted(unknown))


@cache
def _invariants(resource_type: str) -> list[tuple[str, Callable[..., list[Json]]]]:
    """The rules that the resource type itself adds at its root."""
    root = structure(resource_type)["snapshot"]["element"][0]
    return [
        (f"{rule['key']}: {rule['human']}", fhirpathpy.compile(rule["expression"], models["r4"]))
        for rule in root.get("constraint", [])
        if rule["severity"] == "error" and not rule["key"].startswith("dom-")
    ]
