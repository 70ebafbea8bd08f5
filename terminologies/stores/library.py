"""FHIR resources by canonical URL. Only those in use are ever parsed."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from notecoder.common.columns import Columns, Strings
from notecoder.common.errors import NotecoderError
from notecoder.common.files import build_once, read_versioned, write_whole
from notecoder.common.json import Json

FORMAT = 1


class Entry(NamedTuple):
    resource_type: str
    url: str
    version: str | None
    id: str | None
    oids: Sequence[str]


@dataclass(frozen=True, slots=True)
class Resources:
    """FHIR resources as read from one file, folder or package."""

    source: str
    version: str | None
    licence: str
    resources: Sequence[Json]


def entry_of(resource: Json) -> Entry:
    identifiers = resource.get("identifier", [])
    values = [
        str(identifier.get("value"))
        for identifier in (identifiers if isinstance(identifiers, list) else [identifiers])
        if isinstance(identifier, dict)
    ]
    oids = [value for value in values if value.startswith("urn:oid:")]
    kind, url = resource["resourceType"], resource["url"]
    return Entry(kind, url, resource.get("version"), resource.get("id"), oids)


class Library:
    def __init__(
        self, entries: Sequence[Entry], read: Callable[[int], Json], about: Json = None
    ) -> None:
        self.entries = entries
        self.read = read
        #: The source, version and licence, and for an imported library its folder.
        self.about = about or {}
        self._positions: dict[tuple[str, str], list[int]] = defaultdict(list)
        for position, entry in enumerate(entries):
            for name in (entry.url, *entry.oids):
                self._positions[entry.resource_type, name].append(position)

    @classmethod
    def of(cls, resources: Sequence[Json]) -> "Library":
        return cls(list(map(entry_of, resources)), resources.__getitem__)

    @classmethod
    def open(cls, folder: Path) -> "Library":
        try:
            about = read_versioned(folder / "manifest.json", FORMAT)
            entries = [Entry(*entry) for entry in about.pop("entries")]
            bodies = Strings(Columns(folder), "resources")
        except (OSError, ValueError, EOFError, TypeError, KeyError) as error:
            raise NotecoderError(
                f"{folder}: damaged ({type(error).__name__}). "
                "Delete this folder, and import its package again."
            ) from error
        return cls(entries, lambda at: json.loads(bodies[at]), {**about, "folder": folder})

    def positions(self, resource_type: str, url: str) -> list[int]:
        return self._positions.get((resource_type, url), [])

    def counts(self) -> dict[str, int]:
        return dict(sorted(Counter(entry.resource_type for entry in self.entries).items()))


def save_library(read: Resources, parent: Path, sequence: int) -> Path:
    """`sequence` orders imports: of two resources with one URL and version, the later one wins."""
    columns = Columns()
    columns.put_strings("resources", (json.dumps(resource) for resource in read.resources))
    manifest = {
        "format": FORMAT,
        "source": read.source,
        "version": read.version,
        "licence": read.licence,
        "sequence": sequence,
        "entries": list(map(entry_of, read.resources)),
    }

    def build(folder: Path) -> None:
        columns.save(folder)
        (folder / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")

    folder = build_once(parent / columns.digest(""), build)
    write_whole(folder / "manifest.json", json.dumps(manifest))
    return folder
