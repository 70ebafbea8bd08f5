"""Finds code systems, value sets and concept maps by URL and version."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from weakref import WeakKeyDictionary

from notecoder.common.json import Json
from notecoder.terminologies.stores.code_systems import content_of, has_concepts
from notecoder.terminologies.stores.library import Library
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import SYSTEMS, known_system

#: Libraries of equal standing. Called on demand, because most look-ups need none.
Layer = Callable[[], Sequence[Library]]
_BUILT: WeakKeyDictionary[Library, dict[int, Store | None]] = WeakKeyDictionary()


def version_key(version: str | None) -> list[tuple[int, str]]:
    parts = re.findall(r"\d{1,18}|[^\d.]+", version or "")
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in parts]


def version_fits(wanted: str | None, version: str | None) -> bool:
    """`1.x` fits `1.2`, and a SNOMED CT edition fits each of its releases."""
    if wanted is None or wanted == version:
        return True
    if version is None:
        return False
    pattern, parts = wanted.split("."), version.split(".")
    wild = len(pattern) == len(parts) and all(
        want in ("x", "*", part) for want, part in zip(pattern, parts, strict=True)
    )
    return wild or version.startswith(f"{wanted}/version/")


class Registry:
    """Looks in the resources given with a request, then in stores, then in each layer in turn."""

    def __init__(
        self,
        layers: Sequence[Layer],
        stores: Callable[[str], Iterator[Store]] = lambda _: iter(()),
        given: Library | None = None,
    ) -> None:
        self._layers = layers
        self._stores = stores
        self._given: Layer = lambda: [given] if given else []

    def with_resources(self, resources: Sequence[Json]) -> "Registry":
        return Registry(self._layers, self._stores, Library.of(resources)) if resources else self

    def with_libraries(self, libraries: Sequence[Library]) -> "Registry":
        """Each goes before the next, and all before those that are here."""
        layers: list[Layer] = [partial(list, [library]) for library in libraries]
        return Registry([*layers, *self._layers], self._stores)

    def code_system(self, system: str, version: str | None = None) -> Store | None:
        fitting = (s for s in self.code_systems(system) if version_fits(version, s.release.version))
        return next(fitting, None)

    def code_systems(self, system: str) -> Iterator[Store]:
        """Every version of a system, the preferred one first."""
        yield from _stores_in([self._given], system)
        yield from self._stores(system)
        if system not in SYSTEMS.values():
            yield from _stores_in(self._layers, system)

    def system_named(self, spelling: str) -> str:
        """The URL of a system that is given by URL, OID or common name."""
        if known := known_system(spelling):
            return known
        oid = f"urn:oid:{spelling.removeprefix('urn:oid:')}"
        named = _found([self._given, *self._layers], "CodeSystem", oid)
        return next((library.entries[position].url for library, position in named), spelling)

    def resource(self, resource_type: str, url: str, version: str | None = None) -> Json | None:
        for library, position in _found([self._given, *self._layers], resource_type, url):
            if version_fits(version, library.entries[position].version):
                return library.read(position)
        return None

    def urls(self, resource_type: str, resource_id: str | None = None) -> list[str]:
        found = (
            entry.url
            for layer in (self._given, *self._layers)
            for library in layer()
            for entry in library.entries
            if entry.resource_type == resource_type and resource_id in (None, entry.id)
        )
        return list(dict.fromkeys(found))


def _found(layers: Sequence[Layer], resource_type: str, url: str) -> Iterator[tuple[Library, int]]:
    """Layer by layer, and in each the highest version first."""
    for layer in layers:
        found = [
            (library, position)
            for library in layer()
            for position in library.positions(resource_type, url)
        ]
        yield from sorted(
            found, key=lambda f: version_key(f[0].entries[f[1]].version), reverse=True
        )


def _stores_in(layers: Sequence[Layer], system: str) -> Iterator[Store]:
    for library, position in _found(layers, "CodeSystem", system):
        built = _BUILT.setdefault(library, {})
        if position not in built:
            resource = library.read(position)
            usable = has_concepts(resource)
            source = library.about.get("source", "a FHIR CodeSystem")
            built[position] = Store.build(content_of(resource, source)) if usable else None
        if (store := built[position]) is not None and store.release.system == system:
            yield store
