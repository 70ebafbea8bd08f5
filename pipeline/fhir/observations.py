"""The elements of an Observation."""

from notecoder.common.json import Json
from notecoder.extraction.attributes.measurements import BLOOD_PRESSURE, SCORES
from notecoder.extraction.deciding import Decision
from notecoder.extraction.mention import Kind, Mention
from notecoder.fhir.named_codes import NamedCodes
from notecoder.fhir.quantities import quantity_of
from notecoder.profiles.grammar.narrow import ABSENT

_SMOKING_STATUS = "Tobacco smoking status"
_OXYGEN_SATURATION = "Oxygen saturation in Arterial blood"
_PANEL_PARTS = ("Systolic blood pressure", "Diastolic blood pressure")


def observation_of(mention: Mention, decision: Decision, concept: Json, codes: NamedCodes) -> Json:
    elements: dict[str, Json] = {"code": concept}
    category = "vital-signs" if mention.kind is Kind.VITAL_SIGN else "laboratory"
    category = (
        "survey"
        if mention.readings[0] in SCORES or mention.kind is Kind.RESUSCITATION
        else category
    )
    if mention.kind is Kind.SMOKING:
        elements = {"valueCodeableConcept": concept, "code": codes.test(_SMOKING_STATUS)}
        category = "social-history"
    elif mention.readings[0] == BLOOD_PRESSURE and mention.values:
        elements["component"] = [
            {"code": codes.test(part), "valueQuantity": quantity_of(amount)}
            for part, amount in zip(_PANEL_PARTS, mention.values, strict=True)
        ]
    elif mention.values:
        elements["valueQuantity"] = quantity_of(mention.values[0])
    elif mention.outcome:
        elements["valueString"] = mention.outcome
    else:
        elements["dataAbsentReason"] = codes.hl7("data-absent-reason", "unknown")
    if mention.kind is Kind.VITAL_SIGN and mention.readings[0].startswith(_OXYGEN_SATURATION):
        # FHIR's vital signs profile wants the general code beside the one for pulse oximetry.
        concept["coding"] = [concept["coding"], *codes.test(_OXYGEN_SATURATION).get("coding", [])]
    date = mention.when and mention.when.date
    # A vital sign must have a time, precise to the day, or be marked as lacking one.
    dated = date and (mention.kind is not Kind.VITAL_SIGN or date.count("-") == 2)
    elements |= {"effectiveDateTime": date} if dated else {"effectivePeriod": ABSENT}
    return elements | {"category": codes.hl7("observation-category", category)}
