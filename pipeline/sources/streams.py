"""A file of text, read a line at a time."""

import io
from collections.abc import Iterator

from notecoder.common.text import encoding_of
from notecoder.extraction.note import NoteError
from notecoder.sources.documents import MAX_BYTES
from notecoder.sources.walk import File

HEAD_BYTES = 1 << 18
#: A line can hold a whole document as base64.
_LONGEST_LINE = 2 * MAX_BYTES


class TextFile:
    def __init__(self, file: File, encoding: str | None) -> None:
        with file.open() as stream:
            self.head = stream.read(HEAD_BYTES)
        with file.open() as stream:
            self.file, self.encoding = file, encoding or encoding_of(stream)
        self.start = self.head.decode(self.encoding, "replace").lstrip("\ufeff")

    def lines(self) -> Iterator[str]:
        """With their line ends. A bad byte becomes a surrogate, for which its note alone fails."""
        with self.file.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, "surrogateescape", newline="")
            while line := text.readline(_LONGEST_LINE):
                if len(line) == _LONGEST_LINE:
                    raise NoteError(f"too long: the limit for a line is {_LONGEST_LINE >> 20} MB")
                yield line.lstrip("\ufeff")
