"""HL7's R4 StructureDefinitions, ValueSets and CodeSystems, by canonical URL."""

import json
import lzma
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from notecoder.profiles.grammar import Json

FHIR_VERSION = "4.0.1"
PACKAGE = f"hl7.fhir.r4.core#{FHIR_VERSION}"
BASE_URL = "http://hl7.org/fhir/StructureDefinition/"
DATA = Path(__file__).with_name("data") / "r4.jsonl.xz"


@cache
def _lines() -> dict[str, bytes]:
    # Each line starts {"url":"...", so only the definitions in use are ever parsed.
    lines = lzma.decompress(DATA.read_bytes()).split(b"\n")
    return {line.split(b'"', 4)[3].decode(): line for line in lines}


@cache
def definition(url: str) -> Json | None:
    line = _lines().get(url.partition("|")[0])
    return None if line is None else json.loads(line)


def structure(type_name: str) -> Json:
    found = definition(BASE_URL + type_name)
    if found is None:
        raise KeyError(f"R4 has no type {type_name}")
    return found


def expand(value_set_url: str) -> list[dict[str, str]] | None:
    """A value set's Codings, or None if it draws on content that the package does not list."""
    value_set = definition(value_set_url)
    if value_set is None or "compose" not in value_set:
        return None
    try:
        included, excluded = (
            {
                (coding["system"], coding["code"]): coding
                for rule in value_set["compose"].get(side, [])
                for coding in _selected(rule)
            }
            for side in ("include", "exclude")
        )
    except LookupError:
        return None
    return [coding for key, coding in included.items() if key not in excluded]


def _selected(rule: Json) -> Iterator[dict[str, str]]:
    for url in rule.get("valueSet", []):
        nested = expand(url)
        if nested is None or "system" in rule:
            raise LookupError(url)
        yield from nested
    if "system" not in rule:
        return
    system = definition(rule["system"]) or {}
    known = {concept["code"]: concept for concept in _flattened(system)}
    if "concept" in rule:
        concepts = [known.get(listed["code"], listed) for listed in rule["concept"]]
    elif system.get("content") == "complete":
        concepts = list(known.values())
    else:
        raise LookupError(rule["system"])
    for condition in rule.get("filter", []):
        if condition["op"] != "is-a":
            raise LookupError(condition["op"])
        family = set(_descendants(known, condition["value"]))
        concepts = [concept for concept in concepts if concept["code"] in family]
    for concept in concepts:
        shown = {"display": concept["display"]} if "display" in concept else {}
        yield {"system": rule["system"], "code": concept["code"], **shown}


def _flattened(parent: Json) -> Iterator[Json]:
    for concept in parent.get("concept", []):
        yield concept
        yield from _flattened(concept)


def _descendants(concepts: dict[str, Json], code: str) -> Iterator[str]:
    yield code
    concept = concepts[code]
    children = [child["code"] for child in concept.get("concept", [])]
    # A concept with two parents is nested under one, and named as a child by the other.
    children += [
        fact["valueCode"] for fact in concept.get("property", []) if fact["code"] == "child"
    ]
    for child in children:
        yield from _descendants(concepts, child)
