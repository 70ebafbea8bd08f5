"""The files at paths and fsspec URLs, in a fixed order."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from notecoder.extraction.note import NoteError

TEXT_SUFFIXES = (".txt", ".text", ".md", "")
_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_URL = re.compile(r"(?:[a-z][a-z0-9+]*::)*[a-z][a-z0-9+.-]+://", re.IGNORECASE)


class Stamp(NamedTuple):
    #: A time, or 0 in a store whose objects appear whole.
    changed: float
    #: Differs when the content does.
    mark: str


@dataclass(frozen=True, slots=True)
class File:
    #: For messages.
    place: str
    #: The same for two spellings of one file.
    key: str
    name: str
    open_raw: Callable[[], IO[bytes]]
    #: Whether the user named it, rather than its folder.
    is_named: bool
    #: Whether a text file of the same name lies beside it, which is then the note.
    has_text_twin: bool = False
    stamp: Callable[[], Stamp] = lambda: Stamp(0, "")

    @property
    def stem(self) -> str:
        return _unpacked(self.name).stem

    @property
    def suffix(self) -> str:
        return _unpacked(self.name).suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream = stack.enter_context(self.open_raw())
            unpack = _UNPACKERS.get(PurePosixPath(self.name).suffix.lower())
            yield stack.enter_context(unpack(stream)) if unpack else stream

    def read(self, limit: int) -> bytes:
        with self.open() as stream:
            content = stream.read(limit + 1)
        if len(content) > limit:
            raise NoteError(f"too long: the limit for such a file is {limit >> 20} MB")
        return content


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def shown(path: Path | str) -> str:
    """Valid Unicode, whatever bytes the file system holds, and with no URL's secrets."""
    text = os.fsencode(path).decode(errors="backslashreplace")
    return re.sub(r"(?<=://)[^/]*@|\?[^?]*=.*", "", text) if is_url(text) else text


def files_at(paths: Iterable[str], out: Path | None = None) -> Iterator[File]:
    for path in paths:
        if is_url(path):
            yield from _at_url(path)
        elif os.path.isdir(path):  # noqa: PTH112 (Path raises on a name that is too long)
            yield from _in_folder(Path(path), out.resolve() if out else None)
        else:
            yield _local(Path(path), is_named=True)


def _unpacked(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    return PurePosixPath(path.stem) if path.suffix.lower() in _UNPACKERS else path


def _is_hidden(name: str) -> bool:
    """Word and Excel keep a file that starts with ~$ beside an open document."""
    return name.startswith((".", "~$"))


def _local(path: Path, is_named: bool) -> File:
    def open_raw() -> IO[bytes]:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise NoteError("unreadable: not an ordinary file")
        return path.open("rb")

    def stamp() -> Stamp:
        try:
            status = path.stat()
        except OSError:
            return Stamp(0, "")
        return Stamp(max(status.st_mtime, status.st_ctime), f"{status.st_size}:{status.st_mtime}")

    is_other = not is_named and path.suffix.lower() not in TEXT_SUFFIXES
    has_twin = is_other and os.path.isfile(path.with_suffix(".txt"))  # noqa: PTH113
    key, name = os.path.realpath(path), shown(path.name)
    return File(shown(path), key, name, open_raw, is_named, has_twin, stamp)


def _in_folder(folder: Path, out: Path | None) -> Iterator[File]:
    def holds_notes(path: Path) -> bool:
        is_output = os.path.isdir(path / "bundles") and os.path.isfile(path / "report.json")  # noqa: PTH112, PTH113
        return not (_is_hidden(path.name) or is_output or path.resolve() == out)

    faults: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=faults.append):
        folders[:] = sorted(name for name in folders if holds_notes(Path(parent, name)))
        for name in sorted(files):
            if not _is_hidden(name):
                yield _local(Path(parent, name), is_named=False)
    for fault in faults:
        yield _unreadable(fault.filename, str(fault.strerror))


def _unreadable(path: str, cause: str) -> File:
    def open_raw() -> IO[bytes]:
        raise NoteError(f"unreadable: {cause}")

    return File(shown(path), path, PurePosixPath(shown(path)).name, open_raw, is_named=True)


def _at_url(url: str) -> Iterator[File]:
    import fsspec

    try:
        system, path = fsspec.core.url_to_fs(url)
        is_web = url.lower().startswith("http")
        if not is_web and fsspec.core.has_magic(path) and not system.exists(path):
            paths = [each for each in system.glob(path) if system.isfile(each)]
        else:
            paths = system.find(path) if not is_web and system.isdir(path) else [path]
    except (ImportError, ValueError) as error:
        cause = str(error) if isinstance(error, ImportError) else "fsspec cannot read this URL"
        yield _unreadable(url, cause)
        return
    except Exception as error:  # each store has errors of its own, and they can quote a signed URL
        yield _unreadable(url, type(error).__name__)
        return
    for each in sorted(paths):
        below = each.removeprefix(path.rstrip("/") + "/")
        if each == path or not any(map(_is_hidden, below.split("/"))):
            place = shown(url) if each == path else f"{shown(url).rstrip('/')}, {below}"
            name = PurePosixPath(shown(each)).name
            key = f"{system.protocol}:{url.partition('::')[2]}:{each}"
            stamp = partial(_stamp, system, each)
            yield File(place, key, name, partial(_opened, system, each), each == path, False, stamp)


def _stamp(system: Any, path: str) -> Stamp:
    return Stamp(0, str(system.ukey(path)))


def _opened(system: Any, path: str) -> IO[bytes]:
    try:
        return io.BufferedReader(system.open(path, "rb"))
    except Exception as error:
        cause = "no such file" if isinstance(error, FileNotFoundError) else type(error).__name__
        raise NoteError(f"unreadable: {cause}") from None
