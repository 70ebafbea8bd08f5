"""A site's own tables: synonyms for standard codes, local codes, or a value set."""

from collections import defaultdict
from collections.abc import Iterator

from notecoder.common.archives import File
from notecoder.common.errors import NotecoderError
from notecoder.common.tables import Table, cell_text, read_tables
from notecoder.terminologies.releases.job import Job, Read
from notecoder.terminologies.stores.code_forms import usual_spelling
from notecoder.terminologies.stores.concepts import PARENT, Concept, Content, MapTarget, Release
from notecoder.terminologies.stores.headings import (
    CODE,
    DISPLAY,
    STATUSES,
    SYSTEM,
    column_of,
    header_score,
)
from notecoder.terminologies.stores.library import Resources
from notecoder.terminologies.stores.synonyms import Synonyms
from notecoder.terminologies.stores.systems import is_absolute, known_system, store_name

SITE_MAP = "urn:notecoder:map:site"
_SYNONYM, _TARGET, _TARGET_SYSTEM = "synonym", "target code", "target system"
_Row = dict[str, str]


def read(file: File, job: Job) -> Iterator[Read]:
    by_system: dict[str, list[_Row]] = defaultdict(list)
    for table in read_tables(file.read(), file.place, header_score):
        for row in _rows(table, job) if table.header else ():
            by_system[row[SYSTEM]].append(row)
    if job.value_set and by_system:
        yield _value_set(job.value_set, by_system, job)
        return
    for system, rows in by_system.items():
        if job.is_published(system) or not any(row.get(DISPLAY) for row in rows):
            if not any(_SYNONYM in row for row in rows):
                job.note(
                    f"{file.place}: taken as synonyms. To make a value set, add --value-set URL."
                )
            entries = [(row[CODE], row.get(_SYNONYM) or row[DISPLAY]) for row in rows]
            yield Synonyms(file.path.name, system, entries)
        else:
            yield _local_codes(system, rows, job)


def _roles(table: Table, job: Job) -> tuple[dict[str, int], _Row]:
    """The column of each role, and what holds for rows that don't say."""
    columns = [
        (at, found) for at, cell in enumerate(table.header or ()) if (found := column_of(cell))
    ]
    roles = {column.role: at for at, column in reversed(columns) if column.system is None}
    defaults = {SYSTEM: job.system or ""}
    for at, (role, system) in columns:
        # Beside a column of local codes, a standard code is what they map to.
        if system and role == CODE and _TARGET not in roles:
            code, named = (_TARGET, _TARGET_SYSTEM) if CODE in roles else (CODE, SYSTEM)
            roles[code], defaults[named] = at, system
    if not roles.keys() & {DISPLAY, _SYNONYM} and not job.value_set:
        raise NotecoderError(
            f"{table.place}: has codes, but no column 'display' or 'synonym'. "
            "To make a value set of them, add --value-set URL."
        )
    if SYSTEM not in roles and not defaults[SYSTEM]:
        raise NotecoderError(f"{table.place}: has no column 'system'. Name one with --system.")
    return roles, defaults


def _rows(table: Table, job: Job) -> Iterator[_Row]:
    roles, defaults = _roles(table, job)
    for number, cells in table.rows:
        given = {role: cell_text(cells[at]) for role, at in roles.items() if at < len(cells)}
        if not any(given.values()) or cells == table.header:
            continue
        row = defaults | {role: text for role, text in given.items() if text}
        for role in row.keys() & {SYSTEM, _TARGET_SYSTEM}:
            row[role] = known_system(row[role]) or row[role]
        if fault := _fault(row, needs_name=not job.value_set):
            job.warn(f"{table.place}, row {number}: left out, as {fault}.")
        else:
            yield row


def _fault(row: _Row, needs_name: bool) -> str | None:
    if CODE not in row or (needs_name and not row.keys() & {DISPLAY, _SYNONYM}):
        return "it needs both a code and a name" if needs_name else "it has no code"
    if not is_absolute(row[SYSTEM]):
        return f"the system '{row[SYSTEM]}' is neither a known name nor a URL"
    if row.get("status", "active").lower() not in STATUSES:
        return f"the status '{row['status']}' is neither active nor inactive"
    if _TARGET in row and not is_absolute(row.get(_TARGET_SYSTEM, "")):
        return "its target code has no known target system"
    return None


def _value_set(url: str, by_system: dict[str, list[_Row]], job: Job) -> Resources:
    if not is_absolute(url) or "|" in url:
        raise NotecoderError(
            f"A value set is named by a URL, such as urn:example:problems, not '{url}'."
        )
    include = [
        {"system": system, "concept": [{"code": usual_spelling(system, row[CODE])} for row in rows]}
        for system, rows in by_system.items()
    ]
    resource = {"resourceType": "ValueSet", "url": url, "status": "active"}
    return Resources(
        job.source, None, "Not stated", [{**resource, "compose": {"include": include}}]
    )


def _local_codes(system: str, rows: list[_Row], job: Job) -> Content:
    by_code: dict[str, list[_Row]] = defaultdict(list)
    for row in rows:
        by_code[row[CODE]].append(row)
    # A table of a well-known system, such as CPT, is seldom all of it.
    partial = known_system(system) is not None
    release = Release(store_name(system), system, None, job.source, "Not stated", partial)
    links = [(row[CODE], PARENT, row["parent"]) for row in rows if "parent" in row]
    return Content(
        release, [_concept(*item) for item in by_code.items()], links, incidental=partial
    )


def _concept(code: str, rows: list[_Row]) -> Concept:
    names = dict.fromkeys(row[role] for role in (DISPLAY, _SYNONYM) for row in rows if role in row)
    maps = dict.fromkeys(
        MapTarget(SITE_MAP, row[_TARGET_SYSTEM], row[_TARGET], "relatedto")
        for row in rows
        if _TARGET in row
    )
    active = all(STATUSES[row.get("status", "active").lower()] for row in rows)
    return Concept(code, next(iter(names)), "", tuple(names), active, maps=tuple(maps))
