"""Works out a ValueSet's compose rules."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from notecoder.common.json import Json
from notecoder.terminologies.stores.concepts import Content, Release
from notecoder.terminologies.stores.registry import Registry, version_fits
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import SYSTEMS, UCUM, store_name
from notecoder.terminologies.value_sets import filters
from notecoder.terminologies.value_sets.faults import (
    CircularSetError,
    InvalidSetError,
    NotFoundError,
)
from notecoder.terminologies.value_sets.implicit import implicit_value_set
from notecoder.terminologies.value_sets.members import Members, listed_members

MAX_NESTING = 50
#: Members by system and version.
_Parts = dict[tuple[str, str | None], Members]


@dataclass(frozen=True, slots=True)
class Versions:
    """Versions to use, by the URL of a code system or a value set."""

    #: Where the definition names none.
    default: Mapping[str, str] = field(default_factory=dict)
    #: A Coding's own: where the definition names none, or only a pattern that this fits.
    asked: Mapping[str, str] = field(default_factory=dict)
    #: Whatever the definition names.
    forced: Mapping[str, str] = field(default_factory=dict)
    #: Whether the store in use stands in for a version that is not loaded.
    substitute: bool = False


@dataclass
class Expansion:
    parts: list[Members] = field(default_factory=list)
    #: Every store that was consulted, and the nested value sets.
    stores: list[Store] = field(default_factory=list)
    value_sets: list[Json] = field(default_factory=list)
    #: Stand-ins for the code systems, or versions, that are not loaded.
    missing: list[Store] = field(default_factory=list)
    #: The systems whose version the definition or the caller named.
    pinned: set[str] = field(default_factory=set)
    #: Members but for the rule that shuts out inactive codes.
    inactive: list[Members] = field(default_factory=list)


def find_value_set(registry: Registry, canonical: str, versions: Versions | None = None) -> Json:
    # ECL has bars of its own.
    url, _, version = (canonical, "", "") if "?fhir_vs" in canonical else canonical.partition("|")
    url = f"urn:oid:{url}" if re.fullmatch(r"[\d.]+", url) else url
    version = version or (versions.default.get(url, "") if versions else "")
    found = registry.resource("ValueSet", url, version or None) or implicit_value_set(url)
    if found is None and versions and versions.substitute:
        found = registry.resource("ValueSet", url)
    if found is None:
        raise NotFoundError(
            f"The value set {url}{version and '|'}{version} is not loaded. "
            "Import it, or its package: notecoder terms import PATH"
        )
    return found


def expand(
    registry: Registry, value_set: Json, versions: Versions | None = None, system: str | None = None
) -> Expansion:
    """With `system`, only that system's codes are worked out."""
    expander = _Expander(registry, versions or Versions(), system)
    expander.result.parts = list(expander.value_set(value_set, value_set, ()).values())
    return expander.result


