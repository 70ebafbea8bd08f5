"""What a loader reads from a release and hands to a store."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel

SYSTEMS = {
    "snomed": "http://snomed.info/sct",
    "loinc": "http://loinc.org",
    "rxnorm": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "cvx": "http://hl7.org/fhir/sid/cvx",
    "icd10cm": "http://hl7.org/fhir/sid/icd-10-cm",
}
UCUM = "http://unitsofmeasure.org"
#: A property: those of a concept's terms, joined by bars, that may only be near synonyms.
LOOSE_TERMS = "loose terms"


@dataclass(frozen=True, slots=True)
class Concept:
    code: str
    display: str
    #: The publisher's class: a SNOMED CT tag, an RxNorm term type, a LOINC scale.
    kind: str
    #: What people call it, the preferred term first.
    terms: tuple[str, ...]
    active: bool = True
    #: From 0 to 1, higher for concepts in common use.
    rank: float = 0.0
    properties: Mapping[str, str] = field(default_factory=dict)


class Release(BaseModel, frozen=True):
    """Where a store's content came from."""

    name: str
    system: str
    version: str | None
    source: str
    licence: str
    #: A code that a partial store lacks is unknown, not invalid.
    partial: bool
    shipped: bool = False
