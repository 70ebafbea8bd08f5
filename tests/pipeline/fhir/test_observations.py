"""Results and ages through the whole pipeline, as the Bundle has them."""

import datetime
import json
from decimal import Decimal

import pytest

from support.bundles import assert_sound

TODAY = datetime.date(2026, 3, 5)
ROWS = "ALT=212 U/L; Sodium=131 mmol/L"
# fmt: off
CASES = {
    "Recent Labs\nLab  03/02/26  03/03/26  03/04/26\nHGB  9.1*  8.2*  6.8*":
        "HGB=9.1 @2026-03-02; HGB=8.2 @2026-03-03; HGB=6.8 @2026-03-04",
    "Labs: Hgb 9.1 -> 8.2 -> 6.8 g/dL": "Hgb=9.1 g/dL; Hgb=8.2 g/dL; Hgb=6.8 g/dL",
    "Hgb 8.2 -> 8.2": "Hgb=8.2; Hgb=8.2",
    "Office Visit\nHPI: here for follow up.\nPulse 76 | Wt 118 kg":
        "Pulse=76 /min @2026-03-05; Wt=118 kg @2026-03-05",
    "Vitals: Wt 80 kg, down from 85 kg.": "Wt=80 kg @2026-03-05; Wt=85 kg",
    "HPI: diabetes.\nLabs: A1c today 6.8%.": "A1c=6.8 % @2026-03-05",
    "Lab Results\nCREATININE 1.42 (H) 02/24/2026": "CREATININE=1.42 @2026-02-24",
    "Platelets 245 000 /uL.": "Platelets=245000 /uL",
    "Platelets 245\u202f000/uL.": "Platelets=245000 /uL",
    "WBC 12 400 /uL.": "WBC=12400 /uL",
    "Birth weight 3 400 g.": "Birth weight=3400 g",
    "WBC 5.1 x10^9/L 3.8-10.5\nEosinophils abs. 0.22 x10^9/L < 0.45\nALT | U/L | 212 + | 7-40":
        "WBC=5.1 10*9/L; Eosinophils abs=0.22 10*9/L; ALT=212 U/L",
    "Test | Unit | Result | Range\nALT | U/L | 212 | 7-40\nSodium | mmol/L | 131 | 135-145": ROWS,
    "Test | Result | Unit | Range\nALT | 212 | U/L | 7-40\nSodium | 131 | mmol/L | 135-145": ROWS,
    "Test | Range | Result | Unit\nALT | 7-40 | 212 | U/L\nSodium | 135-145 | 131 | mmol/L": ROWS,
    "ALT (U/L) 212\nSodium (mmol/L): 131": ROWS,
    "Eosinophils abs 0.22 x10^9/L\nNeutrophils, absolute 4.1 x10^9/L\n"
    "Absolute lymphocytes 1.5 x10^9/L":
        "Eosinophils abs=0.22 10*9/L; Neutrophils, absolute=4.1 10*9/L; "
        "Absolute lymphocytes=1.5 10*9/L",
    "Eosinophils abs. 0.22 x10^9/L": "Eosinophils abs=0.22 10*9/L",
    "Hemoglobin (12.0-16.0 g/dL) 9.1": "Hemoglobin=9.1 g/dL",
    "Glucose [65-110 mg/dL] - 185 mg/dL": "Glucose=185 mg/dL",
    "Results:\n- Test: SODIUM; Value: 141 mmol/L": "SODIUM=141 mmol/L",
    "[**2151-7-16**] 10:20AM BLOOD WBC-7.9 RBC-4.1* Hgb-12.1* Hct-36.0 Plt Ct-250":
        "WBC=7.9; RBC=4.1; Hgb=12.1; Hct=36.0; Plt Ct=250",
    "Weight/BMI: 64/23 Height: 167 cm": "Weight=64; BMI=23 kg/m2; Height=167 cm",
    "Weight/height: 64 kg/167 cm": "Weight=64 kg; height=167 cm",
    "Ht/Wt: 167 cm / 64 kg": "Ht=167 cm; Wt=64 kg",
    "AST/ALT 45/62 U/L. BUN/Cr 18/1.1 mg/dL.": "AST=45 U/L; ALT=62 U/L; BUN=18 mg/dL; Cr=1.1 mg/dL",
    "Vitals: 83 kg, 168 cm.": "Wt=83 kg @2026-03-05; Ht=168 cm @2026-03-05",
}
# fmt: on
SHAPES = (
    "Diagnosed with asthma at age 35. Mother had lung cancer at age 48. "
    "Father died of a stroke at 70. Sister died of breast cancer.\n"
    "Labs 3/1/26:\nSodium 131 (L) 135-145 mmol/L\nTSH <0.01 mIU/L (>=0.4)\nRPR non-reactive\n\n"
    "Weight 64. Pulse 70 in January 2025. BP 150/95 (H). PHQ-9 14/27. 30 pack-years. GA 32w4d."
)


def facts_in(coder, text):
    coded = coder.code(text, date=TODAY)
    entries = json.loads(coded.bundle_json)["entry"]
    resources = {each["fullUrl"]: each["resource"] for each in entries}
    return [(fact, resources[fact.reference]) for fact in coded.facts]


@pytest.mark.parametrize(("text", "results"), CASES.items())
def test_each_result_has_its_value_unit_and_date(coder, text, results):
    found = [
        f"{fact.text}={fact.detail} @{resource.get('effectiveDateTime', '')}".removesuffix(" @")
        for fact, resource in facts_in(coder, text)
        if fact.resource_type == "Observation"
    ]
    assert "; ".join(found) == results


@pytest.mark.parametrize("time", ["[date]", "03/14/2025", "admission", "[**2151-7-16**]"])
def test_a_denial_with_a_time_stays_a_denial(coder, time):
    facts = coder.code(f"No fever on {time}. Asthma\nis worse this week.").facts
    assert {each.text: each.status for each in facts} == {"fever": "refuted", "Asthma": "active"}


def test_flags_ranges_words_and_ages_are_written_and_valid(coder, catalog):
    assert_sound(
        json.loads(coder.code(SHAPES, date=TODAY).bundle_json, parse_float=Decimal), SHAPES, catalog
    )
    facts = facts_in(coder, SHAPES)
    found = {fact.text: resource for fact, resource in facts}
    assert found["Sodium"]["interpretation"][0]["coding"][0]["code"] == "L"
    [limits] = found["Sodium"]["referenceRange"]
    assert (limits["low"]["value"], limits["high"]["code"]) == (135, "mmol/L")
    word = found["RPR"]["valueCodeableConcept"]
    assert word["text"] == "non-reactive" and "Non-Reactive" in word["coding"][0]["display"]
    assert found["Weight"]["valueQuantity"] == {"value": 64}
    assert next(fact for fact, _ in facts if fact.text == "Weight").needs_review
    assert found["Pulse"]["effectivePeriod"] == {"start": "2025-01", "end": "2025-01"}
    assert found["PHQ-9"]["category"][0]["coding"][0]["code"] == "survey"
    assert found["asthma"]["onsetAge"]["value"] == 35
    assert found["lung cancer"]["condition"][0]["onsetAge"]["value"] == 48
    assert found["stroke"]["deceasedAge"]["value"] == 70
    assert found["stroke"]["condition"][0]["contributedToDeath"]
    assert found["breast cancer"]["deceasedBoolean"]
