"""Walks a resource beside its profile: structure, slices, values, invariants and references."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from notecoder.common.json import Json
from notecoder.profiles.definitions import r4
from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.structures import (
    ABSTRACT_RESOURCES,
    Definitions,
    Structure,
    Typed,
    base_definitions,
    least_of,
)
from notecoder.profiles.validation.bundles import bundle_issues
from notecoder.profiles.validation.extensions import as_defined
from notecoder.profiles.validation.invariants import Invariants
from notecoder.profiles.validation.keys import Item, items_of, unknown_key
from notecoder.profiles.validation.place import Issue, Place
from notecoder.profiles.validation.references import reference_issues
from notecoder.profiles.validation.slicing import Slicer
from notecoder.profiles.validation.values import (
    binding_issues,
    format_fault,
    regex_issues,
    value_issues,
)
from notecoder.terminologies.validation.findings import INFORMATION, WARNING, Verdict


class Validator:
    def __init__(
        self, definitions: Definitions, cache_folder: Path | None = None, *, invariants: bool = True
    ) -> None:
        self.definitions = definitions
        evaluator = Invariants(definitions.value_sets, self._conforms_to, cache_folder)
        self._invariants = evaluator.issues if invariants else lambda *_: iter(())
        self._slicer = Slicer(
            definitions, lambda *at: not _errors(self._value(at[0], None, *at[1:]))
        )
        self._layout = cache(self._keys_of_children)
        self._checked: dict[tuple[int, Structure], tuple[Json, list[Issue]]] = {}

    def forget(self) -> None:
        """Results are kept by the identity of resources, so call this between documents."""
        self._checked.clear()

    def issues(self, place: Place) -> list[Issue]:
        """Against the profiles that the resource claims, or else its type."""
        resource = place.resource
        if resource.get("resourceType") not in r4.resource_types():
            return [place.issue(Verdict.STRUCTURE, "It needs a resourceType of FHIR R4.")]
        found, profiles = [], []
        for at, url in enumerate(claims_of(resource)):
            if profile := self.definitions.find(url):
                profiles.append(profile)
                if url not in (profile.url, profile.canonical):
                    message = f"Checked against {profile.canonical}, not the version claimed."
                    found.append(place.issue(Verdict.WRONG_VERSION, message, INFORMATION))
            else:
                message = f"The profile {url} is not loaded."
                found.append(
                    place.below(f".meta.profile[{at}]").issue(
                        Verdict.NO_DEFINITION, message, WARNING
                    )
                )
        for profile in profiles or [self.definitions.of_type(resource["resourceType"])]:
            found += self.against(place, profile)
        return list(dict.fromkeys(found))

    def against(self, place: Place, profile: Structure) -> list[Issue]:
        resource, key = place.resource, (id(place.resource), profile)
        if profile.type in ABSTRACT_RESOURCES:
            return []
        if profile.type != resource.get("resourceType"):
            return [
                place.issue(Verdict.STRUCTURE, f"{profile.url} is for the type {profile.type}.")
            ]
        if key not in self._checked:
            # Resources may refer to each other. While one is being checked, it counts as sound.
            self._checked[key] = resource, []
            found = self._resource(place, Typed(profile.root, profile.type))
            self._checked[key] = resource, list(dict.fromkeys(found))
        return self._checked[key][1]

    def _conforms_to(self, place: Place, url: str) -> bool | None:
        profile = self.definitions.find(url)
        return not _errors(self.against(place, profile)) if profile else None

    def _resource(self, place: Place, typed: Typed) -> Iterator[Issue]:
        if typed.type == "Bundle":
            place = place.with_entries()
            yield from bundle_issues(place)
        own = {key: value for key, value in place.resource.items() if key != "resourceType"}
        yield from self._with_invariants(
            place.resource, typed, place, self._object(own, typed, place)
        )

    def _with_invariants(
        self, value: Json, typed: Typed, place: Place, below: Iterable[Issue]
    ) -> list[Issue]:
        found = list(below)
        # An invariant means nothing on JSON of the wrong shape.
        if all(issue.finding.verdict is not Verdict.STRUCTURE for issue in found):
            found += self._invariants(value, typed, place)
        return found

    def _keys_of_children(self, element: Element) -> tuple[dict[str, Element], list[Element]]:
        """The child that each key is of, and the children that are required."""
        children = element.children.values()
        keys = {
            prefix + key: child
            for child in children
            for key, (typed, *_) in self.definitions.keys(child).items()
            for prefix in (("", "_") if typed.is_primitive and not typed.is_attribute else ("",))
        }
        return keys, [each for each in children if least_of(each)]

    def _object(self, value: Json, typed: Typed, place: Place) -> Iterator[Issue]:
        child_of, required = self._layout(typed.element)
        items: dict[Element, list[Item]] = {}
        for key in value:
            if key not in child_of or (typed.is_primitive and key == "value"):
                yield unknown_key(key, typed, place)
            elif not (key.startswith("_") and key[1:] in value):
                yield from items_of(value, key.removeprefix("_"), child_of[key], place, items)
        for child in dict.fromkeys([*items, *required]):
            if not (typed.is_primitive and child.name == "value"):
                yield from self._element(items.get(child, []), child, place)
        if typed.type == "Extension" and "fixed" in typed.element.children["url"].fields:
            yield from self._undefined_parts(items, typed.element)

    def _element(self, items: list[Item], element: Element, parent: Place) -> Iterator[Issue]:
        least = least_of(element) if element.is_choice else element.least
        yield from _count_issues(len(items), least, element, parent, Verdict.CARDINALITY)
        for item in items:
            yield from self._item(item, element)
        if element.slices and not element.is_choice:
            yield from self._slices(items, element, parent)

    def _slices(self, items: list[Item], element: Element, parent: Place) -> Iterator[Issue]:
        slicing, parts = element.slicing, list(element.slices.values())
        members: dict[Element, list[Item]] = {part: [] for part in parts}
        undecided, last = set[Element](), 0
        for item in items:
            answers = [self._slicer.is_of(item.value, part, slicing, item.place) for part in parts]
            at = answers.index(True) if True in answers else len(parts)
            if at < len(parts):
                members[parts[at]].append(item)
                yield from self._item(item, parts[at])
            elif None in answers:
                undecided.update(
                    p for p, answer in zip(parts, answers, strict=True) if answer is None
                )
                message = f"Not checked: which slice of {element.id} it is of cannot be told."
                yield item.place.issue(Verdict.NOT_CHECKED, message, INFORMATION)
                continue
            elif slicing.get("rules") == "closed":
                yield item.place.issue(
                    Verdict.SLICE, f"It is of no slice of {element.id}, and must be."
                )
            is_rest = len(parts) in (at, last)
            if at < last and (
                slicing.get("rules") == "openAtEnd" if is_rest else slicing.get("ordered")
            ):
                yield item.place.issue(
                    Verdict.SLICE, f"The slices of {element.id} must be in order."
                )
            last = at if at < len(parts) or slicing.get("rules") == "openAtEnd" else last
        for part, own in members.items():
            least = 0 if part in undecided else part.least
            if least <= len(own) < part.least:
                message = f"Not checked: whether there is an item of {part.id} cannot be told."
                yield parent.issue(Verdict.UNTESTED, message, WARNING)
            yield from _count_issues(len(own), least, part, parent, Verdict.SLICE)
            if part.slices:
                yield from self._slices(
                    own,
                    part.changed(slicing=part.fields.get("slicing") or slicing | {"rules": "open"}),
                    parent,
                )

    def _item(self, item: Item, element: Element) -> list[Issue]:
        options = self.definitions.keys(element).get(item.key, ())
        results = (
            list(self._value(item.value, item.extras, typed, item.place)) for typed in options
        )
        return closest(results)

    def _value(self, value: Json, extras: Json, typed: Typed, place: Place) -> Iterator[Issue]:
        if typed.is_primitive:
            yield from self._primitive(value, extras, typed, place)
        elif not (isinstance(value, dict) and value):
            yield place.issue(
                Verdict.STRUCTURE, f"A {typed.type} must be an object, and not empty."
            )
        elif typed.is_resource:
            yield from self._held_resource(place.holding(value), typed)
        else:
            if typed.type == "Extension":
                typed, issues = as_defined(self.definitions, value, typed, place)
                yield from issues
            yield from self._with_invariants(value, typed, place, self._object(value, typed, place))
            yield from value_issues(value, typed, place)
            yield from binding_issues(self.definitions.value_sets, value, typed, place)
            if typed.type == "Reference":
                yield from reference_issues(
                    self.definitions, self._conforms_to, value, typed, place
                )
        if typed.lacking and typed.type != "Extension":
            yield place.issue(
                Verdict.NO_DEFINITION, f"The profile {typed.lacking} is not loaded.", WARNING
            )

    def _primitive(self, value: Json, extras: Json, typed: Typed, place: Place) -> Iterator[Issue]:
        if value is not None and (fault := format_fault(value, typed.type)):
            yield place.issue(Verdict.STRUCTURE, fault)
            return
        if (extras is not None or value is None) and not (isinstance(extras, dict) and extras):
            yield place.issue(Verdict.STRUCTURE, "It needs a value, or an object of extensions.")
            return
        if extras and "fixed" in typed.element.fields:
            yield place.issue(
                Verdict.VALUE, f"{typed.element.id} is fixed, so it takes no extensions."
            )
        if value is None and (own := typed.element.children.get("value")) and own.least:
            yield place.issue(Verdict.CARDINALITY, f"{typed.element.id} needs a value.")
        yield from regex_issues(value, typed.element, place)
        yield from self._object(extras or {}, typed, place)
        yield from self._invariants(extras if value is None else value, typed, place)
        yield from value_issues(value, typed, place)
        yield from binding_issues(self.definitions.value_sets, value, typed, place)

    def _held_resource(self, place: Place, typed: Typed) -> Iterator[Issue]:
        assert isinstance(typed.source, Structure)
        yield from self.issues(place)
        yield from self.against(place, typed.source)
        is_spelt_out = typed.element.children != typed.source.root.children
        if is_spelt_out and typed.type == place.resource.get("resourceType"):
            yield from self._resource(place, typed)

    def _undefined_parts(
        self, items: dict[Element, list[Item]], extension: Element
    ) -> Iterator[Issue]:
        parts = extension.children["extension"]
        for item in items.get(parts, ()) if parts.slices else ():
            is_own = isinstance(item.value, dict) and ":" not in str(item.value.get("url"))
            if is_own and not any(
                self._slicer.is_of(item.value, part, parts.slicing, item.place)
                for part in parts.slices.values()
            ):
                yield item.place.issue(Verdict.EXTENSION, "The extension defines no such part.")


def claims_of(resource: Json) -> list[str]:
    meta = resource.get("meta")
    urls = meta.get("profile") if isinstance(meta, dict) else None
    return [url for url in urls if isinstance(url, str)] if isinstance(urls, list) else []


def closest(results: Iterable[list[Issue]]) -> list[Issue]:
    """Of several profiles one must fit. Where none does, that with the fewest errors is told."""
    failed = []
    for issues in results:
        if not _errors(issues):
            return issues
        failed.append(issues)
    return min(failed, key=_errors, default=[])


def _errors(issues: Iterable[Issue]) -> int:
    return sum(issue.is_error for issue in issues)


def _count_issues(
    count: int, least: int, element: Element, parent: Place, verdict: Verdict
) -> Iterator[Issue]:
    place = parent.below(f".{element.stem}")
    if count < least:
        yield place.issue(verdict, f"{element.id} needs at least {least}, and has {count}.")
    if element.most is not None and count > element.most:
        yield place.issue(verdict, f"{element.id} allows at most {element.most}, and has {count}.")


@cache
def _base_validator() -> Validator:
    return Validator(base_definitions())


def resource_faults(resource: Json) -> list[str]:
    """The errors of a resource in base R4, as paths and causes."""
    validator = _base_validator()
    validator.forget()
    issues = validator.issues(Place.of(resource))
    return [f"{issue.path}: {issue.finding.message}" for issue in issues if issue.is_error]
