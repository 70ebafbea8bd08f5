"""SNOMED CT in Release Format 2: an edition, with any extensions."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from notecoder.common.errors import NotecoderError
from notecoder.terminologies.releases import snomed_names as ids
from notecoder.terminologies.releases.job import Job
from notecoder.terminologies.releases.rf2_edition import require_one_release_of_each, version_of
from notecoder.terminologies.releases.rf2_files import Tables, name_of
from notecoder.terminologies.stores.concepts import (
    MEMBER_OF,
    PARENT,
    Concept,
    Content,
    Designation,
    Link,
    MapTarget,
    Release,
    association_kind,
)
from notecoder.terminologies.stores.systems import SNOMED, known_system

#: Every edition has had more concepts than this since 2002. A subset has fewer.
WHOLE_FROM = 300_000
_MAPPED_SYSTEM = re.compile(r"ICD-10-CM|ICD-10(?= )")
_NOT_PREFERRED = 9
#: A description: how preferred it is, from 0; its term; its language; whether it is a full name.
_Description = tuple[int, str, str, bool]


def read(job: Job) -> Iterator[Content]:
    if not any(map(name_of, job.files)):
        return
    tables = Tables(job.files)
    if not tables.names("concept") or not tables.names("description"):
        raise NotecoderError(
            f"{job.source}: has RF2 files, but no Snapshot or Full files of concepts and "
            "descriptions. A Delta, or a reference set alone, needs its edition named with it."
        )
    require_one_release_of_each(tables, job)
    active, modules = {}, dict[str, str]()
    for code, date, flag, module in tables.current("concept", ["moduleId"]):
        active[code] = flag == "1"
        modules[module] = max(date, modules.get(module, ""))
    descriptions, withdrawn = _descriptions(tables, job.dialect)

    def name(code: str) -> str:
        return next((term for _, term, _, full in sorted(descriptions.get(code, [])) if full), "")

    version = version_of(tables, modules, active.keys(), name, job)
    links = list(_links(tables, name))
    maps = _maps(tables, name)
    release = Release(
        name="snomed",
        system=SNOMED,
        version=version,
        source=job.source,
        licence="SNOMED CT Affiliate Licence",
        partial=len(active) < WHOLE_FROM,
        title="SNOMED CT",
    )
    concepts = (
        _concept(
            code, is_active, descriptions.pop(code, []), withdrawn.pop(code, []), maps.get(code, [])
        )
        for code, is_active in active.items()
    )
    counts = {f"{table}s": tables.counts[table] for table in ("description", "relationship")}
    yield Content(release, concepts, links, counts)


def _descriptions(
    tables: Tables, dialect: str | None
) -> tuple[dict[str, list[_Description]], dict[str, list[str]]]:
    """For each concept: its active descriptions, and the terms of the others."""
    dialects = {ids.GB_ENGLISH: 2, ids.US_ENGLISH: 1} | ({dialect: 0} if dialect else {})
    preference: dict[str, int] = {}
    columns = ("refsetId", "referencedComponentId", "acceptabilityId")
    for refset, description, acceptability in tables.active("language", columns):
        if acceptability == ids.PREFERRED:
            place = dialects.get(refset, len(dialects))
            preference[description] = min(place, preference.get(description, place))
    if dialect and 0 not in preference.values():
        raise NotecoderError(f"The release has no language reference set {dialect}.")
    found: dict[str, list[_Description]] = defaultdict(list)
    withdrawn: dict[str, list[str]] = defaultdict(list)
    languages: dict[str, str] = {}
    rows = tables.current("description", ("conceptId", "languageCode", "typeId", "term"))
    for description, _, flag, code, language, kind, term in rows:
        if flag == "1" and term:
            place = preference.get(description, _NOT_PREFERRED)
            language = languages.setdefault(language, language)
            found[code].append((place, term, language, kind == ids.FULLY_SPECIFIED_NAME))
        elif term:
            withdrawn[code].append(term)
    return found, withdrawn


def _concept(
    code: str,
    active: bool,
    descriptions: list[_Description],
    withdrawn: list[str],
    maps: list[MapTarget],
) -> Concept:
    descriptions.sort(key=lambda each: (each[2] != "en", each))
    full_names = [ids.full_name_of(term, lang) for _, term, lang, full in descriptions if full]
    synonyms = [(term, language) for _, term, language, full in descriptions if not full]
    bare, tag = ids.untagged(full_names[0].value) if full_names else ("", "")
    english = [term for term, language in synonyms if language == "en"]
    own = dict.fromkeys(english or [term for term, _ in synonyms[:1]])
    terms = tuple(own | dict.fromkeys([bare] if bare else []))
    foreign = [Designation(term, language) for term, language in synonyms if language != "en"]
    return Concept(
        code=code,
        display=terms[0] if terms else "",
        kind=tag,
        terms=terms,
        active=active,
        designations=(*full_names, *foreign),
        former_terms=tuple(term for term in dict.fromkeys(withdrawn) if term not in terms),
        maps=tuple(maps),
    )


def _links(tables: Tables, name: Callable[[str], str]) -> Iterator[Link]:
    for child, parent, kind in tables.active(
        "relationship", ("sourceId", "destinationId", "typeId")
    ):
        if kind == ids.IS_A:
            yield child, PARENT, parent
    for member, refset in tables.active("simple", ("referencedComponentId", "refsetId")):
        yield member, MEMBER_OF, refset
    kind_of = cache(lambda refset: association_kind(name(refset)) or refset)
    columns = ("referencedComponentId", "refsetId", "targetComponentId")
    for source, refset, target in tables.active("association", columns):
        yield source, kind_of(refset), target


def _maps(tables: Tables, name: Callable[[str], str]) -> dict[str, list[MapTarget]]:
    @cache
    def system_of(refset: str) -> str | None:
        named = _MAPPED_SYSTEM.search(name(refset))
        return known_system(named[0]) if named else None

    columns = ("mapGroup", "mapPriority", "referencedComponentId", "refsetId", "mapAdvice")
    rows = tables.active("map", (*columns, "mapTarget"))
    maps: dict[str, list[MapTarget]] = defaultdict(list)
    for group, _, code, refset, advice, target in sorted(
        rows, key=lambda row: (row[0].zfill(4), row[1].zfill(4))
    ):
        if target and (system := system_of(refset)):
            url = f"{SNOMED}?fhir_cm={refset}"
            maps[code].append(
                MapTarget(url, system, target, "relatedto", f"group {group}: {advice}")
            )
    return maps
