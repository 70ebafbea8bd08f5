"""Compiles R4 StructureDefinitions into grammars.

A grammar states required elements, types, cardinality, choice types, primitive formats and
required bindings. Each data type and backbone element is one rule, compiled on first use.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from notecoder.profiles.definitions import expand, structure
from notecoder.profiles.grammar import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Json,
    Member,
    Node,
    Object,
    Pattern,
    Rule,
)

_EXTENSIONS = "http://hl7.org/fhir/StructureDefinition/"
_NUMBERS = {"integer", "positiveInt", "unsignedInt", "decimal"}

# HL7's own patterns allow 30 February.
_YEAR = r"(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_BY_FOUR = r"(?:0[48]|[2468][048]|[13579][26])"
_DAY = (
    rf"(?:{_YEAR}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    rf"|(?:0[13578]|1[02])-31)|(?:[0-9]{{2}}{_BY_FOUR}|{_BY_FOUR}00)-02-29)"
)
_TIME = (
    r"T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,9})?"
    r"(?:Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
)
_MONTH = rf"{_YEAR}(?:-(?:0[1-9]|1[0-2]))?"
_STRICTER = {
    "date": f"{_MONTH}|{_DAY}",
    "dateTime": f"{_MONTH}|{_DAY}(?:{_TIME})?",
    "instant": _DAY + _TIME,
    # HL7's validator refuses a zero with an exponent, which its pattern allows.
    "decimal": r"-?(?:0(?:\.[0-9]+)?|[1-9][0-9]*(?:\.[0-9]+)?(?:[eE][+-]?[1-9][0-9]?)?)",
    # HL7's patterns for these backtrack badly, allow a blank value, or are missing.
    "base64Binary": r"[0-9a-zA-Z+/=]+",
    "string": r"\s*\S[\s\S]*",
    "markdown": r"\s*\S[\s\S]*",
    "xhtml": r"<div[\s\S]*",
}


@cache
def compile_resource(resource_type: str) -> Grammar:
    if structure(resource_type)["kind"] != "resource":
        raise KeyError(f"{resource_type} is not a resource type")
    return Grammar(Rule(resource_type), _RULES)


class _Rules(Mapping[str, Node]):
    """Rules by element path. Iteration covers those compiled so far."""

    def __init__(self) -> None:
        self._compiled: dict[str, Node] = {}

    def __getitem__(self, path: str) -> Node:
        if path not in self._compiled:
            self._compiled[path] = _compile(path)
        return self._compiled[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._compiled)

    def __len__(self) -> int:
        return len(self._compiled)


_RULES = _Rules()


def _compile(path: str) -> Node:
    definition = structure(path.partition(".")[0])
    if definition["kind"] == "primitive-type":
        return _primitive(definition)
    members = [
        _member(element)
        for element in definition["snapshot"]["element"]
        if element["path"].rpartition(".")[0] == path
        and element["max"] != "0"
        # An inline resource may be of any type. Whoever holds one checks it apart.
        and [kind["code"] for kind in element.get("type", [])] != ["Resource"]
    ]
    if definition["kind"] == "resource" and "." not in path:
        members.insert(0, Member("resourceType", {"resourceType": Fixed(path)}, required=True))
    return Object(tuple(members))


def _primitive(definition: Json) -> Node:
    name = definition["type"]
    if name == "boolean":
        return Choice((Fixed(True), Fixed(False)))
    [value] = [
        item for item in definition["snapshot"]["element"] if item["path"] == f"{name}.value"
    ]
    regex = _STRICTER.get(name) or _extension(value["type"][0], "regex")["valueString"]
    if name in _NUMBERS:
        # Nine digits always fit FHIR's 32 bits.
        return Pattern(regex, "number", max_length=9)
    return Pattern(regex)


def _extension(holder: Json, name: str) -> Json:
    return next(item for item in holder["extension"] if item["url"] == _EXTENSIONS + name)


def _member(element: Json) -> Member:
    name = element["path"].rpartition(".")[2]
    stem = name.removesuffix("[x]")
    keys: dict[str, Node] = {}
    if "contentReference" in element:
        keys[name] = Rule(element["contentReference"].removeprefix("#"))
    for kind in element.get("type", []):
        type_name = kind["code"]
        if type_name.startswith("http://hl7.org/fhirpath/"):
            # An attribute, such as an id or an extension's URL, which takes no extensions.
            keys[name] = Rule(_extension(kind, "structuredefinition-fhir-type")["valueUrl"])
            continue
        key = stem + type_name[0].upper() + type_name[1:] if stem != name else name
        bound = _bound(element, type_name)
        nested = type_name in ("BackboneElement", "Element")
        keys[key] = bound or Rule(element["path"] if nested else type_name)
        if type_name[0].islower() and not bound:
            # In place of a primitive's value, an extension may say why it is absent.
            keys[f"_{key}"] = Rule("Element")
    if element["max"] != "1":
        most = None if element["max"] == "*" else int(element["max"])
        keys = {key: Array(node, max(element["min"], 1), most) for key, node in keys.items()}
    return Member(stem, keys, required=element["min"] > 0)


def _bound(element: Json, type_name: str) -> Node | None:
    binding = element.get("binding", {})
    codings = expand(binding["valueSet"]) if binding.get("strength") == "required" else None
    if not codings:
        return None
    if type_name == "code":
        return Choice(tuple(Fixed(coding["code"]) for coding in codings))
    if type_name != "CodeableConcept":
        return None
    choice = Choice(tuple(map(_fixed_coding, codings)))
    return Object(
        (
            Member("coding", {"coding": Array(choice)}, required=True),
            Member("text", {"text": Rule("string")}),
        )
    )


def _fixed_coding(coding: Mapping[str, str]) -> Object:
    return Object(
        tuple(Member(key, {key: Fixed(value)}, key != "display") for key, value in coding.items())
    )
