"""StructureDefinitions by canonical URL, as trees of elements joined with their types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from weakref import WeakKeyDictionary

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.profiles.definitions import r4
from notecoder.profiles.definitions.differential import DifferentialError, derive
from notecoder.profiles.definitions.elements import Element, from_snapshot, merged
from notecoder.profiles.definitions.value_sets import R4_VALUE_SETS, ValueSets
from notecoder.terminologies.stores.library import Library
from notecoder.terminologies.stores.registry import Registry

MAX_DERIVATIONS = 50
_FHIR_TYPE = f"{r4.BASE_URL}structuredefinition-fhir-type"
#: What a type's root says that holds wherever the type is used.
_OF_A_TYPE = ("constraint", "binding", "fixed", "pattern", "maxLength")
ABSTRACT_RESOURCES = ("Resource", "DomainResource")


@dataclass(frozen=True, eq=False)
class Structure:
    url: str
    version: str | None
    type: str
    kind: str
    base: str | None
    root: Element
    contexts: Sequence[Json]

    @property
    def is_profile(self) -> bool:
        return self.url != r4.BASE_URL + self.type

    @property
    def canonical(self) -> str:
        return f"{self.url}|{self.version}" if self.version else self.url

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True, eq=False)
class Typed:
    """An element as one of its types, with all the children and rules that it has as such."""

    element: Element
    type: str
    #: The definition that its children come from, where the element spells out none of its own.
    source: Structure | Element | None = None
    #: The profile that its type names, if that is not loaded.
    lacking: str | None = None
    #: An id or an extension's URL, which takes no extensions.
    is_attribute: bool = False

    @property
    def is_primitive(self) -> bool:
        return self.type[0].islower()

    @cached_property
    def is_resource(self) -> bool:
        is_defined = isinstance(self.source, Structure) and self.source.kind == "resource"
        return is_defined or self.type in ABSTRACT_RESOURCES

    @property
    def targets(self) -> list[str]:
        return [url for kind in self.element.types for url in kind.get("targetProfile", ())]


class Definitions:
    def __init__(self, libraries: Sequence[Library], value_sets: ValueSets) -> None:
        """Of two definitions with one URL, that of the earlier library counts."""
        self.value_sets = value_sets
        self._registry = Registry([]).with_libraries([*libraries, r4.library()])
        self._structures: dict[str, Structure | None] = {}
        self.as_extension = cache(self._as_extension)
        self._deriving: list[str] = []
        self._keys: WeakKeyDictionary[Element, dict[str, list[Typed]]] = WeakKeyDictionary()

    def find(self, canonical: str) -> Structure | None:
        """A version that is not loaded gives way to one that is."""
        if canonical not in self._structures:
            url, _, version = canonical.partition("|")
            if version:
                found = self._registry.resource(r4.STRUCTURE, url, version)
                usual = self.find(url)
                is_other = found and usual and usual.version != version
                self._structures[canonical] = self._built(found) if is_other else usual
            else:
                found = self._registry.resource(r4.STRUCTURE, url)
                self._structures[canonical] = found and self._built(found)
        return self._structures[canonical]

    def urls_named(self, name: str) -> list[str]:
        return self._registry.urls(r4.STRUCTURE, name)

    def of_type(self, type_name: str) -> Structure:
        if (found := self.find(r4.BASE_URL + type_name)) is None:
            raise NotecoderError(f"FHIR R4 has no type {type_name}.")
        return found

    def lineage(self, structure: Structure) -> list[Structure]:
        """It and its bases, as far as they are loaded."""
        line = [structure]
        while (base := line[-1].base and self.find(line[-1].base)) and base not in line:
            line.append(base)
        return line

    def keys(self, element: Element) -> dict[str, list[Typed]]:
        """Its JSON keys, each with an entry for each profile of its type. One of them must fit."""
        if element not in self._keys:
            self._keys[element] = (
                self._of_choice(element) if element.is_choice else self._by_key(element)
            )
        return self._keys[element]

    def as_typed(self, element: Element, structure: Structure) -> Typed:
        root = structure.root
        inherited = {key: root.fields[key] for key in _OF_A_TYPE if key in root.fields}
        children = root.children | element.children
        # A snapshot may spell out a type's children without what the type's profile says of them.
        for name in root.children.keys() & element.children.keys() if structure.is_profile else ():
            children[name] = element.children[name].within(root.children[name])
        joined = Element(merged(inherited, element.fields), children)
        spelt_out = bool(element.children) and structure.kind != "resource"
        return Typed(joined, structure.type, None if spelt_out else structure)

    def _as_extension(self, holder: Element, extension: Structure) -> Typed:
        return self.as_typed(Element(holder.fields), extension)

    def _by_key(self, element: Element) -> dict[str, list[Typed]]:
        if reference := element.fields.get("contentReference"):
            first, *names = reference.partition("#")[2].split(".")
            target = self.of_type(first).root
            for name in names:
                target = target.children[name.partition(":")[0]]
            joined = Element(
                merged(target.fields, element.fields), target.children | element.children
            )
            return {
                element.name: [
                    Typed(joined, "BackboneElement", None if element.children else target)
                ]
            }
        keys: dict[str, list[Typed]] = {}
        for kind in element.types:
            one = element.changed(type=[kind])
            keys.setdefault(element.key_for(kind["code"]), []).extend(self._typed(one, kind))
        return keys

    def _typed(self, element: Element, kind: Json) -> list[Typed]:
        if kind["code"].startswith("http://hl7.org/fhirpath/"):
            marked = (
                e.get("valueUrl") for e in kind.get("extension", ()) if e["url"] == _FHIR_TYPE
            )
            # R4 gives a resource's id the type string, by a known mistake.
            if element.fields.get("base", {}).get("path") == "Resource.id":
                return [self.as_typed(element, self.of_type("id"))]
            return [Typed(element, next(marked, None) or "string", is_attribute=True)]
        base, options = self.of_type(kind["code"]), []
        for url in kind.get("profile", ()):
            profile = self.find(url)
            options.append(
                self.as_typed(element, profile) if profile else self._unknown(element, base, url)
            )
        return options or [self.as_typed(element, base)]

    def _unknown(self, element: Element, base: Structure, url: str) -> Typed:
        typed = self.as_typed(element, base)
        if base.type != "Extension":
            return replace(typed, lacking=url)
        children = typed.element.children
        children["url"] = children["url"].changed(fixed=url.partition("|")[0])
        return replace(typed, lacking=url, source=None)

    def _of_choice(self, element: Element) -> dict[str, list[Typed]]:
        """Slices of a choice are by type, so each simply stands in for its key."""
        required = [each for each in element.slices.values() if each.least]
        closed = required or (element.slices and element.slicing.get("rules") == "closed")
        keys = {} if closed else self._by_key(element)
        for each in required or element.slices.values():
            joined = Element(merged(element.fields, each.fields), element.children | each.children)
            for key, options in self._by_key(joined).items():
                keys[key] = options if each.most != 0 else []
        allowed = {element.key_for(kind["code"]) for kind in element.types}
        return {key: options for key, options in keys.items() if options and key in allowed}

    def _children_of(self, element: Element) -> Mapping[str, Element]:
        options = [typed for each in self._by_key(element).values() for typed in each]
        if len(options) == 1:
            return options[0].element.children
        shared = {typed.type for typed in options}
        common = self.of_type(shared.pop() if len(shared) == 1 else "Element")
        return common.root.children | element.children

    def _built(self, resource: Json) -> Structure:
        url = resource["url"]
        if url in self._deriving or len(self._deriving) > MAX_DERIVATIONS:
            raise NotecoderError(
                f"{url}: derives from itself, or from over {MAX_DERIVATIONS} bases."
            )
        self._deriving.append(url)
        try:
            return Structure(
                url,
                resource.get("version"),
                resource["type"],
                resource["kind"],
                resource.get("baseDefinition"),
                self._root(resource),
                resource.get("context", ()),
            )
        except DifferentialError as error:
            raise NotecoderError(f"{url}: {error}.") from None
        except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
            raise NotecoderError(f"{url}: not a sound StructureDefinition ({error!r}).") from None
        finally:
            self._deriving.pop()

    def _root(self, resource: Json) -> Element:
        if elements := resource.get("snapshot", {}).get("element"):
            return from_snapshot(elements)
        if (base := self.find(resource["baseDefinition"])) is None:
            raise DifferentialError(
                f"its base {resource['baseDefinition']} is not loaded. "
                "Fetch that package, or name it with another --profile"
            )
        if base.type != resource["type"]:
            raise DifferentialError(f"it is for {resource['type']}, and its base for {base.type}")
        root = derive(
            base.root, resource.get("differential", {}).get("element", ()), self._children_of
        )
        if base.type == "Extension" and "fixed" not in (url := root.children["url"]).fields:
            root.children["url"] = url.changed(fixed=resource["url"])
        return root


def least_of(element: Element) -> int:
    """A required slice requires its element."""
    return max(element.least, sum(map(least_of, element.slices.values())))


@cache
def base_definitions() -> Definitions:
    return Definitions([], R4_VALUE_SETS)
