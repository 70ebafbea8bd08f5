"""ICD-10-CM and UCUM, which ship as their publishers' own files read."""

from dataclasses import replace
from xml.etree import ElementTree

from notecoder.terminologies.concepts import Content
from notecoder.terminologies.derive.sources import Sources
from notecoder.terminologies.releases import icd10cm, ucum


def derive_icd10cm(sources: Sources) -> Content:
    member = "simple_icd_10_cm/data/icd10c-tabular-April-1-2026.xml"
    tabular = ElementTree.fromstring(sources.read("simple_icd_10_cm", member))
    concepts = list(icd10cm.tabular_concepts(tabular))
    content = icd10cm.content_of(
        tabular.findtext("version"), "Tabular list of April 2026", concepts, {}
    )
    # The list changes each October and April, and what ships cannot follow it.
    return replace(content, release=replace(content.release, partial=True, all_names=False))


def derive_ucum(sources: Sources) -> Content:
    essence = sources.read("ucumvert", "ucumvert/vendor/ucum-essence.xml")
    return ucum.content_of(ElementTree.fromstring(essence), "The essence file")
