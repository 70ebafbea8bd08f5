"""Compiles a repeating element, with its slices, into an array."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from notecoder.common.json import Json
from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.structures import Definitions, least_of
from notecoder.profiles.grammar.discriminators import (
    RESOLVE,
    elements_at,
    options_of,
    pattern_at,
    steps_of,
)
from notecoder.profiles.grammar.gaps import Gap
from notecoder.profiles.grammar.nodes import Array, Mixed, Node
from notecoder.profiles.grammar.propagation import other_than

#: A grammar counts each slice's items. Past this many states, slices come in the profile's order.
MOST_STATES = 1024
#: Of the parts of a pattern, these tell most.
_DISCRIMINATORS = ("url", "code", "value")
_OF_ALL_ITEMS = ("binding", "fixed", "pattern", "type")
_Mark = tuple[tuple[str, ...], Json]


def array_of(
    definitions: Definitions,
    element: Element,
    item: Callable[[Element], Node],
    gaps: list[Gap],
) -> Node:
    least, slices = max(1, least_of(element)), list(_leaves(element))
    holding = element.fields.get("holding", ())
    if not (slices or holding):
        return Array(item(element), least, element.most)
    if holding and any(each.least for each in slices):
        # One item may serve a slice and the pattern or binding too, so they can't be counted apart.
        gaps.append(Gap(element.id, "the pattern or binding that it has beside its slices"))
        holding = ()
    rest = _rest(definitions, element, slices)
    rules = element.slicing.get("rules")
    is_open = not slices or rules != "closed"
    if rest is None and is_open:
        gaps.append(Gap(element.id, "which slice each item is of"))
    parts = [
        Array(
            item(_as_item(definitions, element, each)),
            each.least,
            each.most if rest or not is_open else None,
        )
        for each in slices
        if each.most != 0
    ]
    parts += [Array(item(element.changed(**fields))) for fields in holding]
    parts += [Array(item(rest or element), 0)] if is_open else []
    ordered = bool(element.slicing.get("ordered")) or rules == "openAtEnd"
    states = math.prod(1 + (part.max_items or part.min_items) for part in parts)
    return Mixed(tuple(parts), least, element.most, ordered or states > MOST_STATES)


def _leaves(element: Element) -> Iterator[Element]:
    """Reslices, each before what is left of the slice that they cut."""
    for each in element.slices.values():
        inner = list(_leaves(each))
        yield from inner
        if not inner or each.slicing.get("rules") != "closed":
            taken = sum(part.least for part in inner)
            most = "*" if each.most is None else str(each.most - taken)
            yield each.changed(min=max(0, each.least - taken), max=most) if inner else each


def _as_item(definitions: Definitions, sliced: Element, part: Element) -> Element:
    """An item of a slice obeys what is said of all items, and has what the slices are told by."""
    item = _both(definitions, sliced, part)
    for discriminator in sliced.slicing.get("discriminator", ()):
        steps = steps_of(discriminator["path"]) or ()
        if discriminator["type"] != "exists" and RESOLVE not in [step.name for step in steps]:
            item = _requiring(item, [step.name for step in steps])
    return item


def _both(definitions: Definitions, general: Element, own: Element) -> Element:
    shared = {key: general.fields[key] for key in _OF_ALL_ITEMS if key in general.fields}
    joined = replace(own, fields=shared | own.fields)
    options = options_of(definitions, joined)
    if not general.children or len(options) != 1:
        return joined
    children = dict(options[0].element.children)
    for name in children.keys() & general.children.keys():
        child, other = children[name], general.children[name]
        is_constrained = name in own.children or child.slices or "fixed" in child.fields
        children[name] = (
            _both(definitions, other, child).within(other)
            if is_constrained
            else other.within(child)
        )
    return replace(joined, children=children)


def _requiring(element: Element, names: list[str]) -> Element:
    if not names or (child := element.children.get(names[0])) is None or child.most == 0:
        return element
    required = _requiring(child, names[1:]).changed(min=max(1, child.least))
    return replace(element, children=element.children | {names[0]: required})


def _rest(definitions: Definitions, element: Element, slices: list[Element]) -> Element | None:
    """The element as its items outside the slices are. None if a grammar cannot tell them apart."""
    rest = element
    for each in slices:
        if marks := _marks(definitions, element, each):
            rest = other_than(rest, marks)
        elif types := _resource_types(definitions, element, each):
            # A resource that fits no slice's profile is welcome, but for one too many of a kind.
            barred = rest.fields.get("resource_other_than", frozenset())
            barred |= types if each.most is not None else frozenset()
            rest = rest.changed(resource_other_than=barred)
        else:
            return None
    return rest


def _marks(definitions: Definitions, element: Element, part: Element) -> list[_Mark]:
    """Places in an item, each with a value. An item with none of them is not of this slice."""
    marks: list[_Mark] = []
    for discriminator in element.slicing.get("discriminator", ()):
        steps = steps_of(discriminator["path"])
        if steps is None or discriminator["type"] not in ("value", "pattern"):
            continue
        if (pattern := pattern_at(definitions, part, steps)) is not None:
            marks += _leaves_of(pattern, ())
        elif not any(step.name == RESOLVE for step in steps):
            path = tuple(step.name for step in steps)
            for found in elements_at(definitions, part, steps):
                if codes := _bound_codes(definitions, found, path):
                    return codes
    texts = [mark for mark in marks if isinstance(mark[1], str | bool)]
    return sorted(
        texts,
        key=lambda mark: (
            not isinstance(mark[1], bool)
            and mark[0][-1:] not in [(name,) for name in _DISCRIMINATORS]
        ),
    )[:1]


def _bound_codes(definitions: Definitions, element: Element, path: tuple[str, ...]) -> list[_Mark]:
    url = element.bound_to("required")
    below = {"CodeableConcept": ("coding", "code"), "Coding": ("code",)}
    return [
        ((*path, *below.get(typed.type, ())), coding["code"])
        for typed in options_of(definitions, element)
        for coding in (url and definitions.value_sets.codings(url)) or ()
    ]


def _leaves_of(pattern: Json, path: tuple[str, ...]) -> Iterator[_Mark]:
    if isinstance(pattern, dict):
        for key, item in pattern.items():
            yield from _leaves_of(item, (*path, key))
    elif isinstance(pattern, list):
        for item in pattern:
            yield from _leaves_of(item, path)
    else:
        yield path, pattern


def _resource_types(definitions: Definitions, element: Element, part: Element) -> frozenset[str]:
    by_resource = any(d["path"] == "resource" for d in element.slicing.get("discriminator", ()))
    held = part.children.get("resource") if by_resource else None
    return frozenset(typed.type for typed in options_of(definitions, held)) if held else frozenset()
