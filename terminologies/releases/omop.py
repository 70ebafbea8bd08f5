"""OMOP vocabulary tables, as Athena exports them: one store for each vocabulary that FHIR names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from notecoder.common.archives import File, beside, the_one
from notecoder.common.wordlists import WordLists
from notecoder.terminologies.releases import icd10cm
from notecoder.terminologies.releases.job import Job
from notecoder.terminologies.releases.rows import csv_rows, tab_rows
from notecoder.terminologies.releases.snomed_names import untagged
from notecoder.terminologies.stores.concepts import (
    BILLABLE,
    PARENT,
    REPLACED_BY,
    Concept,
    Content,
    Link,
    MapTarget,
    Release,
)
from notecoder.terminologies.stores.systems import (
    CVX,
    ICD10CM,
    LOINC,
    SNOMED,
    UCUM,
    known_system,
    store_name,
)

MAPS_TO = "urn:notecoder:map:omop-maps-to"
_LISTS = WordLists(__file__)
_KINDS = _LISTS.table("classes")
_LINKS = {
    "Is a": PARENT,
    "Concept replaced by": REPLACED_BY,
    "Concept same_as to": "same as",
    "Concept poss_eq to": "possibly equivalent to",
    "Concept alt_to to": "alternative",
    "RxNorm has ing": "has_ingredient",
    "Tradename of": "tradename_of",
    "Consists of": "consists_of",
}
_CONCEPT = ("concept_id", "concept_name", "vocabulary_id", "concept_class_id", "concept_code")
_RELATIONSHIP = ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason")


class _Row(NamedTuple):
    vocabulary: "_Vocabulary"
    code: str
    omop_class: str
    active: bool
    names: list[str]


@dataclass
class _Vocabulary:
    name: str
    system: str
    rows: dict[str, _Row] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    maps: dict[str, list[MapTarget]] = field(default_factory=lambda: defaultdict(list))


def read(job: Job) -> Iterator[Content]:
    if not (found := [f for f in job.named("concept.csv") if "concept_id" in f.head().lower()]):
        return
    table = the_one(found)

    def rows(name: str, columns: Sequence[str]) -> Iterator[Sequence[str]]:
        file = beside(table, job.files, name)
        return _rows(file, columns) if file else iter(())

    concepts, left_out = _concepts(table)
    for concept_id, name in rows("concept_synonym.csv", ("concept_id", "concept_synonym_name")):
        if concept_id in concepts and name:
            concepts[concept_id].names.append(name)
    relationships = _relate(rows("concept_relationship.csv", _RELATIONSHIP), concepts)
    listed = rows("vocabulary.csv", ("vocabulary_id", "vocabulary_version"))
    versions = {row[0]: row[1] for row in listed}
    counts = {
        "concepts in the export": len(concepts) + left_out.total(),
        "relationships in the export": relationships,
    }
    if left_out:
        skipped = ", ".join(f"{name} {count:,}" for name, count in left_out.most_common())
        job.note(f"Vocabularies left out, as FHIR has no list of their codes: {skipped}.")
    for vocabulary in {row.vocabulary.name: row.vocabulary for row in concepts.values()}.values():
        release = Release(
            name=store_name(vocabulary.system),
            system=vocabulary.system,
            version=_fhir_version(vocabulary.system, versions.get(vocabulary.name, "")),
            source=f"{job.source}, {versions.get(vocabulary.name) or vocabulary.name}",
            licence=f"That of {vocabulary.name}, through OHDSI",
            partial=True,
            title=vocabulary.name,
            all_names=False,
        )
        built = (_concept(concept_id, row) for concept_id, row in vocabulary.rows.items())
        yield Content(release, built, vocabulary.links, counts, incidental=True)


def _rows(file: File, columns: Sequence[str]) -> Iterator[Sequence[str]]:
    """Athena writes tabs and no quotes into files that it names .csv."""
    header = file.head().partition("\n")[0]
    if "\t" in header:
        return tab_rows(file, columns)
    return ([row[column] for column in columns] for row in csv_rows(file, columns))


def _concepts(table: File) -> tuple[dict[str, _Row], Counter[str]]:
    vocabularies: dict[str, _Vocabulary | None] = {}
    concepts, left_out = {}, Counter[str]()
    for concept_id, name, source, kind, code, invalid in _rows(
        table, (*_CONCEPT, "invalid_reason")
    ):
        if source not in vocabularies:
            system = known_system(source)
            vocabularies[source] = (
                _Vocabulary(source, system) if system and system != UCUM else None
            )
        # Codes that start with OMOP are OHDSI's inventions, not the publisher's.
        if (vocabulary := vocabularies[source]) is None or code.startswith("OMOP"):
            left_out[source] += 1
        else:
            row = _Row(vocabulary, code, kind, not invalid.strip(), [name])
            concepts[concept_id] = vocabulary.rows[concept_id] = row
    return concepts, left_out


def _relate(rows: Iterator[Sequence[str]], concepts: dict[str, _Row]) -> int:
    count = 0
    for first, second, relation, invalid in rows:
        count += 1
        source, target = concepts.get(first), concepts.get(second)
        if source is None or target is None or invalid.strip():
            continue
        if source.vocabulary is target.vocabulary and relation in _LINKS:
            source.vocabulary.links.append((source.code, _LINKS[relation], target.code))
        elif source.vocabulary is not target.vocabulary and relation == "Maps to":
            mapped = MapTarget(MAPS_TO, target.vocabulary.system, target.code, "relatedto")
            source.vocabulary.maps[source.code].append(mapped)
    return count


def _fhir_version(system: str, text: str) -> str | None:
    """OMOP's versions are prose. Only those that name one release are carried into Codings."""
    named = re.search(r"FY(\d{4})" if system == ICD10CM else r"\b(\d\.\d\d)\b", text)
    return named[1] if named and system in (ICD10CM, LOINC) else None


def _concept(concept_id: str, row: _Row) -> Concept:
    system, names = row.vocabulary.system, row.names
    kind = _KINDS.get(row.omop_class, row.omop_class.lower())
    properties = {"omop concept id": concept_id}
    if system == SNOMED:
        names = [untagged(name)[0] if name.endswith(f" ({kind})") else name for name in names]
    elif system == ICD10CM:
        kind = icd10cm.kind_of(row.code)
        properties[BILLABLE] = str("nonbill" not in row.omop_class).lower()
    elif system == LOINC and row.omop_class not in _KINDS:
        kind = ""
    return Concept(
        code=row.code.zfill(2) if system == CVX else row.code,
        display=row.names[0],
        kind=kind,
        terms=tuple(dict.fromkeys(names)),
        active=row.active,
        properties=properties,
        selectable=properties.get(BILLABLE) != "false",
        maps=tuple(row.vocabulary.maps.get(row.code, ())),
    )
