"""The Bundles' resources as Bulk Data: one NDJSON file for each type."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

import simplejson

from notecoder.batches.outputs.folder import OutputFolder, name_of
from notecoder.batches.outputs.records import Record
from notecoder.batches.outputs.tables import Writer
from notecoder.fhir.references import repointed

_SHARED_BY_NOTES = ("Patient", "Encounter")


@contextmanager
def bulk_files(into: Path, folder: OutputFolder, is_new: Callable[[str], bool]) -> Iterator[Writer]:
    into.mkdir()
    files: dict[str, TextIO] = {}
    with ExitStack() as stack:

        def write(record: Record) -> None:
            content = folder.bundle_file(name_of(record.note)).read_bytes()
            entries = simplejson.loads(content, use_decimal=True)["entry"]
            ids = {each["fullUrl"]: each["fullUrl"].removeprefix("urn:uuid:") for each in entries}
            resources = {each["fullUrl"]: each["resource"] for each in entries}
            targets = {url: f"{resources[url]['resourceType']}/{ids[url]}" for url in ids}
            for url, resource in resources.items():
                kind = resource["resourceType"]
                if kind in _SHARED_BY_NOTES and not is_new(url):
                    continue
                if kind not in files:
                    file = into / f"{kind}.ndjson"
                    files[kind] = stack.enter_context(file.open("w", encoding="ascii", newline=""))
                named = {"resourceType": kind, "id": ids[url]} | repointed(resource, targets)
                # As ASCII, because some readers end a line at U+2028.
                files[kind].write(simplejson.dumps(named, separators=(",", ":")) + "\n")

        yield write
