"""LOINC: its table, MapTo, and the parts, answers, hierarchy and translations beside them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from notecoder.common.archives import the_one
from notecoder.terminologies.releases.job import Job
from notecoder.terminologies.releases.rows import csv_rows
from notecoder.terminologies.stores.concepts import (
    MEMBER_OF,
    PARENT,
    REPLACED_BY,
    STATUS,
    Concept,
    Content,
    Designation,
    Link,
    Release,
)
from notecoder.terminologies.stores.registry import version_key
from notecoder.terminologies.stores.systems import LOINC, LOINC_COLUMNS, LOINC_NON_TESTS

#: LOINC passed this many codes in 2016.
WHOLE_FROM = 80_000
PART, ANSWER, ANSWER_LIST = LOINC_NON_TESTS
#: Places in the list of common tests, and the rank of the codes up to each.
_RANKS = ((100, 1.0), (1_000, 0.75), (5_000, 0.5))
_LOWEST_RANK = 0.25
# A long name up to its property or specimen is what a note calls the test.
_ANALYTE = re.compile(
    r"(.+?) \[.*|(.+?)(?: in | of (?:Blood|Serum|Urine|Arterial|Venous)| by | - ).*"
)
_TRANSLATION = re.compile(r"([a-z]{2})([a-z]{2})\d+linguisticvariant\.csv")


def analytes_of(long_name: str) -> list[str]:
    analyte = _ANALYTE.fullmatch(long_name)
    if analyte is None or " --" in long_name:
        return []
    name = analyte[1] or analyte[2]
    return list(dict.fromkeys([name, re.sub(r" \(.*?\)| \d{4}\b", "", name)]))


def read(job: Job) -> Iterator[Content]:
    found = job.named("loinc.csv") or job.named("loinctablecore.csv")
    found = found or [
        file for file in job.files if file.named and file.head().startswith('"LOINC_NUM","COMP')
    ]
    if not found:
        return
    table = the_one(found)
    names = _other_names(job)
    concepts, versions = [], set()
    for row in csv_rows(table, ("LOINC_NUM", "COMPONENT", "STATUS", "LONG_COMMON_NAME")):
        concepts.append(_observation(row, names.get(row["loinc_num"], [])))
        versions.add(row.get("versionlastchanged", ""))
    named = re.findall(r"(?i)loinc[_-](\d\.\d+)", table.place)
    release = Release(
        name="loinc",
        system=LOINC,
        version=named[-1] if named else max(versions, key=version_key, default="") or None,
        source=job.source,
        licence="LOINC licence",
        partial=len(concepts) < WHOLE_FROM,
        title="LOINC",
    )
    statuses = Counter(f"{each.properties.get(STATUS, '').lower()} terms" for each in concepts)
    counts = {"terms": len(concepts), **statuses}
    links: list[Link] = [
        (row["loinc"], REPLACED_BY, row["map_to"])
        for row in _rows(job, "mapto.csv", "LOINC", "MAP_TO")
    ]
    others = {each.code: each for each in _accessories(job, links)}
    for concept in concepts:
        others.pop(concept.code, None)
    yield Content(release, [*concepts, *others.values()], links, counts)


def _rows(job: Job, name: str, *required: str) -> Iterator[dict[str, str]]:
    # PanelsAndForms repeats some files, with only the rows that it needs.
    for file in sorted(job.named(name), key=lambda file: -file.size)[:1]:
        yield from csv_rows(file, required)


def _observation(row: dict[str, str], designations: list[Designation]) -> Concept:
    axes = (row.get(name, "") for name in ("component", "property", "time_aspct", "system"))
    formal = ":".join(filter(None, (*axes, row.get("scale_typ"), row.get("method_typ"))))
    display = row["long_common_name"] or formal
    own = dict.fromkeys(filter(None, (display, row.get("shortname"), row.get("displayname"))))
    place = row.get("common_test_rank", "")
    rank = 0.0
    if place.isdecimal() and int(place):
        rank = next((rank for last, rank in _RANKS if int(place) <= last), _LOWEST_RANK)
    aliases = [name for name in analytes_of(display) if rank and name not in own]
    properties = {
        name: value for column, name in LOINC_COLUMNS.items() if (value := row.get(column.lower()))
    }
    return Concept(
        code=row["loinc_num"],
        display=display,
        kind=row.get("scale_typ", ""),
        terms=(*own, *aliases),
        active=row["status"] != "DEPRECATED",
        rank=rank,
        properties=properties,
        aliases=len(aliases),
        designations=(Designation(formal, "en"), *designations),
    )


def _other_names(job: Job) -> dict[str, list[Designation]]:
    names: dict[str, list[Designation]] = defaultdict(list)
    for row in _rows(job, "consumername.csv", "LoincNumber", "ConsumerName"):
        names[row["loincnumber"]].append(Designation(row["consumername"], "en"))
    for file in job.files:
        if variant := _TRANSLATION.fullmatch(file.name):
            language = f"{variant[1]}-{variant[2].upper()}"
            for row in csv_rows(file, ("LOINC_NUM", "LONG_COMMON_NAME")):
                if name := row["long_common_name"] or row.get("linguisticvariantdisplayname"):
                    names[row["loinc_num"]].append(Designation(name, language))
    return names


def _accessories(job: Job, links: list[Link]) -> Iterator[Concept]:
    """Parts, groups, answers and answer lists, which are LOINC codes too. Adds their links."""
    hierarchy = ("componenthierarchybysystem.csv", "IMMEDIATE_PARENT", "CODE", "CODE_TEXT")
    for row in _rows(job, *hierarchy):
        links.append((row["code"], PARENT, row["immediate_parent"]))
        if row["code"].startswith("LP"):
            yield _named(row["code"], PART, row["code_text"])
    for row in _rows(job, "part.csv", "PartNumber", "PartName", "PartDisplayName", "Status"):
        names = (row["partdisplayname"], row["partname"])
        yield _named(row["partnumber"], PART, *names, active=row["status"] == "ACTIVE")
    for row in _rows(job, "group.csv", "ParentGroupId", "GroupId", "Group", "Status"):
        yield _named(row["groupid"], PART, row["group"], active=row["status"].lower() == "active")
    for row in _rows(job, "parentgroup.csv", "ParentGroupId", "ParentGroup"):
        yield _named(row["parentgroupid"], PART, row["parentgroup"])
    answers = ("AnswerListId", "AnswerListName", "AnswerStringId", "DisplayText")
    for row in _rows(job, "answerlist.csv", *answers):
        yield _named(row["answerlistid"], ANSWER_LIST, row["answerlistname"])
        if row["answerstringid"]:
            yield _named(row["answerstringid"], ANSWER, row["displaytext"])
            links.append((row["answerstringid"], MEMBER_OF, row["answerlistid"]))


def _named(code: str, kind: str, *names: str, active: bool = True) -> Concept:
    terms = tuple(dict.fromkeys(filter(None, names)))
    return Concept(code, terms[0] if terms else "", kind, terms, active)
