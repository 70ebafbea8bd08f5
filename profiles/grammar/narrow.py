"""Narrows a resource's grammar to what the evidence allows.

Evidence is JSON, in which one item may stand for a list of one. Its leaves are values, or one of:

- a `Slot`, to be decoded from a vocabulary;
- `OPEN`, for any value that the definition allows (of an object, its required elements);
- `ABSENT`, for a data-absent reason.

Optional elements with no evidence (or `None`) are shut out, so a model cannot invent them.
Required ones are marked absent. A value that the definition fixes is no evidence, so it is never
filled in. Generation follows the order of the evidence.
"""

from collections.abc import Iterable
from enum import Enum

from notecoder.common.json import Json
from notecoder.profiles.grammar.accept import accepts, has_room
from notecoder.profiles.grammar.nodes import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Items,
    Member,
    Mixed,
    Node,
    Object,
    Slot,
)


class Blank(Enum):
    OPEN = "open"
    ABSENT = "absent"


OPEN, ABSENT = Blank.OPEN, Blank.ABSENT
_UNKNOWN = "unknown"
DATA_ABSENT = {
    "extension": [
        {"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": _UNKNOWN}
    ]
}


class EvidenceError(ValueError):
    """The evidence does not fit the definition. The message gives the path, never the value."""

    def __init__(self, path: tuple[str, ...], cause: str) -> None:
        super().__init__(f"{'.'.join(path)}: {cause}")
        self.path = path
        self.cause = cause


NO_PLACE = "there is no place for it"
_NOT_GIVEN = "it is required, the note does not give it, and it cannot be marked absent"


def narrow(grammar: Grammar, evidence: Json) -> Grammar:
    return Grammar(_narrow(grammar, grammar.start, evidence, ()), grammar.rules)


def only_value(node: Node, in_slots: Json = None) -> Json:
    """The one document of a grammar that was narrowed to evidence with no other open choice."""
    if isinstance(node, Object):
        return {
            key: only_value(each, in_slots)
            for member in node.members
            for key, each in member.keys.items()
        }
    if isinstance(node, Items):
        return [only_value(item, in_slots) for item in node.items]
    if isinstance(node, Slot):
        return in_slots
    assert isinstance(node, Fixed)
    return node.value


def _narrow(grammar: Grammar, node: Node, evidence: Json, path: tuple[str, ...]) -> Node:
    node = grammar.resolve(node)
    if isinstance(node, Array | Mixed):
        return _narrow_array(grammar, node, evidence, path)
    if isinstance(evidence, Slot):
        return evidence
    if isinstance(node, Object) and isinstance(evidence, dict | Blank):
        return _narrow_object(grammar, node, evidence, path)
    if isinstance(node, Choice) and evidence is OPEN:
        return Choice(tuple(_narrow(grammar, option, OPEN, path) for option in node.options))
    if isinstance(node, Choice) and (isinstance(evidence, dict) or evidence is ABSENT):
        return _first_fitting(grammar, node.options, evidence, path)[1]
    if evidence is OPEN:
        return node
    # Where a code must be given, FHIR's own "unknown" is the way to say that it is absent.
    value = _UNKNOWN if evidence is ABSENT and node == Fixed(_UNKNOWN) else evidence
    if not accepts(grammar, value, node):
        raise EvidenceError(path, _NOT_GIVEN if evidence is ABSENT else "the value is not allowed")
    return Fixed(value)


def _first_fitting(
    grammar: Grammar, options: Iterable[Node | None], evidence: Json, path: tuple[str, ...]
) -> tuple[int, Node]:
    errors = []
    for at, option in enumerate(options):
        try:
            if option is not None:
                return at, _narrow(grammar, option, evidence, path)
        except EvidenceError as error:
            errors.append(error)
    raise errors[0] if errors else EvidenceError(path, "it has too many items")


def _narrow_array(
    grammar: Grammar, node: Array | Mixed, evidence: Json, path: tuple[str, ...]
) -> Node:
    parts = node.parts if isinstance(node, Mixed) else (node,)
    given = evidence if isinstance(evidence, list) else [evidence]
    # An extension that a profile adds is apart from ours. Any other item would say more.
    may_add = isinstance(evidence, Blank) or path[-1:] == ("extension",)
    blank = OPEN if evidence is OPEN else ABSENT
    if isinstance(evidence, Blank) and any(part.min_items for part in parts):
        given = []
    filled: list[list[Node]] = [[] for _ in parts]
    items = []
    for item in given:
        free = (
            p.item if len(f) != p.max_items else None for p, f in zip(parts, filled, strict=True)
        )
        at, narrowed = _first_fitting(grammar, free, item, path)
        filled[at].append(narrowed)
        items.append(narrowed)
    for part, found in zip(parts, filled, strict=True):
        for _ in range(part.min_items - len(found)):
            if not may_add:
                raise EvidenceError(path, "it lacks an item that is required")
            found.append(_narrow(grammar, part.item, blank, path))
            items.append(found[-1])
    if not has_room(node, len(items)):
        raise EvidenceError(path, "the number of items is not allowed")
    in_parts = isinstance(node, Mixed) and node.ordered
    return Items(tuple([item for found in filled for item in found] if in_parts else items))


def _narrow_object(grammar: Grammar, node: Object, evidence: Json, path: tuple[str, ...]) -> Node:
    members: dict[str, Member] = {}
    for key, value in _given(grammar, node, evidence).items():
        member = node.member_with(key)
        if member is None or member.name in members:
            raise EvidenceError((*path, key), NO_PLACE)
        members[member.name] = _narrow_member(grammar, member, [key], value, path)
    for member in node.members:
        is_value = evidence is ABSENT and member.name == "value" and "url" in members
        if (member.required or is_value) and member.name not in members:
            keys = [key for key in member.keys if not key.startswith("_")]
            blank = OPEN if evidence is OPEN else ABSENT
            members[member.name] = _narrow_member(grammar, member, keys, blank, path)
    if not members:
        raise EvidenceError(path, "an element cannot be empty")
    return Object(tuple(members.values()))


def _given(grammar: Grammar, node: Object, evidence: Json) -> dict[str, Json]:
    if not isinstance(evidence, Blank):
        return {key: value for key, value in evidence.items() if value is not None}
    if evidence is OPEN:
        return {}
    named, value = node.member_with("url"), any(m.name == "value" for m in node.members)
    url = grammar.resolve(named.keys["url"]) if named and named.required else None
    if not isinstance(url, Fixed):
        return dict(DATA_ABSENT) if not any(member.required for member in node.members) else {}
    # An extension says that its value is absent, or its parts do.
    has_parts = any(member.name == "extension" and member.required for member in node.members)
    return {"url": url.value} | ({} if value or has_parts else DATA_ABSENT)


def _narrow_member(
    grammar: Grammar, member: Member, keys: list[str], evidence: Json, path: tuple[str, ...]
) -> Member:
    if evidence is ABSENT:
        keys = [f"_{k}" if f"_{k}" in member.keys.keys() - member.companions else k for k in keys]
    values = [
        DATA_ABSENT if evidence is ABSENT and key.startswith("_") else evidence for key in keys
    ]
    errors = []
    for key, value in zip(keys, values, strict=True):
        try:
            narrowed = _narrow(grammar, member.keys[key], value, (*path, key))
            return Member(member.name, {key: narrowed}, required=True)
        except EvidenceError as error:
            errors.append(error)
    raise errors[0]
