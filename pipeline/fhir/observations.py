"""The elements of an Observation."""

from dataclasses import replace

from notecoder.common.json import Json
from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.measurements import (
    BLOOD_PRESSURE,
    PACK_YEARS,
    VITAL_SIGN_UNITS,
    scale_of,
)
from notecoder.extraction.attributes.values import Scale
from notecoder.extraction.deciding import Decision
from notecoder.extraction.mention import Kind, Mention
from notecoder.fhir.named_codes import NamedCodes
from notecoder.fhir.quantities import quantity_of
from notecoder.profiles.grammar.narrow import ABSENT

_QUALIFIERS = WordLists(__file__).table("qualifiers")
_SMOKING_STATUS = "Tobacco smoking status"
_OXYGEN_SATURATION = "Oxygen saturation in Arterial blood"
_PANEL_PARTS = ("Systolic blood pressure", "Diastolic blood pressure")


def observation_of(mention: Mention, decision: Decision, concept: Json, codes: NamedCodes) -> Json:
    elements: dict[str, Json] = {"code": concept}
    category = _category(mention)
    if mention.kind is Kind.SMOKING:
        elements = {"valueCodeableConcept": concept, "code": codes.test(_SMOKING_STATUS)}
    elif mention.readings[0] == BLOOD_PRESSURE and mention.values:
        elements["component"] = [
            {"code": codes.test(part), "valueQuantity": quantity_of(amount)}
            for part, amount in zip(_PANEL_PARTS, mention.values, strict=True)
        ]
    elif mention.values:
        if category == "exam":
            # FHIR allows a vital sign's code only with one of its units.
            elements["code"] = {"text": mention.name}
        elements["valueQuantity"] = quantity_of(mention.values[0])
    elif mention.outcome and (coding := _coded(mention, codes)):
        elements["valueCodeableConcept"] = {"coding": coding, "text": mention.outcome}
    elif mention.outcome:
        elements["valueString"] = mention.outcome
    else:
        elements["dataAbsentReason"] = codes.hl7("data-absent-reason", "unknown")
    if category == "vital-signs" and mention.readings[0].startswith(_OXYGEN_SATURATION):
        # FHIR's vital signs profile wants the general code beside the one for pulse oximetry.
        concept["coding"] = [concept["coding"], *codes.test(_OXYGEN_SATURATION).get("coding", [])]
    date = mention.when and mention.when.date
    # A vital sign must have a day or a period, or be marked as lacking one.
    period = {"start": date, "end": date} if date else ABSENT
    dated = date and (mention.kind is not Kind.VITAL_SIGN or date.count("-") == 2)
    elements |= {"effectiveDateTime": date} if dated else {"effectivePeriod": period}
    return elements | {
        "category": codes.hl7("observation-category", category),
        "interpretation": mention.flag and codes.hl7("observation-interpretation", mention.flag),
        "referenceRange": _reference_range(mention),
    }


def _category(mention: Mention) -> str:
    if mention.kind is Kind.SMOKING or mention.readings[0] == PACK_YEARS:
        return "social-history"
    if mention.kind is Kind.VITAL_SIGN:
        units = VITAL_SIGN_UNITS.get(mention.readings[0])
        return (
            "exam" if units and any(e.ucum not in units for e in mention.values) else "vital-signs"
        )
    is_a_survey = mention.kind is Kind.RESUSCITATION or scale_of(mention) is Scale.SCORE
    return "survey" if is_a_survey else "laboratory"


def _coded(mention: Mention, codes: NamedCodes) -> Json:
    name = _QUALIFIERS.get((mention.outcome or "").casefold())
    # A receptor's "2+" is on a scale of three.
    if name and "+" in name and scale_of(mention) is Scale.MARKER:
        return None
    return codes.qualifier(name).get("coding") if name and mention.kind is Kind.TEST else None


def _reference_range(mention: Mention) -> Json:
    if not (limits := mention.limits):
        return None
    # "<5" leaves 5 out, which FHIR's limits cannot, so it stays text.
    is_open = limits.text[:1] in "<>" and "=" not in limits.text
    ends = {} if is_open or mention.values[1:] else {"low": limits.low, "high": limits.high}
    value = next(iter(mention.values), None)
    return {"text": limits.text} | {
        name: quantity_of(
            replace(end, unit=value.unit, ucum=value.ucum) if value and not end.unit else end
        )
        for name, end in ends.items()
        if end
    }
