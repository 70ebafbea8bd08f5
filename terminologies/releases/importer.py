"""Detects what a path holds, and adds it to a home."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from notecoder.common.archives import File, Unpacker
from notecoder.common.errors import NotecoderError
from notecoder.common.progress import Progress, no_progress
from notecoder.common.tables import TABLE_SUFFIXES
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.releases import (
    cvx,
    fhir,
    gps,
    icd10cm,
    loinc,
    omop,
    rf2,
    rxnorm,
    site,
    ucum,
)
from notecoder.terminologies.releases.job import Job, Read
from notecoder.terminologies.stores.concepts import Content
from notecoder.terminologies.stores.library import Library, Resources
from notecoder.terminologies.stores.store import ABSENT, Store
from notecoder.terminologies.stores.synonyms import Synonyms

_READERS = (rf2, gps, rxnorm, loinc, icd10cm, cvx, ucum, omop, fhir)
_CODES_NAMED = 5
_NOTHING = (
    "holds nothing to import. It holds no RXNCONSO.RRF (RxNorm), SNOMED CT (RF2, Global Patient "
    "Set), LOINC, ICD-10-CM, CVX, UCUM, OMOP tables or FHIR terminology as JSON, and no table "
    "with rows of a code and a display or a synonym."
)


@dataclass(frozen=True, slots=True)
class Options:
    version: str | None = None
    system: str | None = None
    dialect: str | None = None
    #: Overrides what the reader concludes from the release's size.
    partial: bool | None = None
    #: Makes a table a value set, with this URL.
    value_set: str | None = None


@dataclass
class Imported:
    stores: list[Store] = field(default_factory=list)
    libraries: list[Library] = field(default_factory=list)
    synonyms: list[Synonyms] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Parts of the input that were left out because they are faulty.
    warnings: list[str] = field(default_factory=list)


def import_paths(
    catalog: Catalog,
    paths: Sequence[Path],
    options: Options = Options(),
    progress: Progress = no_progress,
) -> Imported:
    """Nothing comes into use until all of the input has been read and its stores are whole."""
    imported = Imported()
    built: list[tuple[Store, bool]] = []
    others: list[Resources | Synonyms] = []
    with ExitStack() as stack, _without_collection():
        unpacker = Unpacker(stack, progress)
        files = {path: unpacker.files(path) for path in paths}
        job = Job(
            files=[file for found in files.values() for file in found],
            source=", ".join(path.resolve().name for path in paths),
            note=imported.notes.append,
            warn=imported.warnings.append,
            is_published=catalog.is_published,
            system=options.system and catalog.registry.system_named(options.system),
            dialect=options.dialect,
            value_set=options.value_set,
        )
        for read in _read(job, files):
            if isinstance(read, Content):
                progress(f"Building the store of {read.release.name}", 0, None)
                built.append((Store.build(_as_told(read, options)), read.incidental))
            else:
                others.append(read)
        if options.version and len(built) > 1:
            raise NotecoderError(
                f"{job.source}: has {len(built)} releases, and --version fits one."
            )
        built = [(catalog.add_store(store), incidental) for store, incidental in built]
        for store, _ in built:
            progress(f"Indexing {store.release.name}", 0, None)
            catalog.wordings(store).prepare()
    for store, incidental in built:
        _put_in_use(catalog, store, incidental, imported)
    for other in others:
        if isinstance(other, Resources):
            imported.libraries.append(catalog.add_resources(other))
        else:
            _add_synonyms(catalog, other, imported)
    return imported


@contextmanager
def _without_collection() -> Iterator[None]:
    """Millions of new objects and no cycles: the collector would only walk them again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _read(job: Job, files: dict[Path, list[File]]) -> Iterator[Read]:
    count = 0
    for read in chain.from_iterable(reader.read(job) for reader in _READERS):
        count += 1
        yield read
    idle = []
    # A release's own tables are not a site's, so only paths that no reader took are tried.
    for path in [path for path in files if not any(file.was_read for file in files[path])]:
        tables = [file for file in files[path] if file.named or file.name.endswith(TABLE_SUFFIXES)]
        found = [read for file in tables for read in site.read(file, job)]
        count += len(found)
        idle += [] if found else [path]
        yield from found
    if not count:
        raise NotecoderError(f"{', '.join(map(str, files))}: {_NOTHING}")
    for path in idle:
        job.warn(f"{path}: {_NOTHING}")


def _as_told(content: Content, options: Options) -> Content:
    concepts = list(content.concepts)
    if not concepts:
        raise NotecoderError(f"{content.release.source}: has no {content.release.name} codes.")
    release = replace(
        content.release,
        version=options.version or content.release.version,
        partial=content.release.partial if options.partial is None else options.partial,
    )
    return replace(content, release=release, concepts=concepts)


def _put_in_use(catalog: Catalog, store: Store, incidental: bool, imported: Imported) -> None:
    name, active = store.release.name, store.manifest.active
    before = next(catalog.versions(name))
    if active >= before.manifest.active or not incidental:
        catalog.use(store)
        if active * 2 < before.manifest.active:
            imported.notes.append(
                f"The {name} in use before had {before.manifest.active:,} active concepts. "
                f"To go back: notecoder terms use {name} {before.id}"
            )
    else:
        imported.notes.append(
            f"The {name} in use is larger, and stays in use. "
            f"To change: notecoder terms use {name} {store.id}"
        )
    imported.stores.append(store)


def _add_synonyms(catalog: Catalog, synonyms: Synonyms, imported: Imported) -> None:
    catalog.add_synonyms(synonyms)
    imported.synonyms.append(synonyms)
    store = catalog.registry.code_system(synonyms.system)
    codes = list(dict.fromkeys(code for code, _ in synonyms.entries))
    rows = store.rows(codes).tolist() if store else [ABSENT] * len(codes)
    idle = [
        code
        for code, row in zip(codes, rows, strict=True)
        if row == ABSENT or (store and not store.active[row])
    ]
    if idle:
        imported.notes.append(
            f"{len(idle):,} of the codes in {synonyms.source} are not active in the store in use, "
            f"so their terms find nothing for now: {', '.join(idle[:_CODES_NAMED])}"
            f"{', ...' if idle[_CODES_NAMED:] else '.'}"
        )
