"""Builds the resource for a corrected or added fact, under the same grammars as coded ones."""

import uuid
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel, Field

from notecoder.apps.review.terms import IN_VALUE, Terms
from notecoder.apps.review.values import EditError, with_value
from notecoder.batches.corrections.ledger import DOCUMENT, ENCOUNTER, PATIENT
from notecoder.batches.corrections.placing import Coded
from notecoder.common.json import Json
from notecoder.extraction.attributes.dates import read_when
from notecoder.extraction.attributes.measurements import VITAL_SIGN_UNITS
from notecoder.extraction.context import RELATIVES, Context
from notecoder.extraction.cues.assertion import context_of
from notecoder.extraction.cues.scopes import Scopes
from notecoder.extraction.deciding import FORMS, Decision, concept_path
from notecoder.extraction.facts import Fact
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.layout.sentences import sentence_of
from notecoder.extraction.linking.linker import Linked
from notecoder.extraction.linking.phrases import SIDE_WORDS
from notecoder.extraction.mention import Kind, Mention
from notecoder.fhir.assemble import detail_of
from notecoder.fhir.check import faults_of
from notecoder.fhir.conform import Conformer
from notecoder.fhir.named_codes import NamedCodes
from notecoder.fhir.references import repointed
from notecoder.fhir.resources import Visit, resource_of
from notecoder.icd10cm.diagnosis_codes import DiagnosisCodes
from notecoder.terminologies.stores.systems import SNOMED
from notecoder.terminologies.stores.words import norm_tokens, words_of

#: What a fact's value is called, for the types that have one.
VALUES = {
    "Observation": "Result",
    "MedicationStatement": "Dosage",
    "MedicationRequest": "Dosage",
    "AllergyIntolerance": "Reaction",
}
#: The elements that follow from each thing that a reviewer can change.
_OF_STATUS = (
    "status",
    "intent",
    "clinicalStatus",
    "verificationStatus",
    "category",
    "relationship",
)
_OF_VALUE = (
    "valueQuantity",
    "valueString",
    "component",
    "dataAbsentReason",
    "dosage",
    "dosageInstruction",
    "reaction",
)
_LONGEST_QUOTE = 500


