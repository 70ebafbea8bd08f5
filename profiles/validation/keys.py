"""Reads an element's values from the keys of a JSON object."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from notecoder.common.json import Json
from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.structures import Typed
from notecoder.profiles.validation.place import Issue, Place
from notecoder.terminologies.validation.findings import Verdict


class Item(NamedTuple):
    key: str
    value: Json
    #: What `_key` holds for a primitive.
    extras: Json
    place: Place


def items_of(
    parent: Json, key: str, element: Element, place: Place, into: dict[Element, list[Item]]
) -> Iterator[Issue]:
    """Adds a key's values to `into`, and tells what is wrong with their JSON."""
    here, given = (
        place.below(f".{key}"),
        [parent[each] for each in (key, f"_{key}") if each in parent],
    )
    values, extras = parent.get(key), parent.get(f"_{key}")
    items = into.setdefault(element, [])
    if any(isinstance(each, list) != element.repeats or each in (None, []) for each in given):
        shape = "an array, and not empty" if element.repeats else "one value, not an array or null"
        yield here.issue(Verdict.STRUCTURE, f"It must be {shape}.")
        values, extras = (
            each if isinstance(each, list) else [each] * (each is not None)
            for each in (values, extras)
        )
    elif not element.repeats:
        items.append(Item(key, values, extras, here))
        return
    for at, (value, own) in enumerate(zip_longest(values or (), extras or ())):
        items.append(Item(key, value, own, here.below(f"[{at}]")))


def unknown_key(key: str, typed: Typed, place: Place) -> Issue:
    choices = (each for each in typed.element.children.values() if each.is_choice)
    choice = next((each for each in choices if key.lstrip("_").startswith(each.stem)), None)
    message = f"{choice.id} allows no such type." if choice else "There is no such element."
    return place.below(f".{key}").issue(Verdict.STRUCTURE, message)
