"""What passes between a run and its workers: files in the run's work folder.

So no note and no id passes through Prefect or Dask.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from notecoder.extraction.note import Note

CODING_FILE = "coding.json"


class Item(BaseModel, frozen=True, hide_input_in_errors=True):
    number: int
    note: Note
    status: str
    version: str | None
    fingerprint: str


class Shard(BaseModel, frozen=True, hide_input_in_errors=True):
    recipe: str
    items: list[Item]
    force: bool


class Result(BaseModel):
    #: By a note's number.
    faults: dict[int, str] = {}
    seconds: dict[str, float] = {}
    #: Whether any of the faults may be gone on another try.
    may_pass: bool = False


def shard_file(work: Path, number: int) -> Path:
    return work / f"shard-{number}.json"


def result_file(work: Path, number: int) -> Path:
    return work / f"result-{number}.json"


def recipe_of(versions: Mapping[str, Any]) -> str:
    """Changes when anything that can change a note's codes does. Where it runs does not count."""
    model = {
        key: value for key, value in versions["model"].items() if key not in ("device", "server")
    }
    stores = [store["digest"] for store in versions["terminologies"]]
    return digest_of(
        json.dumps({**versions, "model": model, "terminologies": stores}, sort_keys=True)
    )


def digest_of(*parts: str) -> str:
    return hashlib.sha256(":".join(parts).encode()).hexdigest()[:32]
