"""Codes as read from a file, a column for each part, so that many are handled at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from notecoder.common.errors import NotecoderError
from notecoder.terminologies.validation.findings import Finding

SIZE = 100_000
_Item = TypeVar("_Item")


class Unreadable(NamedTuple):
    line: int
    path: str
    cause: str


class Examined(NamedTuple):
    """What was found in one resource, beside its codes: each finding with its path."""

    line: int
    findings: Sequence[tuple[str, Finding]]


class Batch(NamedTuple):
    #: The file, and the sheet if it has several.
    place: str
    #: In a table, systems and codes may be spelt as people spell them.
    is_table: bool
    #: The lines of an NDJSON file, or the rows of a table. Zero in a file of one resource.
    lines: Sequence[int] = ()
    #: FHIRPaths, or headings where a table has several columns of codes.
    paths: Sequence[str] = ()
    systems: Sequence[str | None] = ()
    codes: Sequence[str] = ()
    displays: Sequence[str | None] = ()
    versions: Sequence[str | None] = ()
    unreadable: Sequence[Unreadable] = ()
    examined: Sequence[Examined] = ()
    rows_without_code: int = 0
    #: Parts of a table that may hold codes, and that were not checked.
    passed_over: Sequence[str] = ()


def chunks(items: Iterator[_Item]) -> Iterator[list[_Item]]:
    """What was read before a fault is still given."""
    chunk: list[_Item] = []
    try:
        for item in items:
            chunk.append(item)
            if len(chunk) == SIZE:
                yield chunk
                chunk = []
    except NotecoderError:
        yield chunk
        raise
    yield chunk
