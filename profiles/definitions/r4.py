"""HL7's R4 StructureDefinitions, as shipped."""

import json
import lzma
from functools import cache
from pathlib import Path

from notecoder.common.json import Json
from notecoder.terminologies.stores.library import Entry, Library

FHIR_VERSION = "4.0.1"
CORE = "hl7.fhir.r4.core"
PACKAGE = f"{CORE}#{FHIR_VERSION}"
BASE_URL = "http://hl7.org/fhir/StructureDefinition/"
DATA = Path(__file__).parents[1] / "data" / "r4.jsonl.xz"
STRUCTURE = "StructureDefinition"
#: The extension that holds each fact's quote. It is newer than R4.
DERIVATION = f"{BASE_URL}derivation-reference"
_NO_PROFILE = b'"derivation":"specialization"'
_DERIVATION_PARTS = {
    "reference": "Reference",
    "path": "string",
    "offset": "integer",
    "length": "integer",
}


@cache
def _lines() -> list[bytes]:
    return lzma.decompress(DATA.read_bytes()).split(b"\n")


@cache
def library() -> Library:
    # Each line starts {"url":"...", so only the definitions in use are ever parsed.
    urls = [line[:300].split(b'"', 4)[3].decode() for line in _lines()]
    entries = [
        Entry(STRUCTURE, url, FHIR_VERSION, url.rpartition("/")[2], ())
        for url in (*urls, DERIVATION)
    ]
    return Library(
        entries, lambda at: json.loads(_lines()[at]) if at < len(urls) else _derivation()
    )


@cache
def resource_types() -> tuple[str, ...]:
    """Those that can have instances."""
    marks = (b'"kind":"resource"', b'"abstract":false', _NO_PROFILE)
    return tuple(
        entry.url.removeprefix(BASE_URL)
        for entry, line in zip(library().entries, _lines(), strict=False)
        if all(mark in line for mark in marks)
    )


@cache
def has_invariant(expression: str) -> bool:
    """Whether a resource type or a data type of R4 has it, and not just a profile."""
    written = json.dumps(expression, ensure_ascii=False).encode()
    return any(written in line and _NO_PROFILE in line for line in _lines())


def _derivation() -> Json:
    elements: list[Json] = [
        {"id": "Extension.url", "fixedUri": DERIVATION},
        {"id": "Extension.value[x]", "max": "0"},
    ]
    for name, kind in _DERIVATION_PARTS.items():
        part = f"Extension.extension:{name}"
        elements += [
            {"id": part, "max": "1"},
            {"id": f"{part}.url", "fixedUri": name},
            {"id": f"{part}.value[x]", "min": 1, "type": [{"code": kind}]},
        ]
    return {
        "url": DERIVATION,
        "kind": "complex-type",
        "type": "Extension",
        "derivation": "constraint",
        "baseDefinition": f"{BASE_URL}Extension",
        "differential": {"element": elements},
    }
