"""A FHIR CodeSystem as the content of a store."""

from collections.abc import Iterator

from notecoder.common.json import Json
from notecoder.terminologies.stores.concepts import (
    DEFINITION,
    PARENT,
    REPLACED_BY,
    STATUS,
    Concept,
    Content,
    Designation,
    Link,
    Release,
)
from notecoder.terminologies.stores.systems import store_name

_STANDARD_PROPERTY = "http://hl7.org/fhir/concept-properties#"
_STANDARDS_STATUS = "http://hl7.org/fhir/StructureDefinition/structuredefinition-standards-status"
_ALIASES = {"subsumedBy": "parent", "not-selectable": "notSelectable", "abstract": "notSelectable"}
_INACTIVE = ("retired", "inactive", "withdrawn")


def has_concepts(code_system: Json) -> bool:
    return code_system.get("content") not in ("not-present", "supplement") and bool(
        code_system.get("concept")
    )


def value_of(element: Json) -> Json:
    """The `value[x]` of a property, an extension or a parameter."""
    return next((value for key, value in element.items() if key.startswith("value")), None)


def text_of(value: Json) -> str:
    """A property's value as filters compare it."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value.get("code", "")) if isinstance(value, dict) else str(value)


def content_of(code_system: Json, source: str = "") -> Content:
    meanings = {
        declared["code"]: declared["uri"].removeprefix(_STANDARD_PROPERTY)
        for declared in code_system.get("property", [])
        if declared.get("uri", "").startswith(_STANDARD_PROPERTY)
    }
    concepts, links = [], list[Link]()
    for parent, listed in _flattened(code_system):
        code = listed["code"]
        facts = [
            (meanings.get(fact["code"]) or _ALIASES.get(fact["code"], fact["code"]), fact)
            for fact in listed.get("property", [])
        ]
        standard = [(name, text_of(value_of(fact))) for name, fact in facts]
        links += [(code, PARENT, parent)] if parent else []
        links += [(code, PARENT, value) for name, value in standard if name == "parent"]
        links += [(value, PARENT, code) for name, value in standard if name == "child"]
        links += [(code, REPLACED_BY, value) for name, value in standard if name == "replacedBy"]
        own = tuple(fact for name, fact in facts if name not in ("parent", "child"))
        concepts.append(_concept(listed, dict(standard), own))
    release = Release(
        name=store_name(code_system["url"]),
        system=code_system["url"],
        version=code_system.get("version"),
        source=source,
        licence=code_system.get("copyright", "Not stated"),
        partial=code_system.get("content", "complete") != "complete",
        title=code_system.get("name"),
        language=code_system.get("language"),
        case_sensitive=code_system.get("caseSensitive", True),
    )
    return Content(release, concepts, links)


def _flattened(code_system: Json) -> Iterator[tuple[str | None, Json]]:
    pending = [(None, listed) for listed in reversed(code_system.get("concept", []))]
    while pending:
        parent, listed = pending.pop()
        yield parent, listed
        pending += [(listed["code"], child) for child in reversed(listed.get("concept", []))]


def _concept(listed: Json, standard: dict[str, str], facts: tuple[Json, ...]) -> Concept:
    display = listed.get("display", "")
    marked = [value_of(e) for e in listed.get("extension", []) if e["url"] == _STANDARDS_STATUS]
    status = standard.get(STATUS) or next(iter(marked), None)
    properties = {DEFINITION: listed.get("definition"), STATUS: status}
    return Concept(
        code=listed["code"],
        display=display,
        kind="",
        terms=(display,) if display else (),
        active=standard.get("inactive") != "true" and status not in _INACTIVE,
        properties={name: value for name, value in properties.items() if value},
        selectable=standard.get("notSelectable") != "true",
        designations=designations_of(listed),
        fhir_properties=facts,
    )


def designations_of(listed: Json) -> tuple[Designation, ...]:
    return tuple(
        Designation(each["value"], each.get("language"), each.get("use"))
        for each in listed.get("designation", [])
    )
