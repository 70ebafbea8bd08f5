"""Reads RxNorm's concept names, RXNCONSO.RRF: alone, gzipped, in a folder or in NLM's zip."""

import gzip
import hashlib
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from notecoder.terminologies.concepts import SYSTEMS, Concept, Release
from notecoder.terminologies.errors import NotecoderError

_FILE_NAMES = ("rxnconso.rrf", "rxnconso.rrf.gz")
_COLUMNS = 18
_RXCUI, _SAB, _TTY, _STR, _SUPPRESS = 0, 11, 12, 14, 16
_SYNONYM_TYPES = {"SY", "TMSY", "PSN", "ET"}
#: RxNorm's longest names have about 3,000 characters.
MAX_LINE_BYTES = 64_000
# NLM names its downloads RxNorm_full_MMDDYYYY.zip and RxNorm_full_prescribe_MMDDYYYY.zip.
_DATED_NAME = re.compile(r"rxnorm_[a-z_]*(\d{8})", re.IGNORECASE)


class _Atom(NamedTuple):
    term_type: str
    name: str
    active: bool


def read_rxnorm(path: Path, version: str | None = None) -> tuple[Release, str, list[Concept]]:
    """The release, a digest of its content, and its concepts."""
    atoms: dict[str, list[_Atom]] = defaultdict(list)
    digest = hashlib.sha256()
    try:
        with ExitStack() as stack:
            place, stream = _open(path, stack)
            for fields in _rows(place, stream):
                if fields[_SAB] == "RXNORM":
                    atom = _Atom(fields[_TTY], fields[_STR], fields[_SUPPRESS] in ("N", ""))
                    atoms[fields[_RXCUI]].append(atom)
                    digest.update(repr((fields[_RXCUI], *atom)).encode())
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise NotecoderError(f"{path}: cannot be read ({cause}).") from error
    if not atoms:
        raise NotecoderError(f"{place}: no row has the source RXNORM in column {_SAB + 1}.")
    dated = _DATED_NAME.findall(place)
    release = Release(
        name="rxnorm",
        system=SYSTEMS["rxnorm"],
        version=version or (dated[-1] if dated else None),
        source=f"imported from {path.resolve().name}",
        licence="RxNorm names and codes: public domain, courtesy of the U.S. NLM",
        # The file cannot show that it is a whole release, and the prescribable one is not.
        partial=True,
    )
    digest.update(repr(release.version).encode())
    return release, digest.hexdigest()[:16], [_concept(*item) for item in atoms.items()]


def _open(path: Path, stack: ExitStack) -> tuple[str, IO[bytes] | gzip.GzipFile]:
    if path.is_dir():
        path = Path(_names_file(path, [str(file) for file in path.rglob("*")]))
    if path.suffix.lower() == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        member = _names_file(path, archive.namelist())
        return f"{path}/{member}", stack.enter_context(archive.open(member))
    if path.suffix.lower() == ".gz":
        return str(path), stack.enter_context(gzip.GzipFile(path))
    return str(path), stack.enter_context(path.open("rb"))


def _names_file(release: Path, names: list[str]) -> str:
    found = [name for name in names if PurePath(name).name.lower() in _FILE_NAMES]
    if not found:
        raise NotecoderError(f"{release}: holds no RXNCONSO.RRF. Only RxNorm can be imported.")
    # The full release holds the prescribable one too, a folder deeper.
    top = min(len(PurePath(name).parts) for name in found)
    found = sorted(name for name in found if len(PurePath(name).parts) == top)
    if len(found) > 1:
        raise NotecoderError(f"{release}: holds several releases ({', '.join(found)}). Name one.")
    return found[0]


def _rows(place: str, stream: IO[bytes] | gzip.GzipFile) -> Iterator[list[str]]:
    for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), b""), 1):
        if len(raw) == MAX_LINE_BYTES:
            raise NotecoderError(f"{place}, line {number}: longer than {MAX_LINE_BYTES:,} bytes.")
        try:
            line = raw.decode().lstrip("\ufeff").strip()
        except UnicodeDecodeError:
            raise NotecoderError(f"{place}, line {number}: not UTF-8, as RRF files are.") from None
        if not line:
            continue
        # RRF has no quoting, and each line ends in a bar.
        fields = line.split("|")
        if len(fields) not in (_COLUMNS, _COLUMNS + 1) or not fields[_RXCUI].isdecimal():
            raise NotecoderError(
                f"{place}, line {number}: not a row of RXNCONSO.RRF, which has {_COLUMNS} "
                "fields separated by | and starts with an RXCUI."
            )
        yield fields


def _concept(code: str, atoms: list[_Atom]) -> Concept:
    atoms = sorted(atoms, key=lambda atom: (atom.term_type in _SYNONYM_TYPES, not atom.active))
    preferred = atoms[0]
    terms = dict.fromkeys(atom.name for atom in atoms if atom.active or atom is preferred)
    return Concept(code, preferred.name, preferred.term_type, tuple(terms), preferred.active)
