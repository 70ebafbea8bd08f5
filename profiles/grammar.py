"""One small typed form for JSON grammars. It knows nothing of FHIR or of any decoder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

#: Parsed JSON, with `Decimal` in place of `float`: in FHIR, precision is meaning.
Json: TypeAlias = Any


@dataclass(frozen=True, slots=True)
class Fixed:
    value: Json


@dataclass(frozen=True, slots=True)
class Pattern:
    """A string or a number whose text matches `regex` whole."""

    regex: str
    kind: Literal["string", "number"] = "string"
    #: A bound for generation only, so that a model cannot write without end.
    max_length: int = 200


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Array:
    item: "Node"
    min_items: int = 1
    max_items: int | None = None


@dataclass(frozen=True, slots=True)
class Items:
    """An array of exactly these items."""

    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Member:
    """One place in an object. At most one of its keys may appear."""

    name: str
    keys: Mapping[str, "Node"]
    required: bool = False


@dataclass(frozen=True, slots=True)
class Object:
    """Members in the order of generation. An object is never empty."""

    members: tuple[Member, ...]

    def member_with(self, key: str) -> Member | None:
        return next((member for member in self.members if key in member.keys), None)


@dataclass(frozen=True, slots=True)
class Rule:
    """Stands for a named rule of the grammar, which allows recursion."""

    name: str


@dataclass(frozen=True, slots=True)
class Slot:
    """A value that the model picks by spelling one of its terms, from the named vocabulary."""

    vocabulary: str


Node: TypeAlias = Fixed | Pattern | Choice | Array | Items | Object | Rule | Slot


@dataclass(frozen=True, slots=True)
class Grammar:
    start: Node
    rules: Mapping[str, Node] = field(default_factory=dict)

    def resolve(self, node: Node) -> Node:
        while isinstance(node, Rule):
            node = self.rules[node.name]
        return node

    def in_order(self, value: Json, node: Node | None = None) -> Json:
        """The value with its keys in this grammar's order. Unknown keys go last."""
        node = self.resolve(node or self.start)
        if isinstance(node, Array) and isinstance(value, list):
            return [self.in_order(item, node.item) for item in value]
        if isinstance(node, Object) and isinstance(value, dict):
            known = {
                key: self.in_order(value[key], child)
                for member in node.members
                for key, child in member.keys.items()
                if key in value
            }
            return known | {key: item for key, item in value.items() if key not in known}
        return value
