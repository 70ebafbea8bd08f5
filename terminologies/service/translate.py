"""`$translate`."""

from collections.abc import Iterator

from notecoder.common.json import Json
from notecoder.terminologies.service.request import (
    BadRequestError,
    Request,
    parameter,
    parameters,
    without_empty,
)
from notecoder.terminologies.stores import maps
from notecoder.terminologies.stores.maps import Translation
from notecoder.terminologies.stores.systems import SNOMED
from notecoder.terminologies.validation.findings import Coding
from notecoder.terminologies.value_sets.faults import NotFoundError, UnsupportedError

_RELEASE_MAPS = (f"{SNOMED}?fhir_cm=", "urn:notecoder:map:")
_OPPOSITES = {
    "wider": "narrower",
    "narrower": "wider",
    "subsumes": "specializes",
    "specializes": "subsumes",
}


def translate(request: Request) -> Json:
    """Takes R4's parameter names, and those of R5."""
    by_target = bool(request.all("targetCode", "targetCoding"))
    reverse = by_target or bool(request.flag("reverse"))
    own, other = ("system", "sourceSystem"), ("targetsystem", "targetSystem")
    own, other = (other, own) if by_target else (own, other)
    found = [
        each
        for coding in _codings(request, request.text(*own))
        for each in _translations(request, coding, reverse)
        if request.text(*other) in (None, (each.source if reverse else each.target)[0])
    ]
    matched = any(each.equivalence not in maps.NO_MATCH for each in found)
    advice = [f"{each.target[1]}: {each.advice}" for each in found if each.advice]
    message = "; ".join(advice) if matched else "No map that is loaded translates this code."
    matches = (_match(request, each, reverse and not by_target, by_target) for each in found)
    return parameters(
        [parameter("result", "Boolean", matched), parameter("message", "String", message), *matches]
    )


def _codings(request: Request, system: str | None) -> list[Coding]:
    if codings := request.codings("codeableConcept", "sourceCodeableConcept"):
        return codings
    if coding := request.coding("coding", "sourceCoding", "targetCoding"):
        return [coding]
    if system and (code := request.text("code", "sourceCode", "targetCode")):
        return [Coding(system, code, None, request.text("version"))]
    raise BadRequestError("Give a code and its system, a coding or a codeableConcept.")


def _translations(request: Request, coding: Coding, reverse: bool) -> Iterator[Translation]:
    registry, system = request.registry, coding.system or ""
    url = request.url("ConceptMap", "url")
    of_release = url is not None and url.startswith(_RELEASE_MAPS)
    if of_release and reverse:
        raise UnsupportedError("A map that came with a release cannot be reversed.")
    if url and url.startswith(_RELEASE_MAPS[0]) and system == SNOMED:
        yield from maps.by_association(
            registry, url.rpartition("=")[2], coding.version, coding.code
        )
    scoped = request.all("conceptMap", "source", "target", "sourceScope", "targetScope")
    if of_release or not (url or reverse or scoped):
        released = maps.by_release(registry, system, coding.version, coding.code)
        yield from (each for each in released if url in (None, each.map))
    for concept_map in [] if of_release else _concept_maps(request, url):
        yield from maps.by_concept_map(concept_map, system, coding.code, reverse)


def _concept_maps(request: Request, url: str | None) -> list[Json]:
    if given := request.resources("conceptMap", "ConceptMap"):
        return given
    if url is None:
        every = (
            request.registry.resource("ConceptMap", each)
            for each in request.registry.urls("ConceptMap")
        )
        return [each for each in every if _is_in_scope(request, each)]
    url, _, version = url.partition("|")
    found = request.registry.resource(
        "ConceptMap", url, request.text("conceptMapVersion") or version or None
    )
    if found is None:
        raise NotFoundError(f"The concept map {url} is not loaded.")
    return [found]


def _is_in_scope(request: Request, concept_map: Json) -> bool:
    return all(
        request.text(side, f"{side}Scope")
        in (
            None,
            *(
                str(value).partition("|")[0]
                for key, value in concept_map.items()
                if key.startswith(side)
            ),
        )
        for side in ("source", "target")
    )


def _match(request: Request, found: Translation, turned: bool, by_target: bool) -> Json:
    equivalence = (
        _OPPOSITES.get(found.equivalence, found.equivalence) if turned else found.equivalence
    )
    parts = [
        parameter("equivalence", "Code", equivalence),
        parameter(
            "concept", "Coding", _coding(request, *(found.source if turned else found.target))
        ),
        parameter("source", "Coding", _coding(request, *found.source))
        if by_target
        else parameter("source", "Uri", found.map),
    ]
    return parameter("match", "part", parts)


def _coding(request: Request, system: str, code: str) -> Json:
    store = request.registry.code_system(system)
    concept = store.lookup(code) if store else None
    return (
        without_empty(system=system, code=code, display=concept and concept.display)
        if code
        else None
    )
