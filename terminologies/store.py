"""One release of one code system, on disk and memory-mapped.

A store holds only what the release says. Whatever depends on our word rules or on a tokenizer is
a cache built from it, so that those can change without touching what users imported.
"""

import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from notecoder.terminologies import columns
from notecoder.terminologies.concepts import Concept, Release
from notecoder.terminologies.errors import NotecoderError

FORMAT = 1


class Manifest(BaseModel):
    format: int
    release: Release
    #: Names this content, so that caches built from it are never stale.
    digest: str
    kinds: list[str]
    concepts: int
    active: int


def write_store(folder: Path, release: Release, digest: str, concepts: Iterable[Concept]) -> None:
    by_code = {concept.code: concept for concept in concepts}
    rows = [by_code[code] for code in columns.write_keys(folder, "codes", by_code)]
    kinds = {kind: number for number, kind in enumerate(sorted({row.kind for row in rows}))}
    columns.write_numbers(folder, "active", np.array([row.active for row in rows], bool))
    columns.write_numbers(folder, "kind", np.array([kinds[row.kind] for row in rows], np.uint16))
    columns.write_numbers(folder, "rank", np.array([row.rank for row in rows], np.float32))
    columns.write_numbers(folder, "first_term", columns.starts_of(len(row.terms) for row in rows))
    columns.Strings.write(folder, "display", (row.display for row in rows))
    columns.Strings.write(folder, "terms", (term for row in rows for term in row.terms))
    columns.Strings.write(folder, "properties", (json.dumps(row.properties) for row in rows))
    manifest = Manifest(
        format=FORMAT,
        release=release,
        digest=digest,
        kinds=list(kinds),
        concepts=len(rows),
        active=sum(row.active for row in rows),
    )
    (folder / "manifest.json").write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


class Store:
    """Concepts by row number, and their terms by term number."""

    def __init__(self, folder: Path) -> None:
        try:
            self.manifest = _read_manifest(folder)
            self._codes = columns.open_keys(folder, "codes")
            self._active = columns.open_numbers(folder, "active")
            self._kind = columns.open_numbers(folder, "kind")
            self._rank = columns.open_numbers(folder, "rank")
            self._first_term = columns.open_numbers(folder, "first_term")
            self._display = columns.Strings(folder, "display")
            self._properties = columns.Strings(folder, "properties")
            self.terms = columns.Strings(folder, "terms")
        except (OSError, ValueError, EOFError, RuntimeError, ValidationError) as error:
            raise NotecoderError(
                f"{folder}: the store is damaged ({type(error).__name__}). "
                "Delete this folder and, if you had imported the release, import it again."
            ) from error
        self.release = self.manifest.release
        # Notes name the same few concepts again and again.
        self.concept = lru_cache(maxsize=20_000)(self._read_concept)

    def lookup(self, code: str) -> Concept | None:
        row = self._codes.get(code)
        return None if row is None else self.concept(row)

    def _read_concept(self, row: int) -> Concept:
        return Concept(
            code=self._codes.restore_key(row),
            display=self._display[row],
            kind=self.manifest.kinds[self._kind[row]],
            terms=tuple(self.terms[term] for term in self.term_numbers(row)),
            active=bool(self._active[row]),
            rank=float(self._rank[row]),
            properties=json.loads(self._properties[row]),
        )

    def term_numbers(self, row: int) -> range:
        return range(self._first_term[row], self._first_term[row + 1])

    def rows_of_terms(self, term_numbers: columns.Numbers) -> columns.Numbers:
        return np.searchsorted(self._first_term, term_numbers, side="right") - 1

    def active_mask(self, kinds: Iterable[str] | None = None) -> columns.Numbers:
        """For each row, whether it is active and of one of these kinds."""
        if kinds is None:
            return self._active
        wanted: columns.Numbers = np.isin(self.manifest.kinds, list(kinds))[self._kind]
        return wanted & self._active


def _read_manifest(folder: Path) -> Manifest:
    fields = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    if fields.get("format", FORMAT) > FORMAT:
        raise NotecoderError(
            f"{folder}: the store has format {fields['format']}, and this release of Notecoder "
            f"reads up to {FORMAT}. Upgrade Notecoder."
        )
    return Manifest.model_validate(fields)
