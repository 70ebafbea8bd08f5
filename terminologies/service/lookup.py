"""`$lookup` and `$subsumes`."""

from collections.abc import Iterator

from notecoder.common.json import Json
from notecoder.terminologies.service.request import (
    BadRequestError,
    Request,
    parameter,
    parameters,
    without_empty,
)
from notecoder.terminologies.stores.code_systems import value_of
from notecoder.terminologies.stores.concepts import DEFINITION, LOOSE_TERMS, Concept, Designation
from notecoder.terminologies.stores.links import OUT
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import LOINC, LOINC_COLUMNS
from notecoder.terminologies.validation.displays import display_of, names_of
from notecoder.terminologies.validation.findings import Coding
from notecoder.terminologies.value_sets.filters import KIND_PROPERTY
from notecoder.terminologies.value_sets.hierarchy import require_hierarchy

_LOINC_NAMES = {name: column for column, name in LOINC_COLUMNS.items()}


def lookup(request: Request) -> Json:
    store, concept = request.concept(_coding(request, ""))
    release = store.release
    wanted = set(request.texts("property"))

    def asked(name: str) -> bool:
        return not wanted or bool(wanted & {name, "*"})

    display = display_of(concept, release, request.languages())
    names = [
        name
        for name in names_of(concept, release)
        if name.value != display and asked("designation")
    ]
    return parameters(
        [
            parameter("name", "String", release.title or release.name),
            parameter("version", "String", release.version),
            parameter("display", "String", display or concept.code),
            parameter("code", "Code", concept.code),
            parameter("system", "Uri", release.system),
            parameter("definition", "String", concept.properties.get(DEFINITION)),
            parameter("abstract", "Boolean", concept.abstract),
            *map(_designation_part, names),
            *(
                parameter("property", "part", [parameter("code", "Code", name), *parts])
                for name, *parts in _properties(store, concept)
                if asked(name)
            ),
        ]
    )


def subsumes(request: Request) -> Json:
    (store, first), (other, second) = (request.concept(_coding(request, side)) for side in "AB")
    if store is not other:
        raise BadRequestError("Both codes must be of one system and version.")
    rows = store.rows([first.code, second.code])
    if first.code == second.code:
        return parameters([parameter("outcome", "Code", "equivalent")])
    require_hierarchy(store)
    above, below = (rows[a] in store.links.family(rows[[1 - a]], OUT) for a in (0, 1))
    outcome = "subsumes" if above else "subsumed-by" if below else "not-subsumed"
    return parameters([parameter("outcome", "Code", outcome)])


def designation_of(name: Designation) -> Json:
    return without_empty(language=name.language, use=name.use, value=name.value)


def _coding(request: Request, side: str) -> Coding:
    if coding := request.coding(f"coding{side}"):
        return coding._replace(version=coding.version or request.text("version"))
    if code := request.text(f"code{side}"):
        return Coding(request.url("CodeSystem", "system"), code, None, request.text("version"))
    raise BadRequestError(f"Give code{side} and system, or coding{side}.")


def _designation_part(name: Designation) -> Json:
    parts = [
        parameter("language", "Code", name.language),
        parameter("use", "Coding", name.use),
        parameter("value", "String", name.value),
    ]
    return parameter("designation", "part", parts)


def _properties(store: Store, concept: Concept) -> Iterator[tuple[Json, ...]]:
    """Each property's code, then its other parts."""
    system = store.release.system
    yield "inactive", parameter("value", "Boolean", not concept.active)
    typed = [fact for fact in concept.fhir_properties if fact["code"] != "inactive"]
    for fact in typed:
        kind = next((key.removeprefix("value") for key in fact if key.startswith("value")), "")
        yield fact["code"], parameter("value", kind, value_of(fact))
    if system in KIND_PROPERTY and concept.kind:
        yield KIND_PROPERTY[system], parameter("value", "String", concept.kind)
    for name, value in concept.properties.items():
        if name not in (DEFINITION, LOOSE_TERMS, *(fact["code"] for fact in typed)):
            yield (
                _LOINC_NAMES.get(name, name) if system == LOINC else name,
                parameter("value", "String", value),
            )
    row = int(store.rows([concept.code])[0])
    for kind, other in store.links.with_children(row):
        description = parameter("description", "String", store.displays[other])
        yield kind, parameter("value", "Code", store.code(other)), description
