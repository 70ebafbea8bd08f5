"""Packs a model and all that was imported into one zip, and installs that into another home."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from notecoder.common.archives import readable
from notecoder.common.errors import NotecoderError
from notecoder.common.files import versioned
from notecoder.common.progress import Progress
from notecoder.generation.models import fetched_model, files_of, local_model, model_folder
from notecoder.terminologies.catalog import IMPORTED

FORMAT = 1
_MANIFEST = "notecoder-archive.json"
_BLOCK = 1 << 22
_PART = r"[\w-][\w.@+-]*"
#: All that an archive may write, which keeps it inside the home folder.
_MEMBER = re.compile(rf"(?:models|{'|'.join(IMPORTED)})(?:/{_PART}){{1,3}}", re.ASCII)
_POINTER = "current"


class Packed(NamedTuple):
    model: str
    revision: str
    files: int


def pack(home: Path, archive: Path, model: str, revision: str | None, progress: Progress) -> Packed:
    """With no `revision`, the model is pinned to the one that this machine runs."""
    found = local_model(home, model)
    if Path(model).is_dir():
        if found is None or revision:
            raise NotecoderError(
                f"{model}: needs config.json, weights and a tokenizer, and takes no --revision."
            )
        model = Path(model).resolve().name
    elif found is None or revision not in (None, found.revision):
        found = fetched_model(model, revision)
    weights = files_of(found.folder)
    pinned = found.revision or _digest_of(weights)
    place = model_folder(Path(), model).as_posix()
    files = {f"{place}/{pinned}/{file.name}": file for file in weights} | dict(_imported(home))
    total, done = sum(file.stat().st_size for file in files.values()), 0
    checksums = {f"{place}/{_POINTER}": hashlib.sha256(pinned.encode()).hexdigest()}
    scratch = archive.with_name(f".{archive.name}.{os.getpid()}.partial")
    archive.parent.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            packed.writestr(f"{place}/{_POINTER}", pinned)
            for name, file in files.items():
                progress("Packing", done, total)
                with file.open("rb") as source, packed.open(name, "w", force_zip64=True) as target:
                    checksums[name] = _copy(source, target)
                done += file.stat().st_size
            about = {"notecoder": version("notecoder"), "model": model, "revision": pinned}
            packed.writestr(_MANIFEST, json.dumps({"format": FORMAT, **about, "files": checksums}))
        scratch.replace(archive)
    finally:
        scratch.unlink(missing_ok=True)
    return Packed(model, pinned, len(checksums))


def install(home: Path, archive: Path, progress: Progress) -> Packed:
    """Nothing in the home changes until every file has been unpacked and its checksum holds."""
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home, prefix=".install") as scratch:
        with readable(str(archive)), zipfile.ZipFile(archive) as packed:
            about, checksums = _manifest(packed, archive)
            sizes = {name: packed.getinfo(name).file_size for name in checksums}
            if (total := sum(sizes.values())) > shutil.disk_usage(home).free:
                raise NotecoderError(f"{home}: needs {total >> 20:,} MB of free space.")
            done = 0
            for name, checksum in checksums.items():
                progress("Installing", done, total)
                _unpack(packed, name, checksum, Path(scratch))
                done += sizes[name]
        # Whole folders first, and then the pointers to them.
        for unit in sorted(set(map(_unit_of, checksums)), key=lambda unit: unit.name == _POINTER):
            target = home / unit
            target.parent.mkdir(parents=True, exist_ok=True)
            if not target.is_dir():
                Path(scratch, unit).replace(target)
    return about


def _imported(home: Path) -> Iterator[tuple[str, Path]]:
    for file in sorted(file for folder in IMPORTED for file in (home / folder).rglob("*")):
        if file.is_file() and _MEMBER.fullmatch(name := file.relative_to(home).as_posix()):
            yield name, file


def _digest_of(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:40]


def _copy(source: IO[bytes], target: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := source.read(_BLOCK):
        digest.update(block)
        target.write(block)
    return digest.hexdigest()


def _manifest(packed: zipfile.ZipFile, archive: Path) -> tuple[Packed, dict[str, str]]:
    names = set(packed.namelist())
    if _MANIFEST not in names:
        raise NotecoderError(
            f"{archive}: not made by notecoder pack. For a release, use: notecoder terms import"
        )
    fields = versioned(packed.read(_MANIFEST), str(archive), FORMAT)
    checksums = fields.get("files")
    if not isinstance(checksums, dict):
        raise NotecoderError(f"{archive}: damaged, as it lists no files.")
    for name in checksums:
        if name not in names or not _MEMBER.fullmatch(name):
            raise NotecoderError(
                f"{archive}: damaged, as {name} is missing or does not belong in it."
            )
    return Packed(str(fields.get("model")), str(fields.get("revision")), len(checksums)), checksums


def _unpack(packed: zipfile.ZipFile, name: str, checksum: str, scratch: Path) -> None:
    path = scratch / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with packed.open(name) as source, path.open("wb") as target:
        sound = _copy(source, target) == checksum
    if not sound or (path.name == _POINTER and not re.fullmatch(rb"\w+\s*", path.read_bytes())):
        raise NotecoderError(f"{packed.filename}: {name} is damaged. Copy the archive again.")


def _unit_of(name: str) -> PurePosixPath:
    """The folder, or the file, that comes into the home in one rename."""
    parts = PurePosixPath(name).parts
    return PurePosixPath(*parts[: 3 if parts[0] in ("models", "terminologies") else 2])
