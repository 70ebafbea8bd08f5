"""What a profile demands that its grammar cannot state."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.structures import Definitions, Typed
from notecoder.profiles.definitions.value_sets import ValueSets

_LIMITS = {"maxLength": "length", "minValue": "least value", "maxValue": "greatest value"}


class Gap(NamedTuple):
    #: None for an invariant.
    path: str | None
    what: str
    #: Whether validation enforces it.
    checked_later: bool = True


def gaps_of(definitions: Definitions, typed: Typed) -> Iterator[Gap]:
    element, fields = typed.element, typed.element.fields
    rules = fields.get("constraint", ())
    yield from (Gap(None, rule["key"]) for rule in rules if rule.get("severity") == "error")
    yield from (Gap(element.id, f"its {name}") for key, name in _LIMITS.items() if key in fields)
    others = {"its regex": element.regex, "where its target is": element.aggregations}
    yield from (Gap(element.id, what) for what, given in others.items() if given)
    if url := element.widest_value_set:
        yield Gap(
            element.id, f"its widest value set, {url}", bool(definitions.value_sets.codings(url))
        )
    if typed.lacking:
        yield Gap(element.id, f"the profile {typed.lacking} is not loaded", False)
    for url in typed.targets if typed.type == "Reference" else ():
        if (target := definitions.find(url)) is None:
            yield Gap(element.id, f"the target profile {url} is not loaded", False)
        elif target.is_profile:
            yield Gap(element.id, "the profile of its target")
    if not fields.get("inherits_binding"):
        yield from _of_binding(definitions.value_sets, element)


def _of_binding(value_sets: ValueSets, element: Element) -> Iterator[Gap]:
    if (url := element.bound_to("required", "extensible")) and not value_sets.is_loaded(url):
        yield Gap(element.id, f"the value set {url} is not loaded", False)
    elif (url := element.bound_to("required")) and not value_sets.codings(url):
        whole = (parts := value_sets.members(url)) and not any(part.open for part in parts)
        what = "is too large to list" if whole else "has codes that no loaded release lists"
        yield Gap(element.id, f"the value set {url} {what}", bool(whole))


def described(gaps: Sequence[Gap]) -> Iterator[str]:
    yield "Left to validation: codes outside required bindings, and extensions that no slice names."
    if keys := sorted({gap.what for gap in gaps if not gap.path}):
        yield f"Left to validation: the invariants {', '.join(keys)}."
    for gap in sorted((gap for gap in gaps if gap.path), key=lambda gap: not gap.checked_later):
        how = "Left to validation" if gap.checked_later else "Not enforced"
        yield f"{how}: {gap.path}: {gap.what}."
