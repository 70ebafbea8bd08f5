"""Narrows a resource's grammar to what the evidence allows.

Evidence is JSON in shorthand: one item stands for a list of one, and a bare code stands for the
CodeableConcept that a required binding gives it. Its leaves are values, or one of:

- a `Slot`, to be decoded from a vocabulary;
- `OPEN`, for any value that the definition allows (of an object, its required elements);
- `ABSENT`, for a data-absent reason.

Optional elements with no evidence (or `None`) are shut out, so a model cannot invent them.
Required ones are marked absent. Generation follows the order of the evidence.
"""

from enum import Enum

from notecoder.profiles.grammar import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Items,
    Json,
    Member,
    Node,
    Object,
    Slot,
)
from notecoder.profiles.validate import structure_faults


class Gap(Enum):
    OPEN = "open"
    ABSENT = "absent"


OPEN, ABSENT = Gap.OPEN, Gap.ABSENT
DATA_ABSENT = {
    "extension": [
        {
            "url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason",
            "valueCode": "unknown",
        }
    ]
}


class EvidenceError(ValueError):
    """The evidence does not fit the definition. The message gives the path, never the value."""


def narrow(grammar: Grammar, evidence: Json) -> Grammar:
    return Grammar(_narrow(grammar, grammar.start, evidence, "$"), grammar.rules)


def _narrow(grammar: Grammar, node: Node, evidence: Json, path: str) -> Node:
    node = grammar.resolve(node)
    if isinstance(node, Array):
        return _narrow_array(grammar, node, evidence, path)
    if isinstance(evidence, Slot):
        return evidence
    if evidence is OPEN and not isinstance(node, Object):
        return node
    if isinstance(node, Object):
        evidence = _spelled_out(node, evidence)
        if isinstance(evidence, dict):
            return _narrow_object(grammar, node, evidence, path)
    if isinstance(node, Choice) and isinstance(evidence, str):
        evidence = _coding_of(node, evidence) or evidence
    if structure_faults(grammar, evidence, node):
        raise EvidenceError(f"{path}: the value does not fit the definition")
    return Fixed(evidence)


def _spelled_out(node: Object, evidence: Json) -> Json:
    if evidence is OPEN:
        return {next(iter(member.keys)): OPEN for member in node.members if member.required}
    if isinstance(evidence, str) and node.member_with("coding"):
        return {"coding": evidence}
    return DATA_ABSENT if evidence is ABSENT else evidence


def _narrow_array(grammar: Grammar, node: Array, evidence: Json, path: str) -> Node:
    listed = evidence if isinstance(evidence, list) else [evidence]
    if not node.min_items <= len(listed) <= (node.max_items or len(listed)):
        raise EvidenceError(f"{path}: the number of items does not fit the definition")
    return Items(tuple(_narrow(grammar, node.item, item, path) for item in listed))


def _narrow_object(grammar: Grammar, node: Object, evidence: dict[str, Json], path: str) -> Node:
    given = {key: value for key, value in evidence.items() if value is not None}
    for required in (member for member in node.members if member.required):
        if not given.keys() & required.keys.keys():
            key, child = next(iter(required.keys.items()))
            given[key] = child.value if isinstance(child, Fixed) else ABSENT
    members: dict[str, Member] = {}
    for key, value in given.items():
        member = node.member_with(key)
        if member is None or member.name in members:
            raise EvidenceError(f"{path}.{key}: the definition has no such element, or one only")
        if value is ABSENT and f"_{key}" in member.keys:
            key = f"_{key}"
        narrowed = _narrow(grammar, member.keys[key], value, f"{path}.{key}")
        members[member.name] = Member(member.name, {key: narrowed}, required=True)
    if not members:
        raise EvidenceError(f"{path}: an element cannot be empty")
    return Object(tuple(members.values()))


def _coding_of(choice: Choice, code: str) -> Json:
    for option in choice.options:
        if isinstance(option, Object):
            nodes = {key: node for member in option.members for key, node in member.keys.items()}
            if nodes.get("code") == Fixed(code):
                return {key: node.value for key, node in nodes.items() if isinstance(node, Fixed)}
    return None
