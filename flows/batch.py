"""One run's notes, coder and output. Prefect gets only its id, and shard numbers."""

import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from notecoder.coder import Coder
from notecoder.notes.files import NoteFile, read_note, shown
from notecoder.outputs.folder import OutputFolder
from notecoder.outputs.report import Failure
from notecoder.terminologies.errors import NotecoderError

NOTES_PER_SHARD = 32


@dataclass(frozen=True)
class Batch:
    files: Sequence[NoteFile]
    coder: Coder
    output: OutputFolder
    after_each_note: Callable[[], None]

    @property
    def shards(self) -> range:
        return range(-(-len(self.files) // NOTES_PER_SHARD))

    def code_shard(self, shard: int) -> None:
        for file in self.files[shard * NOTES_PER_SHARD : (shard + 1) * NOTES_PER_SHARD]:
            try:
                self._code(file)
            except Exception as error:  # one note's fault never costs the others
                failure = Failure(note=file.id, file=shown(file.path), cause=_cause(error))
                self.output.report.failures.append(failure)
            self.after_each_note()

    def _code(self, file: NoteFile) -> None:
        started = time.perf_counter()
        note = read_note(file)
        self.output.report.add_time("read", time.perf_counter() - started)
        coded = self.coder.code(note.text, note_id=note.id)
        started = time.perf_counter()
        self.output.add(coded)
        self.output.report.add_time("write", time.perf_counter() - started)


def _cause(error: Exception) -> str:
    if isinstance(error, NotecoderError):
        return str(error)
    if isinstance(error, OSError):
        return f"a file could not be written: {error.strerror}"
    # Any other message may quote the note, so only the place is given.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"a fault in Notecoder: {type(error).__name__} at {place}"
