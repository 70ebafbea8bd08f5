"""CVX, from the CDC's text file or from a FHIR CodeSystem."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from notecoder.terminologies.releases.job import Job
from notecoder.terminologies.stores.code_systems import text_of, value_of
from notecoder.terminologies.stores.concepts import STATUS, Concept, Content, Release
from notecoder.terminologies.stores.systems import CVX

#: The list passed this many codes in 2020.
WHOLE_FROM = 200
# Code, short name, full name, notes, status, whether it is no vaccine, date of the last change.
_ROW = re.compile(
    r"\s*(\d+)\s*\|([^|]*)\|([^|]*)\|([^|]*)\|([^|]*)\|\s*(?i:(true|false))\s*\|([^|\r\n]*)\|?"
)
_UNSPECIFIED = re.compile(r"unspecified|unknown serogroups", re.IGNORECASE)


def read(job: Job) -> Iterator[Content]:
    for file in job.files:
        if file.name != "cvx.txt" and not (file.named and _ROW.match(file.head())):
            continue
        text = file.text().rstrip()
        concepts, dates, position = [], [], 0
        # Notes can hold line ends, so rows are matched and not split.
        while row := _ROW.match(text, position):
            code, short, full, notes, status, other, date = (cell.strip() for cell in row.groups())
            concepts.append(_vaccine(code, (short, full), status, other.lower() == "true", notes))
            dates += re.findall(r"(\d{4})\D(\d\d)\D(\d\d)", date)
            position = row.end()
        if position < len(text) or not concepts:
            line = text.count("\n", 0, len(text) - len(text[position:].lstrip())) + 1
            raise file.fault(line, "not a row of the CVX file, which has 7 fields between |")
        version = "".join(max(dates, default=())) or None
        partial = len(concepts) < WHOLE_FROM
        release = Release("cvx", CVX, version, job.source, "Public domain", partial, title="CVX")
        yield Content(release, concepts)


def from_code_system(content: Content) -> Content:
    """CVX keeps its status in a property of its own."""
    concepts = []
    for concept in content.concepts:
        facts = {fact["code"]: text_of(value_of(fact)) for fact in concept.fhir_properties}
        names = (concept.display, *(each.value for each in concept.designations))
        status = facts.get("vaccine-status", "Active" if concept.active else "Inactive")
        other = facts.get("non-vaccine") == "true"
        vaccine = _vaccine(concept.code, names, status, other, facts.get("notes", ""))
        concepts.append(replace(vaccine, fhir_properties=concept.fhir_properties))
    release = replace(content.release, licence="Public domain", language="en")
    return replace(content, release=release, concepts=concepts)


def _vaccine(code: str, names: Sequence[str], status: str, other: bool, notes: str) -> Concept:
    # No product bears such a code, so the CDC calls it inactive. It is meant for records like ours.
    is_unspecified = status.lower() == "inactive" and any(map(_UNSPECIFIED.search, names))
    return Concept(
        code=code.zfill(2),
        display=names[0],
        kind="not a vaccine" if other else "vaccine",
        terms=tuple(dict.fromkeys(filter(None, names))),
        active=status.lower() == "active" or is_unspecified,
        properties={name: value for name, value in ((STATUS, status), ("notes", notes)) if value},
    )
