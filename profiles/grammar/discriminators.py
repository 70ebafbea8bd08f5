"""What tells a slice's items from the others, read from the slice's own definition."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from notecoder.common.json import Json
from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.structures import Definitions, Typed
from notecoder.profiles.grammar.accept import same

RESOLVE = "resolve()"
_STEP = re.compile(
    r"\.?(?:\$this|(?P<resolve>resolve\(\))|extension\(['\"](?P<url>[^'\"]+)['\"]\)"
    r"|(?:ofType|as)\((?P<type>\w+)\)|(?P<name>\w+)(?![\w(])| as (?P<cast>\w+))"
)


class Step(NamedTuple):
    name: str
    #: Of an extension.
    url: str | None = None
    #: Of a choice.
    type: str | None = None


def steps_of(path: str) -> list[Step] | None:
    """None for a path that is not of the simple kind that FHIR allows here."""
    steps: list[Step] = []
    place = 0
    while found := _STEP.match(path, place):
        place = found.end()
        if cast := found["type"] or found["cast"]:
            steps[-1:] = [each._replace(type=cast) for each in steps[-1:]]
        elif name := found["name"] or found["resolve"] or (found["url"] and "extension"):
            steps.append(Step(name, found["url"]))
    return steps if place == len(path) else None


def options_of(definitions: Definitions, element: Element) -> list[Typed]:
    return [typed for options in definitions.keys(element).values() for typed in options]


def child_named(element: Element, name: str) -> Element | None:
    return element.children.get(name) or element.children.get(f"{name}[x]")


def holds_pattern(value: Json, pattern: Json) -> bool:
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(
            holds_pattern(value.get(key), wanted) for key, wanted in pattern.items()
        )
    if isinstance(pattern, list):
        return isinstance(value, list) and all(
            any(holds_pattern(item, wanted) for item in value) for wanted in pattern
        )
    return same(value, pattern)


def pattern_at(definitions: Definitions, element: Element, steps: Sequence[Step]) -> Json:
    """What the element's fixed values and patterns demand along this path, as one pattern."""
    for typed in options_of(definitions, element):
        fields = typed.element.fields
        if (own := _part_of(fields.get("fixed", fields.get("pattern")), steps)) is not None:
            return own
        if steps and (child := child_named(typed.element, steps[0].name)):
            wanted = _wanted_of(definitions, child, steps)
            if wanted is not None:
                return wanted
    return None


def _wanted_of(definitions: Definitions, child: Element, steps: Sequence[Step]) -> Json:
    step, rest = steps[0], steps[1:]
    holders = list(_holders(definitions, child, step))
    if not step.url:
        holders += [each for each in child.slices.values() if each.least and not child.is_choice]
    found = []
    for holder in holders:
        if child.is_choice:
            for key, (typed, *_) in definitions.keys(holder).items():
                if (wanted := pattern_at(definitions, typed.element, rest)) is not None:
                    return {key: wanted}
        elif (wanted := pattern_at(definitions, holder, rest)) is not None:
            found.append(wanted | {"url": step.url} if step.url else wanted)
    return {child.name: found if child.repeats else found[0]} if found else None


def _holders(definitions: Definitions, child: Element, step: Step) -> Iterator[Element]:
    if step.url is None:
        yield child
        return
    for each in child.slices.values():
        if pattern_at(definitions, each, [Step("url")]) == {"url": step.url}:
            yield each


def _part_of(pattern: Json, steps: Sequence[Step]) -> Json:
    if not steps or pattern is None:
        return pattern
    if isinstance(pattern, list):
        return [part for item in pattern if (part := _part_of(item, steps)) is not None] or None
    part = _part_of(pattern.get(steps[0].name), steps[1:]) if isinstance(pattern, dict) else None
    return None if part is None else {steps[0].name: part}


def elements_at(definitions: Definitions, element: Element, steps: Sequence[Step]) -> list[Element]:
    elements = [element]
    for step in steps:
        options = [typed for each in elements for typed in options_of(definitions, each)]
        children = filter(None, (child_named(typed.element, step.name) for typed in options))
        elements = [held for child in children for held in _holders(definitions, child, step)]
    return elements
