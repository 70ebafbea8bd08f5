"""UCUM's essence file: its units, bare and behind each prefix that they take."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from notecoder.terminologies.releases.job import Job
from notecoder.terminologies.releases.xml_files import parsed, root_name
from notecoder.terminologies.stores.concepts import Concept, Content, Release
from notecoder.terminologies.stores.systems import UCUM


def read(job: Job) -> Iterator[Content]:
    for file in job.files:
        if root_name(file) == "root" and "ucum-essence" in file.head():
            yield content_of(parsed(file), job.source)


def content_of(essence: Element, source: str) -> Content:
    prefixes = essence.findall("{*}prefix")
    units = [*essence.findall("{*}base-unit"), *essence.findall("{*}unit")]
    concepts = [
        _concept(unit, prefix.get("Code", ""), prefix.findtext("{*}name", ""))
        for unit in units
        if unit.get("isMetric") != "no"
        for prefix in prefixes
    ]
    release = Release(
        name="ucum",
        system=UCUM,
        version=essence.get("version"),
        source=source,
        licence="UCUM licence",
        partial=False,
        title="UCUM",
    )
    counts = {"units": len(units), "prefixes": len(prefixes)}
    # A unit's own code wins over a prefixed one that is spelt alike.
    return Content(release, [*concepts, *(_concept(unit, "", "") for unit in units)], (), counts)


def _concept(unit: Element, prefix: str, prefix_name: str) -> Concept:
    names = tuple(prefix_name + (name.text or "") for name in unit.iterfind("{*}name"))
    code = prefix + unit.get("Code", "")
    properties = {"property": unit.findtext("{*}property", "")}
    return Concept(code, code, "prefixed unit" if prefix else "unit", names, properties=properties)
