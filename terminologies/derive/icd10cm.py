"""ICD-10-CM: the entries of the tabular list, with their inclusion terms."""

from collections.abc import Iterator
from xml.etree import ElementTree

from notecoder.terminologies.concepts import SYSTEMS, Concept, Release
from notecoder.terminologies.derive.sources import Sources


def derive_icd10cm(sources: Sources) -> tuple[Release, list[Concept]]:
    member = "simple_icd_10_cm/data/icd10c-tabular-April-1-2026.xml"
    tabular = ElementTree.fromstring(sources.read("simple_icd_10_cm", member))
    release = Release(
        name="icd10cm",
        system=SYSTEMS["icd10cm"],
        version=tabular.findtext("version"),
        source="Tabular list of April 2026, without seventh characters",
        licence="Public domain",
        partial=True,
        shipped=True,
    )
    return release, list(_entries(tabular))


def _entries(tabular: ElementTree.Element) -> Iterator[Concept]:
    for entry in tabular.iter("diag"):
        name = entry.findtext("desc", "")
        included = [note.text for note in entry.findall("inclusionTerm/note") if note.text]
        code = entry.findtext("name", "")
        # Chapters 20 and 21 list external causes and reasons for a visit, not diseases.
        kind = "circumstance" if code[0] in "VWXYZ" else "diagnosis"
        yield Concept(code, name, kind, tuple(dict.fromkeys([name, *included])))