class Change(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    """What is None stays as it is."""

    system: str | None = None
    code: str | None = None
    status: str | None = None
    value: str | None = Field(default=None, max_length=500)


class Built(NamedTuple):
    fact: Fact
    #: It refers to the ledger's stand-ins.
    resource: Json


def statuses_of(resource_type: str) -> tuple[str, ...]:
    """For an order these are its intents, and for a family history its relatives."""
    return FORMS[resource_type].statuses or RELATIVES


def status_of(fact: Fact) -> str:
    if fact.resource_type == "FamilyMemberHistory":
        return fact.detail or ""
    return fact.intent or fact.status


def path_of(resource_type: str, resource: Json = None) -> str:
    return IN_VALUE if "valueCodeableConcept" in (resource or {}) else concept_path(resource_type)


def concept_of(resource: Json) -> Json:
    holder = resource["condition"][0] if "condition" in resource else resource
    keys = ("valueCodeableConcept", "medicationCodeableConcept", "vaccineCode", "code")
    return next(holder[key] for key in keys if key in holder)


class Editor:
    def __init__(self, terms: Terms) -> None:
        self._terms, self._codes = terms, NamedCodes(terms.lexicon)
        self._diagnoses = DiagnosisCodes(terms.catalog)

    def added(
        self, coded: Coded, resource_type: str, start: int, end: int, change: Change
    ) -> Built:
        selected = (coded.text or "")[start:end] if start >= 0 else ""
        quote, start = selected.strip(), start + len(selected) - len(selected.lstrip())
        if not 0 < len(quote) <= _LONGEST_QUOTE or resource_type not in FORMS:
            raise EditError(f"Select up to {_LONGEST_QUOTE} characters of the note, and a type.")
        blank = Fact(
            resource_type=resource_type,
            reference=uuid.uuid4().urn,
            text=" ".join(quote.split()),
            system=None,
            code=None,
            display=None,
            detail=None,
            masked_probability=None,
            status="",
            quote=quote,
            start=start,
            end=start + len(quote),
            other_quotes=(),
            confidence=1,
            needs_review=False,
            review_reasons=(),
        )
        path = path_of(resource_type)
        status = change.status or statuses_of(resource_type)[0]
        fresh = self._fresh(
            coded, blank, path, self._coding(blank, path, change), status, change.value
        )
        return self._checked(coded, fresh)

    def corrected(self, coded: Coded, old: Built, change: Change) -> Built:
        """Only what the change bears on is taken from a fresh resource, so the rest is kept."""
        fact, kind = old.fact, old.fact.resource_type
        path, concept = path_of(kind, old.resource), concept_of(old.resource)
        own = next(
            (each for each in concept.get("coding", []) if each["code"] != fact.icd10cm), None
        )
        coding = self._coding(fact, path, change) or own
        is_revalued = change.value is not None or (kind == "Observation" and coding != own)
        value = fact.detail if change.value is None else change.value
        status = change.status or status_of(fact)
        fresh = self._fresh(coded, fact, path, coding, status, value if is_revalued else None)
        keys = (*_OF_STATUS, *(_OF_VALUE if is_revalued else ()))
        resource = repointed(
            {k: v for k, v in old.resource.items() if k not in (*keys, "meta")}, {}
        )
        resource |= {key: fresh.resource[key] for key in keys if key in fresh.resource}
        if coding != own or fresh.fact.status != fact.status:
            concept_of(resource).pop("coding", None)
            concept_of(resource).update(concept_of(fresh.resource) | {"text": fact.text})
        else:
            fresh = fresh._replace(fact=fresh.fact.model_copy(update={"icd10cm": fact.icd10cm}))
        is_detail_kept = kind in VALUES and not is_revalued
        detail = fact.detail if is_detail_kept else fresh.fact.detail
        return self._checked(
            coded, Built(fresh.fact.model_copy(update={"detail": detail}), resource)
        )

    def _coding(self, fact: Fact, path: str, change: Change) -> dict[str, str] | None:
        if change.code is None:
            return None
        coding = self._terms.coding(fact.resource_type, path, change.system or "", change.code)
        if coding is None:
            raise EditError("This element's binding does not allow that code.")
        return coding

    def _fresh(
        self,
        coded: Coded,
        fact: Fact,
        path: str,
        coding: dict[str, str] | None,
        status: str,
        value: str | None,
    ) -> Built:
        kind = fact.resource_type
        if status not in statuses_of(kind):
            raise EditError(f"Its status must be one of: {', '.join(statuses_of(kind))}.")
        mention = _mention(coded, fact, coding, path)
        decision = Decision(kind, status)
        if kind == "FamilyMemberHistory":
            mention = replace(mention, context=Context(person=status))
            decision = Decision(kind, "partial")
        elif kind.endswith("Request"):
            decision = Decision(kind, "active", status)
        if kind in VALUES and path != IN_VALUE and (value := " ".join((value or "").split())):
            mention = with_value(mention, value, self._terms.catalog)
        visit = Visit(PATIENT, ENCOUNTER, DOCUMENT, str(coded.date) if coded.date else None)
        sides = norm_tokens(fact.text) & SIDE_WORDS
        [linked] = self._diagnoses.added_to([Linked(mention, decision, coding, sides)])
        resource = resource_of(linked, visit, self._codes)
        concept_of(resource)["text"] = fact.text
        fact = fact.model_copy(update={"intent": decision.intent})
        icd10cm = linked.icd10cm["code"] if linked.icd10cm else None
        said = {"status": decision.status, "detail": detail_of(mention), "icd10cm": icd10cm}
        if path == IN_VALUE:
            said["detail"] = (coding and coding["display"]) or None
        else:
            said |= {key: (coding or {}).get(key) for key in ("system", "code", "display")}
        return Built(fact.model_copy(update=said), resource)

    def _checked(self, coded: Coded, built: Built) -> Built:
        """It claims one of the folder's profiles if it conforms."""
        resource = repointed(built.resource, coded.urls)
        if faults := faults_of(resource, self._terms.catalog):
            raise EditError(f"That would not be valid FHIR: {faults[0]}")
        frame = {url: coded.resources[url] for url in coded.urls.values() if url in coded.resources}
        resources = frame | {built.fact.reference: resource}
        Conformer(self._terms.profiles).conform(resources)
        return built._replace(resource=repointed(resources[built.fact.reference], coded.stand_ins))


def _mention(coded: Coded, fact: Fact, coding: dict[str, str] | None, path: str) -> Mention:
    """In its own sentence where the note's text is at hand, since its section dates it."""
    document = lay_out(coded.text or "")
    start, end = document.source.current(fact.start, fact.end)
    sentence = next((s for s in document.sentences if s.start <= start and end <= s.end), None)
    first, last = (sentence.place_after(start), sentence.place_after(end)) if sentence else (0, 0)
    if not sentence or first >= last:
        if (sentence := sentence_of(fact.text)) is None:
            raise EditError("Select words of the note.")
        first, last = 0, len(sentence.words)
    elif (name := len(words_of(fact.text))) and fact.quote.startswith(fact.text):
        last = min(last, first + name)
    kind = FORMS[fact.resource_type].kinds[0]
    reading = coding["display"].rpartition(" (")[0] if coding and coding["system"] == SNOMED else ""
    reading = reading or (coding["display"] if coding else fact.text)
    if kind is Kind.PROBLEM:
        # ICD-10-CM's code turns on the side, which few of SNOMED CT's names have.
        reading = " ".join(
            [*sorted(norm_tokens(fact.text) & SIDE_WORDS - norm_tokens(reading)), reading]
        )
    if path == IN_VALUE:
        kind = Kind.SMOKING
    elif kind is Kind.TEST and reading in VITAL_SIGN_UNITS:
        kind = Kind.VITAL_SIGN
    end = sentence.words[last - 1].end if sentence.source is not document.source else end
    return Mention(
        kind,
        sentence,
        first,
        last,
        (reading,),
        # Its own date or tense keeps it from being filed under this visit.
        context=Context(
            time=context_of(Scopes(sentence, set(range(first, last))), first, last).time
        ),
        when=read_when(sentence.note, end, sentence.end, coded.date),
    )
