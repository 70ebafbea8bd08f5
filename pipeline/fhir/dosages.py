"""A dosage as FHIR's Dosage: one for each step of its schedule."""

from dataclasses import replace

from notecoder.common.json import Json
from notecoder.extraction.dosage import Dosage, Range, Step
from notecoder.fhir.named_codes import NamedCodes
from notecoder.fhir.quantities import quantity_of


def dosages_of(dosage: Dosage | None, codes: NamedCodes) -> Json:
    """The first holds the text of them all."""
    if dosage is None:
        return None
    steps = dosage.steps or (Step(),)
    return [
        {
            "sequence": step.sequence if steps[1:] else None,
            "text": None if at else dosage.text,
            **_step(step, codes),
        }
        for at, step in enumerate(steps)
    ]


def _step(step: Step, codes: NamedCodes) -> dict[str, Json]:
    words = [*([f"if {step.band}"] if step.band else []), *step.instructions]
    amounts = _either("dose", "Quantity", step.dose) | _either("rate", "Quantity", step.rate)
    # FHIR has room for one limit of each kind, and the text has any other.
    periodic = next((each for each in step.limits if each.period), None)
    single = next((each for each in step.limits if not each.period), None)
    repeat = {key: value for key, value in _repeat(step).items() if value is not None}
    return {
        "additionalInstruction": [{"text": each} for each in words] or None,
        "timing": {"repeat": repeat} if repeat else None,
        "asNeededBoolean": True if step.as_needed and not step.reason else None,
        "asNeededCodeableConcept": step.reason and {"text": step.reason},
        "route": step.route and codes.qualifier(step.route),
        "doseAndRate": amounts or None,
        "maxDosePerPeriod": periodic
        and periodic.period
        and {"numerator": quantity_of(periodic.most), "denominator": quantity_of(periodic.period)},
        "maxDosePerAdministration": single and quantity_of(single.most),
    }


def _repeat(step: Step) -> dict[str, Json]:
    repeat = _either("bounds", "Duration", step.duration)
    if count := step.count:
        repeat |= {"count": int(count.low.value), "countMax": count.high and int(count.high)}
    if over := step.over:
        repeat |= {
            "duration": over.low.value,
            "durationMax": over.high,
            "durationUnit": over.low.ucum,
        }
    if timing := step.timing:
        repeat |= {
            "frequency": timing.times,
            "frequencyMax": timing.times_max,
            "period": timing.period,
            "periodMax": timing.period_max,
            "periodUnit": timing.period_unit,
        }
    repeat["dayOfWeek"] = list(step.days) or None
    # Timing allows times by the clock or events, not both (tim-10).
    if step.clock:
        return repeat | {"timeOfDay": [f"{each}:00" for each in step.clock]}
    # An offset holds for every event, and none of them may be "with a meal" (tim-9).
    is_offset = all(each[:2] in ("AC", "PC", "MO") for each in step.when)
    return repeat | {"when": list(step.when) or None, "offset": step.offset if is_offset else None}


def _either(element: str, single: str, amount: Range | None) -> dict[str, Json]:
    if amount is None:
        return {}
    if amount.high is None:
        return {element + single: quantity_of(amount.low)}
    high = replace(amount.low, value=amount.high)
    return {f"{element}Range": {"low": quantity_of(amount.low), "high": quantity_of(high)}}
