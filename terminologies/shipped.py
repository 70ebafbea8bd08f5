"""The openly licensed content in this package. `derive` writes it; data/NOTICE.md credits it."""

import hashlib
import json
import lzma
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from notecoder.terminologies.concepts import Concept, Release
from notecoder.terminologies.errors import NotecoderError
from notecoder.terminologies.words import words_of

DATA = Path(__file__).with_name("data")


def data_file(name: str) -> Path:
    return DATA / f"{name}.jsonl.xz"


def read_records(name: str) -> Iterator[Any]:
    try:
        with lzma.open(data_file(name), "rt", encoding="utf-8") as lines:
            yield from map(json.loads, lines)
    except (OSError, lzma.LZMAError) as error:
        raise NotecoderError(f"{data_file(name)}: unreadable. Install Notecoder again.") from error


def digest(name: str) -> str:
    return hashlib.sha256(data_file(name).read_bytes()).hexdigest()[:16]


def read_release(name: str) -> tuple[Release, Iterator[Concept]]:
    records = read_records(name)
    release = Release.model_validate(next(records))
    return release, (Concept(**{**record, "terms": tuple(record["terms"])}) for record in records)


@cache
def everyday_words() -> frozenset[str]:
    """Common English words, which are never enough alone to name a drug or a disease."""
    return frozenset(words_of(" ".join(read_records("everyday-words"))))


@cache
def drug_names() -> dict[tuple[str, ...], tuple[str, bool]]:
    """Drug names without codes: for each, its generic name and whether it is in wide use."""
    return {
        words_of(name): (record["generic"], record["common"])
        for record in read_records("drug-names")
        for name in record["names"]
    }
