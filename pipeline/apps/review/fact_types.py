"""Where each type of resource holds what a reviewer can change."""

from notecoder.apps.review.terms import IN_VALUE
from notecoder.common.json import Json
from notecoder.extraction.context import RELATIVES
from notecoder.extraction.deciding import FORMS, concept_path
from notecoder.extraction.facts import Fact

#: What a fact's value is called, for the types that have one.
VALUES = {
    "Observation": "Result",
    "MedicationStatement": "Dosage",
    "MedicationRequest": "Dosage",
    "AllergyIntolerance": "Reaction",
}
#: The elements that follow from a status, and from a value.
OF_STATUS = ("status", "intent", "clinicalStatus", "verificationStatus", "category", "relationship")
OF_VALUE = (
    "valueQuantity", "valueString", "valueCodeableConcept", "component", "dataAbsentReason",
    "interpretation", "dosage", "dosageInstruction", "reaction",
)  # fmt: skip


def statuses_of(resource_type: str) -> tuple[str, ...]:
    """For an order these are its intents, and for a family history its relatives."""
    return FORMS[resource_type].statuses or RELATIVES


def status_of(fact: Fact) -> str:
    if fact.resource_type == "FamilyMemberHistory":
        return fact.detail or ""
    return fact.intent or fact.status


def path_of(resource_type: str, resource: Json = None) -> str:
    return IN_VALUE if resource and _is_smoking(resource) else concept_path(resource_type)


def concept_of(resource: Json) -> Json:
    if _is_smoking(resource):
        return resource["valueCodeableConcept"]
    holder = resource["condition"][0] if "condition" in resource else resource
    keys = ("medicationCodeableConcept", "vaccineCode", "code")
    return next(holder[key] for key in keys if key in holder)


def _is_smoking(resource: Json) -> bool:
    """A result such as "negative" is a concept too, but it is not the fact's."""
    return "valueCodeableConcept" in resource and any(
        coding["code"] == "social-history"
        for category in resource.get("category", ())
        for coding in category.get("coding", ())
    )
