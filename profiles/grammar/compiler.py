"""Compiles profiles into grammars, and lists what a grammar cannot state.

Each type, and each profile of one, is a rule that is compiled on first use and then kept.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import permutations

from notecoder.profiles.definitions import r4
from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.key_order import in_order
from notecoder.profiles.definitions.structures import (
    ABSTRACT_RESOURCES,
    Definitions,
    Structure,
    Typed,
    base_definitions,
    least_of,
)
from notecoder.profiles.grammar.accept import accepts
from notecoder.profiles.grammar.gaps import Gap, gaps_of
from notecoder.profiles.grammar.nodes import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Member,
    Node,
    Object,
    Pattern,
    Rule,
    Slot,
    rules_used,
)
from notecoder.profiles.grammar.primitives import primitive, reference_to
from notecoder.profiles.grammar.propagation import PROPAGATED, propagated
from notecoder.profiles.grammar.slices import array_of

_STRENGTHS = ("required", "extensible", "preferred")
#: A slot's vocabulary is a value set's URL, for whole Codings; or this and a system, for codes.
CODES_OF = "codes of "
#: A reference to more types than this cannot also have a `type`, which would take a rule for each.
_MOST_TYPED = 10
_ANY_RESOURCE = "Resource"


class _Rules(Mapping[str, Node]):
    def __init__(self) -> None:
        self.gaps: dict[str, list[Gap]] = {}
        self.being_compiled: list[str] = []
        self._makers: dict[str, Callable[[], Node]] = {}
        self._compiled: dict[str, Node] = {}

    def named(self, name: str, make: Callable[[], Node]) -> Rule:
        self._makers.setdefault(name, make)
        return Rule(name)

    def __getitem__(self, name: str) -> Node:
        if name not in self._compiled:
            self.gaps[name] = []
            self.being_compiled.append(name)
            try:
                self._compiled[name] = self._makers[name]()
            finally:
                self.being_compiled.pop()
        return self._compiled[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


class Compiler:
    def __init__(self, definitions: Definitions, *, contained: bool = False) -> None:
        """`contained` resources may be of any type, which draws all of R4 into a grammar."""
        self._definitions = definitions
        self._contained = contained
        self._rules = _Rules()

    def grammar(self, structure: Structure) -> Grammar:
        return Grammar(self._rule(structure), self._rules)

    def gaps(self, structure: Structure) -> list[Gap]:
        """Those of the resources that it may hold are left to those resources."""
        apart = {_ANY_RESOURCE, *r4.resource_types()} - {self._rule(structure).name}
        used = rules_used(self.grammar(structure), apart)
        return list(dict.fromkeys(gap for name in used for gap in self._rules.gaps[name]))

    @property
    def _gaps(self) -> list[Gap]:
        return self._rules.gaps[self._rules.being_compiled[-1]]

    def _rule(self, structure: Structure) -> Rule:
        if structure.url == r4.BASE_URL + "DomainResource" or structure.type == _ANY_RESOURCE:
            return self._rules.named(_ANY_RESOURCE, self._any_resource)
        versioned = f"{structure.url}|{structure.version or ''}"
        return self._rules.named(
            versioned if structure.is_profile else structure.type,
            lambda: self._whole(structure),
        )

    def _whole(self, structure: Structure) -> Node:
        typed = Typed(structure.root, structure.type)
        self._gaps.extend(gaps_of(self._definitions, typed))
        node = self._complex(typed) if not typed.is_primitive else self._primitive(typed)
        return self._as_resource(structure.type, node) if structure.kind == "resource" else node

    def _any_resource(self, but: frozenset[str] = frozenset()) -> Node:
        types = (name for name in r4.resource_types() if name not in but)
        return Choice(tuple(self._rule(self._definitions.of_type(name)) for name in types))

    def _as_resource(self, type_name: str, node: Node) -> Node:
        assert isinstance(node, Object)
        named = Member("resourceType", {"resourceType": Fixed(type_name)}, required=True)
        return Object((named, *node.members))

    def _node(self, typed: Typed) -> Node:
        element, source = typed.element, typed.source
        self._gaps.extend(gaps_of(self._definitions, typed))
        if "fixed" in element.fields:
            return Fixed(in_order(element.fields["fixed"], self._base_of(typed)))
        if typed.is_primitive:
            return self._primitive(typed)
        if typed.is_resource:
            return self._resource(typed)
        plain = source is not None and not PROPAGATED & element.fields.keys()
        if plain and isinstance(source, Element):
            return self._rules.named(source.id, lambda: self._complex(Typed(source, typed.type)))
        if not (plain and isinstance(source, Structure)) or element.bound_to(*_STRENGTHS):
            return self._complex(typed)
        if types := self._target_types(typed):
            name = f"{self._rule(source).name}({','.join(types)})"
            return self._rules.named(name, lambda: self._complex(typed))
        return self._rule(source)

    def _base_of(self, typed: Typed) -> Element:
        return base_definitions().of_type(typed.type).root

    def _resource(self, typed: Typed) -> Node:
        assert isinstance(typed.source, Structure)
        if typed.type in ABSTRACT_RESOURCES:
            but = typed.element.fields.get("other_than_types")
            return self._any_resource(but) if but else self._rule(typed.source)
        if typed.element.children == typed.source.root.children:
            return self._rule(typed.source)
        return self._as_resource(typed.type, self._complex(typed))

    def _target_types(self, typed: Typed) -> tuple[str, ...]:
        """Empty if any type will do."""
        targets = [
            self._definitions.find(url) for url in typed.targets if typed.type == "Reference"
        ]
        types = {target.type if target else _ANY_RESOURCE for target in targets}
        return () if _ANY_RESOURCE in types else tuple(sorted(types))

    def _primitive(self, typed: Typed) -> Node:
        fields, form = typed.element.fields, primitive(typed.type)
        excluded = frozenset(value for _, value in fields.get("other_than", ()))
        if "pattern" in fields:
            return Fixed(fields["pattern"])
        listed = fields.get("among") or [each["code"] for each in self._listed(typed) or ()]
        if isinstance(form, Choice):
            listed = [True, False]
        if listed and (excluded or not isinstance(form, Choice)):
            allowed = (code for code in dict.fromkeys(listed) if code not in excluded)
            return Choice(tuple(Fixed(code) for code in allowed if accepts(Grammar(form), code)))
        if "refers_to" in fields:
            return reference_to(fields["refers_to"], local=self._contained)
        if excluded and isinstance(form, Pattern):
            return replace(form, excluded=excluded)
        rule = self._rules.named(typed.type, lambda: form)
        return Slot(CODES_OF + fields["of_system"], rule) if "of_system" in fields else rule

    def _listed(self, typed: Typed) -> list[dict[str, str]] | None:
        url = typed.element.bound_to("required")
        return self._definitions.value_sets.codings(url) if url else None

    def _complex(self, typed: Typed) -> Node:
        element = typed.element
        targets = self._target_types(typed) or (
            r4.resource_types() if typed.type == "Reference" else ()
        )
        node = _either(
            [
                self._object(children)
                for codes in self._codes_by_system(typed).items() or [None]
                for children in _forms(typed, propagated(self._definitions, typed, targets, codes))
            ]
        )
        url = element.bound_to(*_STRENGTHS)
        is_open = not any(
            {"fixed", "pattern"} & each.fields.keys()
            for each in (element, *element.children.values())
        )
        return Slot(url, node) if url and typed.type == "Coding" and is_open else node

    def _codes_by_system(self, typed: Typed) -> dict[str, list[str]]:
        """Of a required binding. A system has no codes here if they cannot be listed."""
        url = typed.element.bound_to("required")
        if not url or not {"system", "code"} <= typed.element.children.keys():
            return {}
        value_sets = self._definitions.value_sets
        by_system = {
            system: [each["code"] for each in value_sets.codings(url, system) or ()]
            for system in value_sets.systems(url)
        }
        return {
            system: codes for system, codes in by_system.items() if codes or not self._listed(typed)
        }

    def _object(self, children: Mapping[str, Element]) -> Object:
        members = (self._member(child) for child in children.values() if child.most != 0)
        return Object(tuple(member for member in members if member.keys))

    def _member(self, element: Element) -> Member:
        keys: dict[str, Node] = {}
        companions = set()
        if element.name == "contained" and not (self._contained or least_of(element)):
            return Member(element.stem, {})
        for key, options in self._definitions.keys(element).items():
            if element.repeats:
                keys[key] = array_of(self._definitions, element, self._item, self._gaps)
            else:
                keys[key] = _either([self._node(typed) for typed in options])
            typed = options[0]
            is_bare = typed.is_attribute or typed.type == "xhtml" or "fixed" in typed.element.fields
            if typed.is_primitive and not is_bare:
                extras = self._extras(typed)
                keys[f"_{key}"] = (
                    Array(Choice((extras, Fixed(None)))) if element.repeats else extras
                )
                if element.repeats or _needs_value(typed):
                    companions.add(f"_{key}")
        return Member(element.stem, keys, least_of(element) > 0, frozenset(companions))

    def _item(self, element: Element) -> Node:
        options = self._definitions.keys(element).get(element.name, ())
        return _either([self._node(typed) for typed in options])

    def _extras(self, typed: Typed) -> Node:
        """What `_key` holds: a primitive's extensions, which may say why it has no value."""
        children = self._definitions.of_type("Element").root.children
        extension = typed.element.children.get("extension", children["extension"])

        def make() -> Node:
            return self._object(
                children | {"extension": extension.changed(min=max(1, extension.least))}
            )

        return make() if extension.slices else self._rules.named("Element's extensions", make)


