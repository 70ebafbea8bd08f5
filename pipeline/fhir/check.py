"""The last check of a resource: its definition, its invariants, and its codes."""

from collections.abc import Iterator

from notecoder.common.json import Json
from notecoder.profiles.validation.validator import resource_faults
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores import ucum
from notecoder.terminologies.stores.systems import SYSTEMS, UCUM, store_name


def faults_of(resource: Json, catalog: Catalog) -> list[str]:
    return resource_faults(resource) + list(code_faults(resource, catalog))


def code_faults(value: Json, catalog: Catalog) -> Iterator[str]:
    if isinstance(value, dict):
        system, code = value.get("system"), value.get("code")
        if isinstance(system, str) and isinstance(code, str):
            yield from _coding_faults(system, code, catalog)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from code_faults(item, catalog)


def _coding_faults(system: str, code: str, catalog: Catalog) -> Iterator[str]:
    if system not in SYSTEMS.values():
        return
    store = catalog.store(store_name(system))
    if system == UCUM:
        if ucum.fault_of(code, store):
            yield "a unit is not UCUM"
    elif (concept := store.lookup(code)) is None or not concept.active:
        yield f"a code is not active in {store.release.name}"
