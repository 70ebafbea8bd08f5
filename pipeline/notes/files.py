"""Finds note files, and reads them as text."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel

from notecoder.notes.note import MAX_CHARACTERS, Note, NoteError, checked_note
from notecoder.terminologies.text import NotTextError, decoded

TEXT_SUFFIXES = (".txt", ".text", ".md", "")
MAX_BYTES = 4 * MAX_CHARACTERS + 4
_DOCUMENTS = {b"%PDF-": "a PDF", b"PK\x03\x04": "a zip or Office file", b"{\\rtf": "an RTF file"}


class NoteFile(BaseModel, frozen=True):
    path: Path
    #: Why it cannot be read, where that is known before reading.
    fault: str | None = None

    @property
    def id(self) -> str:
        return shown(self.path.stem)


def shown(path: Path | str) -> str:
    """A file name as valid Unicode, whatever bytes the file system holds."""
    return os.fsencode(path).decode(errors="backslashreplace")


def find_notes(paths: Iterable[Path], out: Path) -> tuple[list[NoteFile], list[Path]]:
    """The notes at these paths, and the files in folders that are not text by their suffix."""
    notes: dict[str, NoteFile] = {}
    passed_over: list[Path] = []
    for path in paths:
        for file in _walk(path, out) if os.path.isdir(path) else [NoteFile(path=path)]:  # noqa: PTH112
            if file.path == path or file.fault or file.path.suffix.lower() in TEXT_SUFFIXES:
                notes.setdefault(os.path.realpath(file.path), file)
            else:
                passed_over.append(file.path)
    return _without_shared_ids(list(notes.values())), passed_over


def _walk(folder: Path, out: Path) -> Iterator[NoteFile]:
    faults: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=faults.append):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and Path(parent, name).resolve() != out.resolve()
        )
        yield from (NoteFile(path=Path(parent, name)) for name in sorted(files) if name[0] != ".")
    for fault in faults:
        yield NoteFile(path=Path(fault.filename), fault=f"unreadable: {fault.strerror}")


def _without_shared_ids(notes: list[NoteFile]) -> list[NoteFile]:
    # Ids that differ only in case would be one file on Windows and macOS.
    holders: dict[str, list[Path]] = defaultdict(list)
    for note in notes:
        holders[note.id.casefold()].append(note.path)
    checked = []
    for note in notes:
        paths = holders[note.id.casefold()]
        if len(paths) > 1:
            other = paths[1] if paths[0] == note.path else paths[0]
            note = NoteFile(path=note.path, fault=f"has the same id as {shown(other)}: rename one")
        checked.append(note)
    return checked


def read_note(file: NoteFile) -> Note:
    if file.fault:
        raise NoteError(file.fault)
    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(file.path.stat().st_mode):
            raise NoteError("unreadable: not an ordinary file")
        with file.path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise NoteError(f"unreadable: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise NoteError(f"too long: the limit is {MAX_CHARACTERS:,} characters")
    for signature, kind in _DOCUMENTS.items():
        if content.startswith(signature):
            raise NoteError(f"not text: it is {kind}. Save it as plain text")
    try:
        return checked_note(file.id, decoded(content))
    except NotTextError as error:
        raise NoteError(str(error)) from None
