"""HL7's R4 StructureDefinitions by canonical URL, and the codes of their bindings."""

import json
import lzma
from functools import cache
from pathlib import Path

from notecoder.profiles.grammar import Json
from notecoder.terminologies import shipped
from notecoder.terminologies.errors import NotecoderError
from notecoder.terminologies.registry import Registry
from notecoder.terminologies.sets import expansion

FHIR_VERSION = "4.0.1"
PACKAGE = f"hl7.fhir.r4.core#{FHIR_VERSION}"
BASE_URL = "http://hl7.org/fhir/StructureDefinition/"
DATA = Path(__file__).with_name("data") / "r4.jsonl.xz"
_R4 = Registry([lambda: [shipped.library(shipped.R4)]])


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


@cache
def expand(value_set_url: str) -> list[dict[str, str]] | None:
    """A value set's Codings, or None if it draws on content that the package does not list."""
    try:
        parts = expansion.expand(
            _R4, expansion.find_value_set(_R4, value_set_url.partition("|")[0])
        ).parts
    except NotecoderError:
        return None
    if any(part.open for part in parts):
        return None
    return [
        {"system": part.store.release.system, "code": code} | ({"display": name} if name else {})
        for part in parts
        for code, name in part.displays()
    ]
