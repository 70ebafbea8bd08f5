"""The ICD-10-CM diagnoses of a request, with the Conditions that document them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from notecoder.apps.prior_auth.answers import Answer, Source
from notecoder.common.json import Json
from notecoder.extraction.facts import Fact
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.layout.sections import Section
from notecoder.fhir.highlights import spans_of
from notecoder.terminologies.stores.code_forms import usual_spelling
from notecoder.terminologies.stores.concepts import coding_of
from notecoder.terminologies.stores.store import Store

#: An X12 278 request holds no more.
MOST = 12


class CodedSource(NamedTuple):
    source: Source
    facts: Sequence[Fact]
    #: By URL.
    resources: Mapping[str, Json]


class Diagnosis(NamedTuple):
    coding: dict[str, str]
    condition: Json


class Diagnoses(NamedTuple):
    found: list[Diagnosis]
    warnings: list[str]
    lacking: list[str]


def diagnoses_of(
    given: Sequence[str], notes: Sequence[CodedSource], answers: Sequence[Answer], store: Store
) -> Diagnoses:
    """With none given: the sure ones that the latest note assesses, or that an answer quotes.

    A payer has no need of the patient's other diseases.
    """
    ordered = sorted(notes, key=lambda each: str(each.source.date or ""), reverse=True)
    documented: dict[str, Json] = {}
    suggested: list[str] = []
    for note in ordered:
        spans = [(e.start, e.start + len(e.quote)) for e in answers if e.note == note.source.note]
        if note.source.date == ordered[0].source.date:
            sentences = lay_out(note.source.text).sentences
            spans[:0] = [
                s.original_span
                for s in sentences
                if s.section in (Section.ASSESSMENT, Section.PLAN)
            ]
        sure = [fact for fact in note.facts if fact.icd10cm and not fact.needs_review]
        for fact in sure:
            documented.setdefault(fact.icd10cm or "", note.resources[fact.reference])
        suggested += (f.icd10cm or "" for span in spans for f in sure if _is_within(f, *span))
    result = Diagnoses([], [], [])
    codes = [usual_spelling(store.release.system, code) for code in given] or suggested
    for code in list(dict.fromkeys(codes))[: None if given else MOST]:
        row, concept = store.row(code), store.lookup(code)
        if row is None or not concept or not concept.active or store.links.children(row):
            result.lacking.append(f"diagnoses ({code} is no billable code of ICD-10-CM)")
            continue
        result.found.append(Diagnosis(coding_of(concept, store.release), documented.get(code)))
        if code not in documented:
            result.warnings.append(f"No note was coded with the diagnosis {code}.")
    if not codes:
        result.lacking.append("diagnoses (the notes give none that is sure)")
    elif not given:
        listed = ", ".join(each.coding["code"] for each in result.found)
        result.warnings.append(
            f"The diagnoses {listed} are from the notes: check them and their order."
        )
    return result


def _is_within(fact: Fact, start: int, end: int) -> bool:
    return any(start <= first < end for first, _ in spans_of(fact))
