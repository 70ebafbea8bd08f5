"""Tells which slice an item is of, by its element's discriminators."""

from collections.abc import Callable, Sequence

from notecoder.common.json import Json
from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.structures import Definitions, Typed, least_of
from notecoder.profiles.grammar.discriminators import (
    RESOLVE,
    Step,
    elements_at,
    holds_pattern,
    options_of,
    pattern_at,
    steps_of,
)
from notecoder.profiles.validation.place import Place
from notecoder.profiles.validation.values import is_in
from notecoder.terminologies.value_sets.members import any_known

#: Whether a value has no error as one of an element's types.
Fits = Callable[[Json, Typed, Place], bool]


class Slicer:
    def __init__(self, definitions: Definitions, fits: Fits) -> None:
        self._definitions = definitions
        self._fits = fits

    def is_of(self, item: Json, part: Element, slicing: Json, place: Place) -> bool | None:
        """None if that turns on a value set, a profile or a target that is not at hand."""
        discriminators = slicing.get("discriminator") or [{"type": "profile", "path": "$this"}]
        answer: bool | None = None
        # The type is cheap to tell, and a profile costs a validation.
        for each in sorted(discriminators, key=lambda each: each["type"] == "profile"):
            if (steps := steps_of(each["path"])) is None:
                return None
            found = self._answer(item, part, each["type"], steps, place)
            if found is False:
                return False
            answer = answer or found
        return answer

    def _answer(
        self, item: Json, part: Element, kind: str, steps: Sequence[Step], place: Place
    ) -> bool | None:
        names = [step.name for step in steps]
        if RESOLVE in names:
            at = names.index(RESOLVE)
            return self._of_targets(item, part, kind, steps[:at], steps[at + 1 :], place)
        by_value = kind in ("value", "pattern")
        if by_value and (pattern := pattern_at(self._definitions, part, steps)) is not None:
            return holds_pattern(item, pattern)
        values, elements = values_at(item, steps), elements_at(self._definitions, part, steps)
        if kind == "exists":
            return any_known(
                [bool(values) == (least_of(e) > 0) for e in elements if least_of(e) or e.most == 0]
                or [None]
            )
        options = [typed for each in elements for typed in options_of(self._definitions, each)]
        answers = [
            self._of_value(key, value, typed, kind, place)
            for key, value in values
            for typed in options
        ]
        is_told = not by_value or any(t.element.bound_to("required") for t in options)
        return any_known(answers) if options and is_told else None

    def _of_value(
        self, key: str, value: Json, typed: Typed, kind: str, place: Place
    ) -> bool | None:
        if kind in ("value", "pattern"):
            url = typed.element.bound_to("required")
            return is_in(self._definitions.value_sets, url, value) if url else False
        if typed.is_resource:
            is_typed = isinstance(value, dict) and typed.type in (
                value.get("resourceType"),
                "Resource",
            )
        else:
            is_typed = not (key and typed.element.is_choice) or key == typed.element.key_for(
                typed.type
            )
        if kind == "type" or not is_typed:
            return is_typed
        return None if typed.lacking else self._fits(value, typed, place)

    def _of_targets(
        self,
        item: Json,
        part: Element,
        kind: str,
        before: Sequence[Step],
        after: Sequence[Step],
        place: Place,
    ) -> bool | None:
        urls = [
            url
            for element in elements_at(self._definitions, part, before)
            for typed in options_of(self._definitions, element)
            for url in typed.targets
        ]
        answers: list[bool | None] = []
        for _, reference in values_at(item, before):
            target = place.resolve(reference)
            for url, profile in zip(urls, map(self._definitions.find, urls), strict=True):
                if target is None or profile is None:
                    answers.append(None)
                    continue
                kinds = [{"code": profile.type, "profile": [url]}]
                holder = Element({"id": "resource", "type": kinds})
                is_typed = self._answer(target.resource, holder, "type", (), target)
                answers.append(
                    is_typed and self._answer(target.resource, holder, kind, after, target)
                )
        return any_known(answers)


def values_at(item: Json, steps: Sequence[Step]) -> list[tuple[str, Json]]:
    """Each with its key, which gives the type of a choice."""
    found: list[tuple[str, Json]] = [("", item)]
    for step in steps:
        found = [
            (key, each)
            for _, parent in found
            if isinstance(parent, dict)
            for key, value in parent.items()
            if _is_key_of(key, step, parent)
            for each in (value if isinstance(value, list) else [value])
            if step.url is None or (isinstance(each, dict) and each.get("url") == step.url)
        ]
    return found


def _is_key_of(key: str, step: Step, parent: Json) -> bool:
    if step.name in parent or not key.startswith(step.name):
        return key == step.name
    named = key.removeprefix(step.name)
    return named.lower() == step.type.lower() if step.type else named[0].isupper()
