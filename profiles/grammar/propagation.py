"""Restates an element's pattern, binding and targets as limits on its children.

For that, elements get these fields beside FHIR's own:

- `among`: the only values that a primitive may have;
- `of_system`: the one system that a code can be of;
- `refers_to`: the types that a reference's text may name;
- `holding`: for an array, the fields of each item that it must hold;
- `other_than`: paths below it, each with a value that must not stand there;
- `other_than_types`: the types that a resource must not have;
- `resource_other_than`: the same, said by the element that holds the resource;
- `inherits_binding`: that a Coding has its binding from its CodeableConcept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from notecoder.common.json import Json
from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.structures import Definitions, Typed

#: An element with one of these is not simply an instance of its type.
PROPAGATED = frozenset(("pattern", "other_than", "resource_other_than"))
#: A child's name, and its new fields.
_Change = tuple[str, dict[str, Json]]


def propagated(
    definitions: Definitions,
    typed: Typed,
    target_types: tuple[str, ...],
    codes: tuple[str, Sequence[str]] | None,
) -> dict[str, Element]:
    """`codes` are a system and those of its codes that a Coding or a Quantity must have."""
    children = dict(typed.element.children)
    changes = [*_of_pattern(definitions, typed.element), *_of_binding(typed)]
    if codes:
        changes += [
            ("system", {"min": 1, "among": codes[:1]}),
            ("code", {"min": 1, "among": codes[1], "of_system": codes[0]}),
        ]
    elif system := _only_system(typed.element):
        changes.append(("code", {"of_system": system}))
    if target_types:
        changes += [("reference", {"refers_to": target_types}), ("type", {"among": target_types})]
    if types := typed.element.fields.get("resource_other_than"):
        changes.append(("resource", {"other_than_types": types}))
    for name, fields in changes:
        children[name] = children[name].changed(**fields)
    for (key, *path), value in typed.element.fields.get("other_than", ()):
        for name in (name for name, child in children.items() if key in definitions.keys(child)):
            children[name] = other_than(children[name], [(tuple(path), value)])
    return children


def _only_system(element: Element) -> str | None:
    if not {"system", "code"} <= element.children.keys():
        return None
    own = element.children["system"].fields
    system: str | None = (
        own.get("fixed") or own.get("pattern") or element.fields.get("pattern", {}).get("system")
    )
    return system


def _of_pattern(definitions: Definitions, element: Element) -> Iterator[_Change]:
    for key, wanted in element.fields.get("pattern", {}).items():
        for name, child in element.children.items():
            if options := definitions.keys(child).get(key):
                items = [{"pattern": each} for each in wanted] if child.repeats else []
                demand = _holding(child, *items) if items else {"pattern": wanted}
                yield name, {"min": max(1, child.least), "type": options[0].element.types, **demand}


def _of_binding(typed: Typed) -> Iterator[_Change]:
    fields = typed.element.fields
    if typed.type != "CodeableConcept" or "binding" not in fields:
        return
    coding, bound = (
        typed.element.children["coding"],
        {"binding": fields["binding"], "inherits_binding": True},
    )
    if not typed.element.bound_to("required"):
        yield "coding", {} if "binding" in coding.fields else bound
    elif "pattern" not in fields:
        yield "coding", {"min": max(1, coding.least), **_holding(coding, bound)}


def _holding(array: Element, *items: Json) -> dict[str, Json]:
    return {"holding": [*array.fields.get("holding", ()), *items]}


def other_than(element: Element, marks: Sequence[tuple[tuple[str, ...], Json]]) -> Element:
    changed = element.changed(other_than=[*element.fields.get("other_than", ()), *marks])
    return replace(
        changed, slices={name: other_than(each, marks) for name, each in element.slices.items()}
    )
