"""Files wherever they lie: in folders, zips, tars, or compressed alone."""

import gzip
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from notecoder.common.errors import NotecoderError
from notecoder.common.progress import Progress
from notecoder.common.text import decoded, not_text

#: The longest rows of any release, LOINC's, have about 20,000 bytes.
MAX_LINE_BYTES = 1_000_000
#: For files that are read whole: JSON, XML and a site's tables.
MAX_WHOLE_BYTES = 1 << 30
#: For files that are read line by line, and for all that one tar holds.
MAX_BYTES = 32 << 30
MAX_FILES = 200_000
MAX_ARCHIVE_DEPTH = 3
_BLOCK = 1 << 22
_TARS = (".tgz", ".tar.gz", ".tar.xz", ".tar")
_COMPRESSED: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".xz": lzma.open}
_UNREADABLE = (
    OSError,
    EOFError,
    RuntimeError,  # zipfile's word for a password
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


@contextmanager
def readable(place: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise NotecoderError(f"{place}: cannot be read ({cause}).") from error


@dataclass(eq=False)
class File:
    #: Its path, on through any archives.
    place: str
    size: int
    opener: Callable[[], IO[bytes]]
    progress: Progress
    #: Whether the user named this very file.
    named: bool = False
    #: Whether a reader has gone beyond its head.
    was_read: bool = False

    @property
    def path(self) -> PurePosixPath:
        path = PurePosixPath(self.place.replace("\\", "/"))
        return path.with_suffix("") if self._decompressor else path

    @property
    def name(self) -> str:
        return self.path.name.lower()

    @property
    def _decompressor(self) -> Callable[[IO[bytes]], Any] | None:
        return _COMPRESSED.get(PurePosixPath(self.place).suffix.lower())

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with readable(self.place), self.opener() as raw:
            yield raw, self._decompressor(raw) if self._decompressor else raw

    def head(self) -> str:
        with self._open() as (_, stream):
            return stream.read(4096).decode("utf-8-sig", errors="replace")

    def read(self) -> bytes:
        self.was_read = True
        with self._open() as (_, stream):
            blocks, size = [], 0
            while block := stream.read(_BLOCK):
                if (size := size + len(block)) > MAX_WHOLE_BYTES:
                    raise NotecoderError(f"{self.place}: over {MAX_WHOLE_BYTES >> 30} GB.")
                blocks.append(block)
        return b"".join(blocks)

    def text(self) -> str:
        """The whole file, in any usual encoding."""
        try:
            return decoded(self.read())
        except UnicodeDecodeError as error:
            raise NotecoderError(f"{self.place}: {not_text(error)}.") from None

    def lines(self, longest: int = MAX_LINE_BYTES) -> Iterator[tuple[int, str]]:
        """The lines of a UTF-8 file that are not empty, with their numbers."""
        number, size, self.was_read = 1, 0, True
        with self._open() as (raw, stream):
            while block := stream.read(_BLOCK):
                block += stream.readline(longest + 1)
                if (size := size + len(block)) > MAX_BYTES:
                    raise NotecoderError(f"{self.place}: over {MAX_BYTES >> 30} GB.")
                lines = self._split(block, number, longest)
                yield from ((at, line) for at, line in enumerate(lines, number) if line)
                number += len(lines) - 1
                self.progress(f"Reading {self.path.name}", raw.tell(), self.size)

    def _split(self, block: bytes, number: int, limit: int) -> list[str]:
        try:
            lines = block.decode("utf-8-sig").replace("\r\n", "\n").split("\n")
        except UnicodeDecodeError as error:
            at = number + error.object.count(b"\n", 0, error.start)
            raise self.fault(at, "not UTF-8, as this format is") from None
        longest = max(lines, key=len)
        if len(longest) > limit:
            raise self.fault(number + lines.index(longest), f"longer than {limit:,} bytes")
        return lines

    def fault(self, line: int, cause: str) -> NotecoderError:
        return NotecoderError(f"{self.place}, line {line}: {cause}.")


class Unpacker:
    """Lists files. Those in archives can be read until `stack` closes."""

    def __init__(self, stack: ExitStack, progress: Progress) -> None:
        self._stack = stack
        self._progress = progress
        self._count = 0

    def files(self, path: Path) -> list[File]:
        if not path.is_dir():
            return list(self._unpacked(self._on_disk(path, named=True), 0))
        paths = []
        for parent, folders, names in os.walk(path):
            folders[:] = sorted(name for name in folders if _is_content(name))
            paths += [Path(parent, name) for name in sorted(names) if _is_content(name)]
            self._check_count(str(path), len(paths))
        ordinary = (self._on_disk(each) for each in paths if each.is_file())
        return [file for found in ordinary for file in self._unpacked(found, 0)]

    def _on_disk(self, path: Path, named: bool = False) -> File:
        with readable(str(path)):
            size = path.stat().st_size
        if not path.is_file():
            raise NotecoderError(f"{path}: not an ordinary file.")
        return File(str(path), size, partial(_open_binary, path), self._progress, named)

    def _check_count(self, place: str, count: int) -> None:
        if count > MAX_FILES:
            raise NotecoderError(f"{place}: holds more than {MAX_FILES:,} files.")

    def _unpacked(self, file: File, depth: int) -> Iterator[File]:
        self._count += 1
        self._check_count(file.place, self._count)
        name = file.place.lower()
        if not name.endswith((".zip", *_TARS)):
            yield file
            return
        if depth == MAX_ARCHIVE_DEPTH:
            raise NotecoderError(f"{file.place}: archives nest more than {depth} deep.")
        with readable(file.place):
            members = self._zip(file) if name.endswith(".zip") else self._tar(file)
            for member, size, opener in members:
                if all(map(_is_content, PurePosixPath(member).parts)):
                    inner = File(f"{file.place}/{member}", size, opener, self._progress)
                    yield from self._unpacked(inner, depth + 1)

    def _zip(self, file: File) -> Iterator[tuple[str, int, Callable[[], IO[bytes]]]]:
        archive = zipfile.ZipFile(self._stack.enter_context(file.opener()))
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename, member.file_size, partial(archive.open, member)

    def _tar(self, file: File) -> Iterator[tuple[str, int, Callable[[], IO[bytes]]]]:
        """A compressed tar cannot be read out of order, so its members are copied, by number."""
        scratch = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        size = 0
        with file.opener() as raw, tarfile.open(fileobj=raw, mode="r|*") as archive:
            for number, member in enumerate(archive):
                if (size := size + member.size) > MAX_BYTES:
                    raise NotecoderError(f"{file.place}: unpacks to over {MAX_BYTES >> 30} GB.")
                if member.isfile() and (stream := archive.extractfile(member)):
                    with (scratch / str(number)).open("wb") as copy:
                        shutil.copyfileobj(stream, copy)
                    yield member.name, member.size, partial(_open_binary, scratch / str(number))


def _open_binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def _is_content(name: str) -> bool:
    return not name.startswith((".", "~$")) and name != "__MACOSX"


def the_one(files: list[File]) -> File:
    """The one nearest the top: RxNorm's full release holds the prescribable one too."""
    top = min(len(file.path.parts) for file in files)
    found = [file for file in files if len(file.path.parts) == top]
    if len(found) > 1:
        places = ", ".join(file.place for file in found)
        raise NotecoderError(f"There are several releases: {places}. Name one.")
    return found[0]


def beside(file: File, files: list[File], name: str) -> File | None:
    found = (each for each in files if each.name == name and each.path.parent == file.path.parent)
    return next(found, None)