def _either(options: list[Node]) -> Node:
    return options[0] if len(options) == 1 else Choice(tuple(options))


def _forms(typed: Typed, children: dict[str, Element]) -> Iterator[dict[str, Element]]:
    """An extension has a value or parts. A reference's text and its type must not disagree."""
    if typed.type == "Extension":
        is_simple = "fixed" in children["url"].fields and not children["extension"].slices
        pairs = list(permutations(("value[x]", "extension")))
        for has, lacks in pairs[:1] if is_simple and children["value[x]"].most != 0 else pairs:
            if children[has].most != 0 and not least_of(children[lacks]):
                present = children[has].changed(min=max(1, children[has].least))
                yield children | {has: present, lacks: children[lacks].changed(max="0")}
    elif typed.type == "Reference" and len(types := children["type"].fields["among"]) > 1:
        text, kind = children["reference"], children["type"]
        if not kind.least:
            yield children | {"type": kind.changed(max="0")}
        for each in types if kind.most != 0 and (len(types) <= _MOST_TYPED or kind.least) else ():
            yield children | {
                "reference": text.changed(refers_to=(each,)),
                "type": kind.changed(min=1, among=[each]),
            }
    else:
        yield children


def _needs_value(typed: Typed) -> bool:
    element = typed.element
    value = element.children.get("value")
    demanded = {"pattern", "among"} & element.fields.keys()
    is_id = element.name == "id"
    return bool(demanded or is_id or element.bound_to("required") or (value and value.least))


@cache
def _base_compiler() -> Compiler:
    return Compiler(base_definitions())


def compile_resource(resource_type: str) -> Grammar:
    """The grammar of a resource type in base R4."""
    return _base_compiler().grammar(base_definitions().of_type(resource_type))
