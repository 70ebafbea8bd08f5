"""A file's lines, one at a time, in the encodings that people save files in."""

import io
from collections.abc import Iterator

from notecoder.notes.note import NoteError
from notecoder.sources.documents import MAX_BYTES
from notecoder.sources.walk import File
from notecoder.terminologies.text import evident_encoding

HEAD_BYTES = 1 << 18
#: A line can hold a whole document as base64.
_LONGEST_LINE = 2 * MAX_BYTES


def head_of(file: File) -> bytes:
    with file.open() as stream:
        return stream.read(HEAD_BYTES)


def start_of(head: bytes) -> str:
    return head.decode(evident_encoding(head) or "utf-8", "replace").lstrip("\ufeff")


def lines_of(file: File, head: bytes) -> Iterator[str]:
    """With their line ends. A line that is not UTF-8 is read as Windows-1252."""
    evident = evident_encoding(head)
    is_wide = evident is not None and not evident.startswith("utf-8")
    with file.open() as stream:
        errors = "replace" if is_wide else "surrogateescape"
        text = io.TextIOWrapper(stream, evident or "utf-8", errors, newline="")
        while line := text.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE:
                raise NoteError(f"too long: the limit for a line is {_LONGEST_LINE >> 20} MB")
            yield line if line.isascii() else _mended(line).lstrip("\ufeff")


def _mended(line: str) -> str:
    try:
        line.encode()
    except UnicodeEncodeError:
        # What is not Windows-1252 either stays a surrogate, for which its note alone is refused.
        return line.encode("utf-8", "surrogateescape").decode("cp1252", "surrogateescape")
    return line
