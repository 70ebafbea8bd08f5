"""RxNorm in Rich Release Format: the full release, the prescribable one, or RXNCONSO.RRF alone."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from notecoder.common.archives import File, beside, the_one
from notecoder.common.errors import NotecoderError
from notecoder.terminologies.releases.job import Job
from notecoder.terminologies.stores.concepts import REPLACED_BY, Concept, Content, Link, Release
from notecoder.terminologies.stores.systems import RXNORM

_SYNONYM_TYPES = {"SY", "TMSY", "PSN", "ET"}
_ATTRIBUTES = {
    "RXN_STRENGTH": "strength",
    "RXN_AVAILABLE_STRENGTH": "available strength",
    "RXN_QUANTITY": "quantity",
}
# NLM names its downloads RxNorm_full_MMDDYYYY.zip, with a Readme_Full_MMDDYYYY.txt inside.
_DATED_NAME = re.compile(r"(?:rxnorm|readme)_[a-z_]*(\d{8})", re.IGNORECASE)
_NAME_ROW = re.compile(r"\s*\d+\|[A-Z]{3}(\|[^|\n]*){16}")


class _Atom(NamedTuple):
    term_type: str
    name: str
    active: bool


def read(job: Job) -> Iterator[Content]:
    found = job.named("rxnconso.rrf") or [
        file for file in job.files if file.named and _NAME_ROW.match(file.head())
    ]
    if not found:
        return
    names = the_one(found)
    atoms: dict[str, list[_Atom]] = defaultdict(list)
    rows = 0
    for fields in _rows(names, 18):
        rows += 1
        code, source, term_type, name, suppress = (fields[at] for at in (0, 11, 12, 14, 16))
        if source == "RXNORM":
            atoms[code].append(_Atom(term_type, name, suppress in ("N", "")))
    if not atoms:
        raise NotecoderError(f"{names.place}: no row has the source RXNORM in column 12.")
    archive = beside(names, job.files, "rxnatomarchive.rrf")
    links = [*_retire(archive, atoms), *_relations(beside(names, job.files, "rxnrel.rrf"))]
    attributes = _attributes(beside(names, job.files, "rxnsat.rrf"))
    dated = _DATED_NAME.findall(names.place) or _DATED_NAME.findall(
        " ".join(file.name for file in job.files)
    )
    release = Release(
        name="rxnorm",
        system=RXNORM,
        version=dated[-1] if dated else None,
        source=job.source,
        licence="RxNorm names and codes: public domain, courtesy of the U.S. NLM",
        # Only the full release has the archive, and only with it is every code accounted for.
        partial=archive is None or "weekly" in names.place.lower(),
        title="RxNorm",
    )
    concepts = [_concept(code, each, attributes.get(code, {})) for code, each in atoms.items()]
    yield Content(release, concepts, links, {"atoms": rows})


def _rows(file: File | None, width: int) -> Iterator[list[str]]:
    if file is None:
        return
    for number, line in file.lines():
        # RRF has no quoting, and each line ends in a bar.
        fields = line.strip().split("|")
        if len(fields) in (width, width + 1):
            yield fields
        elif line.strip():
            raise file.fault(number, f"not a row of this file, which has {width} fields between |")


def _retire(archive: File | None, atoms: dict[str, list[_Atom]]) -> Iterator[Link]:
    """Add the concepts that have left RxNorm, and link each to the one that it was merged into."""
    current = set(atoms)
    for fields in _rows(archive, 16):
        name, code, source, term_type, successor = (fields[at] for at in (2, 12, 13, 14, 15))
        if source == "RXNORM" and code and code not in current:
            atoms[code].append(_Atom(term_type, name, False))
            if successor != code:
                yield code, REPLACED_BY, successor


def _relations(file: File | None) -> Iterator[Link]:
    for fields in _rows(file, 16):
        first, second, relation, source = (sys.intern(fields[at]) for at in (0, 4, 7, 10))
        # A row says what the second concept is to the first.
        if source == "RXNORM" and first and second and relation and first != second:
            yield second, relation, first


def _attributes(file: File | None) -> dict[str, dict[str, str]]:
    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    for fields in _rows(file, 13):
        if fields[8] in _ATTRIBUTES and fields[9] == "RXNORM":
            attributes[fields[0]][_ATTRIBUTES[fields[8]]] = fields[10]
    return attributes


def _concept(code: str, atoms: list[_Atom], properties: dict[str, str]) -> Concept:
    atoms = sorted(atoms, key=lambda atom: (atom.term_type in _SYNONYM_TYPES, not atom.active))
    first = atoms[0]
    terms = tuple(dict.fromkeys(atom.name for atom in atoms if atom.active or atom is first))
    return Concept(code, first.name, first.term_type, terms, first.active, properties=properties)
