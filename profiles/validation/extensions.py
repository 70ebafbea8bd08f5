"""Finds the definition of an extension that no slice names."""

import re
from collections.abc import Sequence

from notecoder.common.json import Json
from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.structures import (
    ABSTRACT_RESOURCES,
    Definitions,
    Structure,
    Typed,
)
from notecoder.profiles.validation.place import Issue, Place
from notecoder.terminologies.validation.findings import Verdict

_EXAMPLE_HOST = re.compile(r"https?://(?:[\w-]+\.)*(?:example\.(?:org|com|net)|acme\.(?:org|com))/")


def as_defined(
    definitions: Definitions, value: Json, typed: Typed, place: Place
) -> tuple[Typed, list[Issue]]:
    """An extension is checked against the definition that its URL names."""
    url = value.get("url")
    if not isinstance(url, str) or ":" not in url:
        return typed, []
    if (found := definitions.find(url)) is None or found.type != "Extension":
        message = f"The extension {url} is not loaded."
        return typed, [] if _EXAMPLE_HOST.match(url) else [
            place.issue(Verdict.NO_DEFINITION, message)
        ]
    is_general = "fixed" not in typed.element.children["url"].fields
    if not is_general:
        return typed, []
    faults = _misplaced(found, typed.element, place)
    return definitions.as_extension(typed.element, found), [
        place.issue(Verdict.EXTENSION, each) for each in faults
    ]


def _misplaced(extension: Structure, holder: Element, place: Place) -> Sequence[str]:
    """Contexts are checked only for an extension at a resource's root."""
    modifies = bool(extension.root.fields.get("isModifier"))
    if modifies != (holder.name == "modifierExtension"):
        return [f"{extension.url} belongs in {'modifierExtension' if modifies else 'extension'}."]
    host = place.resource.get("resourceType")
    allowed = {
        each.get("expression") if each.get("type") == "element" else "Element"
        for each in extension.contexts
    }
    if (
        allowed
        and holder.id == f"{host}.{holder.name}"
        and not allowed & {host, "Element", *ABSTRACT_RESOURCES}
    ):
        return [f"{extension.url} is not for the type {host}."]
    return []
