"""An operation's inputs, from a query string or a Parameters resource."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores import ucum
from notecoder.terminologies.stores.code_systems import value_of
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.registry import Registry
from notecoder.terminologies.stores.shapes import CODING, SHAPES, fault_in, shape_fault
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import UCUM
from notecoder.terminologies.validation.displays import languages_of
from notecoder.terminologies.validation.findings import Coding
from notecoder.terminologies.value_sets.expansion import Versions, find_value_set
from notecoder.terminologies.value_sets.faults import NotFoundError, UnsupportedError
from notecoder.terminologies.value_sets.hierarchy import described

_EXPANSION_PARAMETER = "/StructureDefinition/valueset-expansion-parameter"
_PARAMETERS = {"parameter": [{"name!": str, "resource": {"resourceType!": str}}]}
#: Parameters that would change the answer, and so cannot be let pass.
_NOT_SUPPORTED = ("context", "date", "useSupplement", "exclude-system", "dependency")


class BadRequestError(NotecoderError):
    pass


def pairs_of(body: Json) -> list[tuple[str, Json]]:
    if not isinstance(body, dict) or body.get("resourceType") != "Parameters":
        raise BadRequestError("The body must be a Parameters resource.")
    _require(fault_in(body, _PARAMETERS, "Parameters"))
    return [
        (each["name"], each.get("resource") or value_of(each)) for each in body.get("parameter", [])
    ]


def _require(fault: str | None) -> None:
    if fault:
        raise BadRequestError(f"{fault}.")


@dataclass(frozen=True)
class Request:
    catalog: Catalog
    pairs: list[tuple[str, Json]]
    #: From the path, where the operation is called on one resource.
    resource_id: str | None = None
    accept_language: str | None = None

    def __post_init__(self) -> None:
        for name, _ in self.pairs:
            if name in _NOT_SUPPORTED:
                raise UnsupportedError(f"The parameter {name} is not supported.")

    def all(self, *names: str) -> list[Json]:
        return [value for name, value in self.pairs if name in names]

    def texts(self, *names: str) -> list[str]:
        _require(fault_in(self.all(*names), [str], names[0]))
        return self.all(*names)

    def text(self, *names: str) -> str | None:
        return next(iter(self.texts(*names)), None)

    def flag(self, name: str) -> bool | None:
        for value in self.all(name):
            if value not in (True, False, "true", "false"):
                raise BadRequestError(f"{name} must be true or false.")
            return value in (True, "true")
        return None

    def number(self, name: str) -> int | None:
        for value in map(str, self.all(name)):
            if not value.isdecimal() or len(value) > 9:
                raise BadRequestError(f"{name} must be a whole number, not below 0.")
            return int(value)
        return None

    def coding(self, *names: str) -> Coding | None:
        for value in self.all(*names):
            if isinstance(value, str):
                system, _, code = value.rpartition("|")
                return Coding(system or None, code)
            return _coding(value, names[0])
        return None

    def codings(self, *names: str) -> list[Coding] | None:
        """Those of a CodeableConcept."""
        for value in self.all(*names):
            _require(fault_in(value, {"coding": [{}]}, names[0]))
            return [_coding(each, names[0]) for each in value.get("coding", [])]
        return None

    def resources(self, name: str, *resource_types: str) -> list[Json]:
        for resource in self.all(name):
            if not isinstance(resource, dict) or resource.get("resourceType") not in resource_types:
                raise BadRequestError(f"{name} must be a {' or '.join(resource_types)}.")
            _require(shape_fault(resource))
        return self.all(name)

    @cached_property
    def registry(self) -> Registry:
        given = self.resources("tx-resource", *SHAPES) + self.resources("codeSystem", "CodeSystem")
        return self.catalog.registry.with_resources([each for each in given if "url" in each])

    @cached_property
    def versions(self) -> Versions:
        defaults = ("check-system-version", "system-version", "default-valueset-version")
        return Versions(
            default={url: version for name in defaults for url, version in self.pins(name).items()},
            forced=self.pins("force-system-version"),
        )

    def pins(self, name: str) -> dict[str, str]:
        split = (each.partition("|") for each in self.texts(name))
        return {url: version for url, _, version in split if version}

    def url(self, resource_type: str, *names: str) -> str | None:
        if self.resource_id is None:
            return self.text(*names)
        for url in self.registry.urls(resource_type, self.resource_id):
            return url
        raise NotFoundError(f"No {resource_type} has the id {self.resource_id}.")

    @cached_property
    def value_set(self) -> Json:
        found = self._value_set()
        if any(each["url"].endswith("/valueset-supplement") for each in found.get("extension", [])):
            raise UnsupportedError(
                "The value set needs a code system supplement. Those are not supported."
            )
        return found

    def _value_set(self) -> Json:
        for given in self.resources("valueSet", "ValueSet"):
            return given
        if (url := self.url("ValueSet", "url")) is None:
            raise BadRequestError("Give the value set, as url or as valueSet.")
        version = self.text("valueSetVersion")
        return find_value_set(self.registry, f"{url}|{version}" if version else url, self.versions)

    def language_header(self, value_set: Json = None) -> str | None:
        asked = self.text("displayLanguage")
        if asked and languages_of(asked) is None:
            raise BadRequestError(f"displayLanguage '{asked}' is not a list of languages.")
        own = _own_parameters(value_set or {}).get("displayLanguage")
        return asked or own or self.accept_language or (value_set or {}).get("language")

    def languages(self, value_set: Json = None) -> list[str]:
        return languages_of(self.language_header(value_set) or "") or []

    def concept(self, coding: Coding) -> tuple[Store, Concept]:
        if not coding.system:
            raise BadRequestError("Give the code's system.")
        store = self.registry.code_system(coding.system, coding.version)
        if store is None:
            version = f", version {coding.version}," if coding.version else ""
            raise NotFoundError(f"The code system {coding.system}{version} is not loaded.")
        concept = (
            ucum.concept_of(coding.code, store)
            if coding.system == UCUM
            else store.lookup(coding.code)
        )
        if concept is None:
            partial = ", which is partial" if store.release.partial else ""
            raise NotFoundError(f"{coding.code} is not in {described(store)}{partial}.")
        return store, concept


def _coding(value: Json, name: str) -> Coding:
    _require(fault_in(value, {**CODING, "code!": str}, name))
    return Coding(*map(value.get, Coding._fields))


def _own_parameters(value_set: Json) -> dict[str, str]:
    found = {}
    for extension in value_set.get("compose", {}).get("extension", []):
        if extension["url"].endswith(_EXPANSION_PARAMETER):
            parts = {part["url"]: str(value_of(part)) for part in extension.get("extension", [])}
            found[parts.get("name", "")] = parts.get("value", "")
    return found


def parameter(name: str, kind: str, value: Json) -> Json:
    """`kind` is a FHIR type, "resource" or "part". None stands for a parameter with no value."""
    if value is None or value == "":
        return None
    if kind == "part":
        return {"name": name, "part": list(filter(None, value))}
    return {"name": name, kind if kind == "resource" else f"value{kind}": value}


def parameters(items: Iterable[Json]) -> Json:
    return {"resourceType": "Parameters", "parameter": list(filter(None, items))}


def without_empty(**fields: Json) -> Json:
    """FHIR's JSON has no nulls, and no empty strings or lists."""
    return {key: value for key, value in fields.items() if value not in (None, "", [])}
