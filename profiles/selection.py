"""What `--profile` names, and the definitions that go with it."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.profiles.definitions import r4
from notecoder.profiles.definitions.structures import Definitions, Structure, base_definitions
from notecoder.profiles.definitions.value_sets import ValueSets
from notecoder.profiles.grammar.compiler import Compiler
from notecoder.profiles.packages.installed import NAME, VERSION, Package, Packages
from notecoder.profiles.validation.place import Issue, Place, objects_in
from notecoder.profiles.validation.validator import Validator, claims_of, closest
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.validation.findings import Verdict

_PACKAGE = re.compile(rf"(?P<name>{NAME})(?:[@#](?P<version>{VERSION}))?")
_OF_SHAPE = (Verdict.STRUCTURE, Verdict.OUTSIDE)


class Selection:
    def __init__(self, named: Sequence[str], home: Path, catalog: Catalog) -> None:
        """Each is a file, a folder, a package's name, a canonical URL, or a profile's id."""
        self._packages = Packages(home)
        self._cache = catalog.cache
        self._shared: Path | None = None
        #: What the user should know, such as dependencies that are not here.
        self.warnings: list[str] = []
        #: Whether any resource so far was of a type that a named profile is for.
        self.was_applied = False
        sources = self._sources = {name: self._package(name) for name in dict.fromkeys(named)}
        self._named = [package for package in sources.values() if package]
        singles = [
            name for name, package in sources.items() if not package and not Path(name).is_dir()
        ]
        self.packages = self._with_dependencies([*self._named, *self._holding(singles)])
        libraries = [package.library for package in self.packages]
        self.registry = catalog.registry.with_libraries(libraries)
        self.definitions = Definitions(libraries, ValueSets(self.registry))
        self._by_type: dict[str, list[str]] = {}
        # A profile that is named by itself goes before a package's profiles for its type.
        self.singles = list(map(self._structure, singles))
        loose = [package for package in self._named if package.name is None]
        self.singles += [self._structure(url) for package in loose for url in package.profiles]
        for package in (each for each in self._named if each not in loose):
            for url, type_name in package.profiles.items():
                self._by_type.setdefault(type_name, []).append(url)

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.definitions, self._cache)

    @cached_property
    def compiler(self) -> Compiler:
        return Compiler(self.definitions)

    def types(self) -> list[str]:
        named = (each.type for each in self.singles if each.kind == "resource")
        return list(dict.fromkeys([*named, *self._by_type]))

    def named_by(self, name: str) -> list[Structure]:
        if (package := self._sources[name]) is None:
            return [self._structure(name)]
        defined = [e.url for e in package.library.entries if e.resource_type == r4.STRUCTURE]
        return list(map(self._structure, package.profiles or defined))

    def only(self, name: str) -> Structure:
        if len(named := self.named_by(name)) != 1:
            raise NotecoderError(
                f"{name} holds {len(named)} profiles. Name one, with --profile {name}. "
                f"To see them: notecoder profiles list {name}"
            )
        return named[0]

    def names(self) -> list[str]:
        return [
            *(str(each) for each in self._named if each.name),
            *(each.canonical for each in self.singles),
        ]

    def digest(self) -> str:
        """Changes when a definition does, even under the same name and version."""
        return hashlib.sha256("".join(p.digest() for p in self.packages).encode()).hexdigest()[:16]

    def not_enforced(self, *type_names: str) -> list[str]:
        """What neither the grammars nor validation can hold resources of these types to."""
        profiles = [each for name in type_names for each in self.profiles_for(name)]
        gaps = [
            gap for each in profiles for gap in self.compiler.gaps(each) if not gap.checked_later
        ]
        return [*self.warnings, *dict.fromkeys(f"{gap.path}: {gap.what}." for gap in gaps)]

    def require_profiles(self, *type_names: str) -> None:
        """To name nothing that a resource can conform to is a mistake, not a pass."""
        for each in (each for each in self.singles if each.kind != "resource"):
            raise NotecoderError(f"{each.url} is a profile of {each.type}, not of a resource.")
        if self._sources and not self.types():
            raise NotecoderError(f"{', '.join(self._sources)}: no profile of a resource is named.")
        if self._sources and type_names and not set(type_names) & set(self.types()):
            raise NotecoderError(
                f"The profiles are for {', '.join(self.types())}, which no note gives."
            )

    def profiles_for(self, type_name: str) -> list[Structure]:
        """A resource of this type must conform to one of these, if there are any."""
        own = [each for each in self.singles if each.type == type_name]
        return own or list(map(self._structure, self._by_type.get(type_name, ())))

    def issues(self, resource: Json) -> list[Issue]:
        """Of a resource, and of those in its entries: by their claims, and by what was named."""
        self.validator.forget()
        top = Place.of(resource)
        try:
            found = self.validator.issues(top)
            for place in _with_entries(top):
                profiles = self.profiles_for(str(place.resource.get("resourceType")))
                self.was_applied |= bool(profiles)
                claimed = set(map(self.definitions.find, claims_of(place.resource)))
                # A package's profile of a Bundle is for one kind of Bundle, such as a document.
                is_carrier = place.resource.get("resourceType") == "Bundle" and not set(
                    profiles
                ) & set(self.singles)
                if not (claimed & set(profiles) or is_carrier):
                    found = found + closest(
                        self.validator.against(place, each) for each in profiles
                    )
        except RecursionError:
            return [
                top.issue(Verdict.STRUCTURE, "Its elements or references nest too deep to check.")
            ]
        return list(dict.fromkeys(found))

    def _package(self, name: str) -> Package | None:
        path = Path(name).expanduser()
        if path.is_dir() and self._packages.shared(path):
            self._shared = path
            return None
        if path.exists() or (
            not re.match("[a-z]+://|urn:", name) and re.search(r"[/\\]|\.(json|xml|tgz)$", name)
        ):
            package = self._packages.read(path)
            self.warnings += package.faults
            if package.name is None:
                _check_shapes(package, name)
            return package
        found = _PACKAGE.fullmatch(name)
        return self._packages.find(found["name"], found["version"], self._shared) if found else None

    def _holding(self, urls: Sequence[str]) -> Iterator[Package]:
        """The shared cache's packages that may define these URLs, or the named files' bases."""
        loose = (package.library for package in self._named if package.name is None)
        bases = [
            str(each.read(at).get("baseDefinition"))
            for each in loose
            for at in range(len(each.entries))
        ]
        pending = {url for url in (*urls, *bases) if ":" in url and not url.startswith(r4.BASE_URL)}
        for package in (*self._named, *self._packages.kept()) if pending else ():
            pending = {url for url in pending if not _defines(package, url)}
        for folder in self._packages.shared(self._shared) if pending else ():
            with suppress(OSError, ValueError, KeyError, TypeError):
                canonical = json.loads((folder / "package" / "package.json").read_bytes())[
                    "canonical"
                ]
                if any(url.startswith(f"{canonical}/") for url in pending):
                    package = self._packages.read(folder)
                    pending = {url for url in pending if not _defines(package, url)}
                    yield package

    def _with_dependencies(self, first: list[Package]) -> list[Package]:
        found = {str(each) if each.name else id(each): each for each in first}
        pending, lacking = list(found.values()), []
        for package in pending:
            for name, version in package.dependencies.items():
                if any(each.name == name for each in pending):
                    continue
                if needed := self._packages.find(name, version, self._shared):
                    pending.append(found.setdefault(str(needed), needed))
                else:
                    lacking.append(f"{name}@{version}")
        if lacking:
            self.warnings.append(
                f"These dependencies are not here: {', '.join(dict.fromkeys(lacking))}."
            )
        return [
            *found.values(),
            *(each for each in self._packages.kept() if str(each) not in found),
        ]

    def _structure(self, name: str) -> Structure:
        urls = [name] if ":" in name else self.definitions.urls_named(name)
        if len(urls) > 1:
            raise NotecoderError(
                f"{name} is the id of several profiles. Name one: {', '.join(urls)}."
            )
        found = self.definitions.find(urls[0]) if urls else None
        if found is None or name.partition("|")[2] not in ("", found.version):
            raise NotecoderError(
                f"{name}: no such file, package, profile or resource type is here. "
                "See what is with: notecoder profiles list. "
                "Get a package with: notecoder profiles fetch NAME@VERSION"
            )
        return found


def _defines(package: Package, canonical: str) -> bool:
    url, _, version = canonical.partition("|")
    positions = package.library.positions(r4.STRUCTURE, url)
    return any(version in ("", package.library.entries[at].version) for at in positions)


def _with_entries(place: Place) -> Iterator[Place]:
    yield place
    if place.resource.get("resourceType") == "Bundle":
        bundle = place.with_entries()
        for _, entry in objects_in(place.resource, "entry"):
            if isinstance(entry.get("resource"), dict):
                yield from _with_entries(bundle.holding(entry["resource"]))


def _check_shapes(package: Package, name: str) -> None:
    """A slip in a profile that was written by hand would otherwise drop a rule without a word."""
    for fault in package.faults:
        raise NotecoderError(fault)
    for at, entry in enumerate(package.library.entries):
        if len(package.library.positions(entry.resource_type, entry.url)) > 1:
            raise NotecoderError(f"{name}: holds two definitions of {entry.url}.")
        if entry.resource_type == r4.STRUCTURE:
            issues = Validator(base_definitions(), invariants=False).issues(
                Place.of(package.library.read(at))
            )
            for issue in issues:
                verdict, in_rules = issue.finding.verdict, ".differential." in issue.path
                if issue.is_error and (
                    verdict in _OF_SHAPE or (verdict is Verdict.CARDINALITY and in_rules)
                ):
                    raise NotecoderError(
                        f"{name}: {entry.url}: {issue.path}: {issue.finding.message}"
                    )
