"""A dosage as FHIR's Dosage."""

from notecoder.common.json import Json
from notecoder.extraction.dosage import Dosage
from notecoder.fhir.named_codes import NamedCodes
from notecoder.fhir.quantities import quantity_of


def dosages_of(dosage: Dosage | None, codes: NamedCodes) -> Json:
    if dosage is None:
        return None
    repeat: dict[str, Json] = (
        {"boundsDuration": quantity_of(dosage.duration)} if dosage.duration else {}
    )
    if timing := dosage.timing:
        repeat |= {
            "frequency": timing.times,
            "frequencyMax": timing.times_max,
            "period": timing.period,
            "periodMax": timing.period_max,
            "periodUnit": timing.period_unit,
        }
    dose = dosage.dose and {"doseQuantity": quantity_of(dosage.dose)}
    if dosage.dose and dosage.dose_max:
        dose = {
            "doseRange": {"low": quantity_of(dosage.dose), "high": quantity_of(dosage.dose_max)}
        }
    return {
        "text": dosage.text,
        "timing": {"repeat": repeat} if repeat else None,
        "asNeededBoolean": dosage.as_needed or None,
        "route": dosage.route and codes.qualifier(dosage.route),
        "doseAndRate": dose,
    }