class _Expander:
    def __init__(self, registry: Registry, versions: Versions, system: str | None) -> None:
        self._registry = registry
        self._versions = versions
        self._system = system
        self._nested: dict[tuple[int, str], _Parts] = {}
        self._stores: dict[tuple[str, str | None], Store] = {}
        self.result = Expansion()

    def value_set(self, resource: Json, container: Json, above: tuple[str, ...]) -> _Parts:
        compose = resource.get("compose") or {"include": list(_rules_of_expansion(resource))}
        parts: _Parts = {}
        for rule in compose.get("include", []):
            for key, members in self._rule(rule, container, above).items():
                parts[key] = parts[key].union(members) if key in parts else members
        for rule in compose.get("exclude", []):
            for (system, version), members in self._rule(rule, container, above).items():
                # With several versions in play, an exclusion that names one is for that one.
                exact = "version" in rule and (system, version) in parts
                for key in [(system, version)] if exact else [k for k in parts if k[0] == system]:
                    parts[key] = parts[key].without(members)
        if compose.get("inactive") is False:
            self.result.inactive += parts.values()
            return {key: members.only_active() for key, members in parts.items()}
        return parts

    def _rule(self, rule: Json, container: Json, above: tuple[str, ...]) -> _Parts:
        if "system" in rule and self._system not in (None, rule["system"]):
            return {}
        selections = [self._of_system(rule)] if "system" in rule else []
        selections += [self._imported(url, container, above) for url in rule.get("valueSet", [])]
        if not selections:
            raise InvalidSetError("An include or exclude names neither a system nor a value set.")
        return reduce(_intersection, selections)

    def _imported(self, url: str, container: Json, above: tuple[str, ...]) -> _Parts:
        if url in above:
            raise CircularSetError(f"The value set {url} includes itself.")
        if len(above) >= MAX_NESTING:
            raise InvalidSetError(f"Value sets nest more than {MAX_NESTING} deep at {url}.")
        key = (id(container) if url.startswith("#") else 0, url)
        if key not in self._nested:
            if url.startswith("#"):
                contained = (r for r in container.get("contained", []) if r.get("id") == url[1:])
                if (resource := next(contained, None)) is None:
                    raise NotFoundError(f"The value set contains no value set {url}.")
            else:
                resource = container = find_value_set(self._registry, url, self._versions)
                self.result.value_sets.append(resource)
            self._nested[key] = self.value_set(resource, container, (*above, url))
        return self._nested[key]

    def _of_system(self, rule: Json) -> _Parts:
        system, version = rule["system"], rule.get("version")
        # These do not reuse codes, so a list of codes holds in any of their versions.
        if "concept" in rule and system in SYSTEMS.values():
            version = version if self._registry.code_system(system, version) else None
        store = self._store(system, version)
        lacks_codes = store.release.partial or store.release.system == UCUM
        if "concept" in rule:
            members = listed_members(store, rule["concept"], lacks_codes)
        else:
            members = Members(store, store.order, open=lacks_codes)
        if rule.get("filter") and store not in self.result.missing:
            mask = np.all([filters.select(store, each) for each in rule["filter"]], axis=0)
            members = members.intersection(Members(store, np.flatnonzero(mask), open=lacks_codes))
        return {(store.release.system, store.release.version): members}

    def _store(self, system: str, version: str | None) -> Store:
        versions = self._versions
        version = versions.forced.get(system) or version or versions.default.get(system)
        if version:
            self.result.pinned.add(system)
        if system in versions.asked and version_fits(version, versions.asked[system]):
            version = versions.asked[system]
        if (system, version) not in self._stores:
            store = self._registry.code_system(system, version)
            if store is None and versions.substitute:
                store = self._registry.code_system(system)
            if store is None:
                release = Release(store_name(system), system, version, "", "", partial=True)
                self.result.missing.append(store := Store.build(Content(release, ())))
            elif store not in self.result.stores:
                self.result.stores.append(store)
            self._stores[system, version] = store
        return self._stores[system, version]


def _intersection(first: _Parts, second: _Parts) -> _Parts:
    by_system = {system: members for (system, _), members in second.items()}
    return {
        key: members.intersection(second.get(key, by_system[key[0]]))
        for key, members in first.items()
        if key[0] in by_system
    }


def _rules_of_expansion(resource: Json) -> Iterator[Json]:
    """Some publishers, such as VSAC, give a value set as an expansion alone.

    The versions in it say what it was expanded with, and do not limit it.
    """
    if "expansion" not in resource:
        raise InvalidSetError(f"The value set {resource.get('url', '')} has no definition.")
    by_system: dict[str, list[Json]] = {}
    pending, count = list(reversed(resource["expansion"].get("contains", []))), 0
    while pending:
        entry = pending.pop()
        pending += reversed(entry.get("contains", []))
        count += 1
        if "system" in entry and "code" in entry:
            listed = {key: entry[key] for key in ("code", "display") if key in entry}
            by_system.setdefault(entry["system"], []).append(listed)
    if count < resource["expansion"].get("total", 0):
        raise InvalidSetError(f"{resource.get('url', '')} is only one page of an expansion.")
    for system, concepts in by_system.items():
        yield {"system": system, "concept": concepts}
