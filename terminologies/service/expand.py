"""`$expand`: flat, paged, and with a text filter."""

import uuid
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from notecoder.common.columns import Numbers, starts_of
from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.terminologies.service.lookup import designation_of
from notecoder.terminologies.service.request import (
    Request,
    parameter,
    without_empty,
)
from notecoder.terminologies.stores.code_systems import designations_of
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.registry import version_fits
from notecoder.terminologies.stores.words import words_of
from notecoder.terminologies.validation.displays import display_of, names_of
from notecoder.terminologies.value_sets.expansion import Expansion, expand
from notecoder.terminologies.value_sets.faults import NotFoundError
from notecoder.terminologies.value_sets.members import Members

MAX_PAGE = 10_000
_UNCLOSED = "http://hl7.org/fhir/StructureDefinition/valueset-unclosed"
_FLAGS = (
    "excludeNested",
    "activeOnly",
    "includeDesignations",
    "includeDefinition",
    "excludeNotForUI",
)
_KEPT = ("id", "url", "version", "name", "title", "status", "experimental", "date", "language")


class BarredVersionError(NotecoderError):
    pass


class TooCostlyError(NotecoderError):
    pass


def expand_value_set(request: Request) -> Json:
    value_set = request.value_set
    expansion = expand(request.registry, value_set, request.versions)
    _require_content(request, expansion)
    parts = [_narrowed(request, part) for part in expansion.parts]
    # Each member as its part, then its place among that part's rows and extra codes.
    places = _ordered(request, parts)
    offset, count = request.number("offset"), request.number("count")
    page = places[offset or 0 :][:count]
    if len(page) > MAX_PAGE:
        raise TooCostlyError(f"{len(places):,} codes match. Ask for up to {MAX_PAGE:,} with count.")
    systems = [store.release.system for store in expansion.stores]
    languages = request.languages(value_set)
    contains = [
        _entry(
            request,
            parts[part],
            place,
            languages,
            systems.count(parts[part].store.release.system) > 1,
        )
        for part, place in page.tolist()
    ]
    unclosed = [{"url": _UNCLOSED, "valueBoolean": True}] * any(part.open for part in parts)
    kept = (
        value_set
        if request.flag("includeDefinition")
        else {key: value_set[key] for key in _KEPT if key in value_set}
    )
    return {
        "resourceType": "ValueSet",
        "status": "active",
        **kept,
        "expansion": without_empty(
            extension=unclosed,
            identifier=f"urn:uuid:{uuid.uuid4()}",
            timestamp=datetime.now(UTC).isoformat(timespec="seconds"),
            total=len(places),
            offset=None if offset is None and count is None else offset or 0,
            parameter=list(filter(None, _parameters(request, expansion))),
            contains=contains,
        ),
    }


def _require_content(request: Request, expansion: Expansion) -> None:
    """Codes that a value set lists can be given without their system. Nothing else can."""
    for part in expansion.parts:
        system, version = part.store.release.system, part.store.release.version
        if part.store in expansion.missing and (part.open or request.registry.code_system(system)):
            raise NotFoundError(f"The code system {_canonical(system, version)} is not loaded.")
    required = request.pins("check-system-version")
    for release in (store.release for store in expansion.stores):
        if not version_fits(required.get(release.system), release.version):
            raise BarredVersionError(
                f"The value set uses version {release.version} of {release.system}."
            )


def _narrowed(request: Request, part: Members) -> Members:
    part = part.only_active() if request.flag("activeOnly") else part
    if request.flag("excludeNotForUI"):
        return replace(part, rows=part.rows[part.store.selectable[part.rows]])
    return part


def _ordered(request: Request, parts: list[Members]) -> Numbers:
    text = request.text("filter")
    sizes = [len(part.rows) + len(part.extra) for part in parts]
    owners = np.repeat(np.arange(len(parts)), sizes)
    places = np.column_stack([owners, np.arange(len(owners)) - starts_of(sizes)[owners]])
    if not text or not text.strip() or not parts:
        return places
    costs = np.concatenate([_costs(request, part, text.strip()) for part in parts])
    return places[np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]]


def _costs(request: Request, part: Members, text: str) -> Numbers:
    """How far each member is from the text. Infinite for one that does not match."""
    rows, found = request.catalog.wordings(part.store).search(text)
    costs = np.full(len(part.store), np.inf)
    costs[rows] = found
    words, extra = words_of(text), dict.fromkeys(part.extra, np.inf)
    named: dict[str, Json] = {text: {}, **part.listed}
    for code, listed in named.items():
        own = words_of(listed.get("display", ""))
        if code == text or (words and all(any(w.startswith(word) for w in own) for word in words)):
            if (row := part.store.row(code)) is not None:
                costs[row] = min(costs[row], len(own))
            elif code in extra:
                extra[code] = len(own)
    return np.concatenate([costs[part.rows], list(extra.values())])


def _entry(
    request: Request, part: Members, place: int, languages: list[str], versioned: bool
) -> Json:
    release = part.store.release
    if place < len(part.rows):
        concept = part.store.concept(int(part.rows[place]))
    else:
        concept = Concept(part.extra[place - len(part.rows)], "", "", ())
    listed = part.listed.get(concept.code, {})
    concept = replace(concept, designations=(*concept.designations, *designations_of(listed)))
    display = display_of(concept, release, languages)
    display = listed.get("display", display) if display == concept.display else display
    names = names_of(concept, release) if request.flag("includeDesignations") else []
    wanted = [each.rpartition("|")[2] for each in request.texts("designation")]
    return without_empty(
        system=release.system,
        abstract=concept.abstract or None,
        inactive=not concept.active or None,
        version=release.version if versioned else None,
        code=concept.code,
        display=display,
        designation=[
            designation_of(name)
            for name in names
            if name.value != display
            and (not wanted or {name.language, (name.use or {}).get("code")} & set(wanted))
        ],
    )


def _canonical(url: str, version: str | None) -> str:
    return f"{url}|{version}" if version else url


def _parameters(request: Request, expansion: Expansion) -> Iterator[Json]:
    yield from (parameter(name, "Boolean", request.flag(name)) for name in _FLAGS)
    yield from (parameter(name, "Integer", request.number(name)) for name in ("offset", "count"))
    yield parameter("filter", "String", request.text("filter"))
    yield parameter("displayLanguage", "Code", request.language_header(request.value_set))
    for store in expansion.stores:
        yield parameter(
            "used-codesystem", "Uri", _canonical(store.release.system, store.release.version)
        )
    for nested in expansion.value_sets:
        yield parameter("used-valueset", "Uri", _canonical(nested["url"], nested.get("version")))
