"""SNOMED CT's Global Patient Set: one table of ids and names."""

import re
from collections.abc import Iterator

from notecoder.terminologies.releases import snomed_names as ids
from notecoder.terminologies.releases.job import Job
from notecoder.terminologies.releases.rows import tab_rows
from notecoder.terminologies.stores.concepts import Concept, Content, Release
from notecoder.terminologies.stores.systems import SNOMED

_COLUMNS = ("ConceptID", "Active", "FSN", "USPreferredTerm")


def read(job: Job) -> Iterator[Content]:
    for file in job.files:
        if not (file.named or file.name.endswith((".txt", ".tsv"))):
            continue
        if file.head().lower().startswith("\t".join(_COLUMNS[:3]).lower()):
            dates = re.findall(r"(?<!\d)20\d{6}(?!\d)", file.place)
            release = Release(
                name="snomed",
                system=SNOMED,
                version=ids.version_uri(ids.CORE_MODULE, dates[-1]) if dates else None,
                source=job.source,
                licence="Global Patient Set licence (Creative Commons)",
                partial=True,
                title="SNOMED CT",
                all_names=False,
            )
            yield Content(release, [_concept(*row) for row in tab_rows(file, _COLUMNS)])


def _concept(code: str, active: str, full_name: str, preferred: str) -> Concept:
    bare, tag = ids.untagged(full_name)
    terms = tuple(dict.fromkeys(filter(None, (preferred, bare))))
    designations = (ids.full_name_of(full_name),)
    return Concept(code, preferred or bare, tag, terms, active == "1", designations=designations)
