"""Dosages in the form of data/numbers/labelling.md, with equal spellings made the same."""

import re
from decimal import Decimal

from notecoder.extraction.attributes.dosages.reading import read_dosage
from notecoder.extraction.drug_names import drug_readings
from notecoder.fhir.dosages import dosages_of

_ROUTES = {"respiratory": "inhaled"}
_UNITS = {"ug": "mcg", "µg": "mcg", "u": "unit", "hr": "h", "day": "d", "patche": "patch"}
_UNITS |= {"suppositorie": "suppository", "teaspoon": "tsp", "tablespoon": "tbsp", "m²": "m2"}

#: One line for each shape that a Dosage can have.
SHAPES = """Plan:
- Start prednisone 40 mg daily x 3 days, then 20 mg daily for 3-5 days.
- Start oxycodone 5-10 mg PO q4-6h prn pain, max 40 mg/day.
- Start heparin IV at 12-18 units/kg/hr.
- Start nicotine 21 mg/24 hr patch daily.
- Start vancomycin 15 mg/kg IV over 60-90 minutes q12h x 4-6 doses, max 2 g/dose.
- Start warfarin 5 mg Mon/Wed/Fri at 6 pm and 2.5 mg all other days.
- Start omeprazole 20 mg daily 30 minutes before breakfast.
- Start metoprolol 25 mg at 0800 and 2000 with food, hold for SBP < 100.
- Start insulin lispro before meals: 151-200: 2 units, >200: 4 units.
- Start albuterol 2 puffs 3-4 times a day as needed, max 8 puffs in 24 hours.
- Start amoxicillin 90 mg/kg/day divided BID for 10 days.
- Start ceftriaxone 1 g IM once.
- Start labetalol 200 BID.
- Start guaifenesin 2 tsp q4h.
- Start methotrexate 15 mg weekly except in summer.
"""


def _plain(text):
    text = re.sub(r"\d*\.?\d+", lambda n: f"{Decimal(n[0]).normalize():f}", text.lower())
    text = re.sub(r"[a-zµ²]+", lambda w: _UNITS.get(w[0].rstrip("s"), w[0].rstrip("s")), text)
    return text.replace(" %", "%").strip()


def _normal(step):
    step = {key: value for key, value in step.items() if value}
    for key in {"dose", "rate", "frequency", "duration", "max"} & set(step):
        step[key] = _plain(step[key])
    if "max" in step:
        step["max"] = step["max"].replace("/24 h", "/1 d")
    if step.get("duration") == "1 dose" and "frequency" not in step:
        step["frequency"] = step.pop("duration") and "once"
    # "3 g/d" is "3 g" once a day, as far as a label can tell.
    if step.get("dose", "").endswith("/d") and step.get("frequency", "1/1 d") == "1/1 d":
        step |= {"dose": step["dose"].removesuffix("/d"), "frequency": "1/1 d"}
    if isinstance(step.get("needed"), str):
        step["needed"] = step["needed"].lower()
    return {key: sorted(v) if isinstance(v, list) else v for key, v in sorted(step.items())}


def labelled_steps(case):
    """A case's steps, and its strength."""
    steps = [step for step in map(_normal, case["steps"]) if step]
    return steps, _strength(case.get("strength"), steps)


def strength_of(dosage, steps):
    held = dosage and dosage.strength
    return _strength(held and f"{'-'.join(map(str, held.values))} {held.unit}", steps)


def _strength(text, steps):
    text = text and re.sub(r"(?<=\d)/(?=\d)", "-", _plain(text))
    text = text and re.sub(r"/(actuation|puff|spray|inhalation|dose)$", "", text)
    return None if not text or {step.get("dose") for step in steps} == {text} else text


def steps_in(resource):
    dosages = resource.get("dosage", resource.get("dosageInstruction", []))
    return [step for step in map(_step, dosages) if step]


def _amount(parent, element):
    if span := parent.get(f"{element}Range"):
        return f"{span['low']['value']}-{_amount({'Quantity': span['high']}, '')}"
    quantity = parent.get(f"{element}Quantity") or parent.get(f"{element}Duration")
    return quantity and f"{quantity['value']} {quantity.get('unit', '')}"


def _between(repeat, key):
    return "-".join(str(repeat[each]) for each in (key, f"{key}Max") if each in repeat)


def _step(dosage):
    repeat, [amounts] = dosage.get("timing", {}).get("repeat", {}), dosage.get("doseAndRate", [{}])
    route = dosage.get("route", {})
    route = (route.get("text") or route.get("coding", [{}])[0].get("display", "")).lower()
    times, period = _between(repeat, "frequency"), _between(repeat, "period")
    most = dosage.get("maxDosePerPeriod")
    notes = (each["text"] for each in dosage.get("additionalInstruction", []))
    return _normal(
        {
            "dose": _amount(amounts, "dose"),
            "rate": _amount(amounts, "rate"),
            "route": route and _ROUTES.get(route.split()[0], route.split()[0]),
            "frequency": "period" in repeat and f"{times}/{period} {repeat['periodUnit']}",
            "when": repeat.get("when"),
            "times": [each[:5] for each in repeat.get("timeOfDay", [])],
            "days": repeat.get("dayOfWeek"),
            "needed": dosage.get("asNeededBoolean")
            or dosage.get("asNeededCodeableConcept", {}).get("text"),
            "duration": _amount(repeat, "bounds")
            or ("count" in repeat and f"{_between(repeat, 'count')} doses"),
            "max": most
            and "/".join(_amount({"Quantity": most[k]}, "") for k in ("numerator", "denominator")),
            "if": next((each[3:] for each in notes if re.fullmatch(r"if [<>=\d.-]+", each)), None),
        }
    )


class _Names:
    """Routes as text, so that no store need be opened."""

    def qualifier(self, name):
        return {"text": name}


def read(text, drug):
    """The parser's own steps and strength for a drug in a text, and its dosage."""
    start = text.index(drug)
    is_combination = " / " in drug_readings(drug, None)[-1]
    earliest = text.rfind("\n", 0, start) + 1
    dosage, _ = read_dosage(text, (start, start + len(drug)), earliest, is_combination)
    steps = steps_in({"dosage": _written(dosages_of(dosage, _Names()) or [])})
    return (steps, strength_of(dosage, steps)), dosage


def _written(value):
    if isinstance(value, list):
        return list(map(_written, value))
    if not isinstance(value, dict):
        return value
    kept = {key: _written(each) for key, each in value.items() if each is not None}
    return kept | ({"doseAndRate": [kept["doseAndRate"]]} if "doseAndRate" in kept else {})
