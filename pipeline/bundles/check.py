"""The last check of a resource: its definition, its invariants, and its codes."""

from collections.abc import Iterator

from notecoder.profiles.grammar import Json
from notecoder.profiles.validate import resource_faults
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.concepts import UCUM
from notecoder.terminologies.units import measures


def faults_of(resource: Json, catalog: Catalog) -> list[str]:
    return resource_faults(resource) + list(_code_faults(resource, catalog))


def _code_faults(value: Json, catalog: Catalog) -> Iterator[str]:
    if isinstance(value, dict):
        system, code = value.get("system"), value.get("code")
        if isinstance(system, str) and isinstance(code, str):
            if system == UCUM and measures(code) is None:
                yield "a unit is not UCUM"
            elif store := catalog.store_of_system(system):
                concept = store.lookup(code)
                if concept is None or not concept.active:
                    yield f"a code is not active in {store.release.name}"
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _code_faults(item, catalog)
