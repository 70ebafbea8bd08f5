"""Tells one build of Notecoder from another, whatever their version numbers say."""

from functools import cache
from pathlib import Path

from notecoder.common.files import content_digest

#: The parts whose code, word lists, terminologies or weights can change a note's facts.
_PARTS = ("common", "extraction", "fhir", "generation", "icd10cm", "profiles", "terminologies")


@cache
def build_digest(package: Path = Path(__file__).parents[1]) -> str:
    files = [
        package / "coder.py",
        *(file for part in _PARTS for file in (package / part).rglob("*")),
    ]
    return content_digest(file for file in files if "__pycache__" not in file.parts)
