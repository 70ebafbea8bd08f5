import json
from decimal import Decimal

import pytest

from notecoder.extraction.reasons import Doubt
from support.bundles import assert_sound
from support.dosages import SHAPES, labelled_steps, steps_in

TWICE = {"frequency": "2/1 d"}
NIGHTLY = {"frequency": "1/1 d", "when": ["NIGHT"]}


def limited(dose, frequency, most, needed=None):
    return {"dose": dose, "frequency": frequency, "max": most, "needed": needed}


def twice(dose, when):
    return {"dose": dose, "when": when.split(), **TWICE}


CASES = {
    "Medications:\nmetFORMIN (GLUCOPHAGE-XR) 500 MG 24 hr tablet Take 2 tablets (1,000 mg total) "
    "by mouth 2 (two) times a day.": {"dose": "1000 mg", "route": "oral", **TWICE},
    "Medications:\ninsulin glargine (LANTUS SOLOSTAR) 100 unit/mL (3 mL) pen Inject 30 Units "
    "under the skin nightly.": {"dose": "30 unit", "route": "subcutaneous", **NIGHTLY},
    "Medications:\nsacubitril-valsartan (ENTRESTO) 24-26 mg tablet Take 1 tablet by mouth "
    "2 times daily": {"dose": "1 tablet", "route": "oral", **TWICE},
    "Plan: Start gabapentin (NEURONTIN) 300 mg capsule; Take 1 capsule by mouth nightly": {
        "dose": "300 mg", "route": "oral", **NIGHTLY
    },
    "Oxycodone 5 mg q4h up to 30 mg daily.": limited("5 mg", "1/4 h", "30 mg/1 d"),
    "Start acetaminophen 1 g every 4 hours up to 4 g daily.": limited("1 g", "1/4 h", "4 g/1 d"),
    "Takes ibuprofen 400 mg every 6 hours as needed up to 1200 mg daily.":
        limited("400 mg", "1/6 h", "1200 mg/1 d", True),
    "Start oxycodone 5 mg every 4 hours as needed up to 30 mg per day.":
        limited("5 mg", "1/4 h", "30 mg/1 d", True),
    "Start sumatriptan 50 mg as needed, up to 200 mg a day.":
        limited("50 mg", None, "200 mg/1 d", True),
    "Start lorazepam 1 mg every 6 hours PRN, up to 4 mg/day.":
        limited("1 mg", "1/6 h", "4 mg/1 d", True),
    "Start acetaminophen 650 mg q6h prn (up to 3 g/day).":
        limited("650 mg", "1/6 h", "3 g/1 d", True),
    "Start acetaminophen 0.5-1g every 4-6 hours to a maximum of 4g daily.":
        limited("0.5-1 g", "1/4-6 h", "4 g/1 d"),
    "Start sumatriptan 50 mg as needed, max 200 mg per day.":
        limited("50 mg", None, "200 mg/1 d", True),
    "Start ibuprofen 400 mg every 4 hours as needed, not to exceed 1200 mg daily.":
        limited("400 mg", "1/4 h", "1200 mg/1 d", True),
    "Start oxycodone 5 mg every 4 hours as needed, no more than 4 tablets a day.":
        limited("5 mg", "1/4 h", "4 tablet/1 d", True),
    "Start acetaminophen 1 g every 4 hours to a maximum of 4 g daily.":
        limited("1 g", "1/4 h", "4 g/1 d"),
    "Start tramadol 1 tablet every 6 hours up to 4 tablets a day.":
        limited("1 tablet", "1/6 h", "4 tablet/1 d"),
    "Take metoprolol 25 mg each morning and evening.": twice("25 mg", "MORN EVE"),
    "Start metoprolol 25 mg each morning and evening.": twice("25 mg", "MORN EVE"),
    "Metformin 500 mg every morning and evening.": twice("500 mg", "MORN EVE"),
    "Start carvedilol 6.25 mg in the morning and at night.": twice("6.25 mg", "MORN NIGHT"),
    "Start furosemide 40 mg every morning and at noon.": twice("40 mg", "MORN NOON"),
    "Start gabapentin 300 mg qAM and qHS.": twice("300 mg", "MORN HS"),
    "Takes levetiracetam 500 mg every morning and every night.": twice("500 mg", "MORN NIGHT"),
    "Start apixaban 5 mg morning and night.": twice("5 mg", "MORN NIGHT"),
    "Start quetiapine 25 mg at bedtime and in the morning.": twice("25 mg", "HS MORN"),
    "As needed for heartburn: famotidine 20 mg twice daily": {
        "dose": "20 mg", "needed": "heartburn", **TWICE
    },
    "Takes metformin 1 000 mg twice daily.": {"dose": "1000 mg", **TWICE},
}  # fmt: skip


def drugs_in(coded):
    entries = json.loads(coded.bundle_json, parse_float=Decimal)["entry"]
    return [
        e["resource"] for e in entries if e["resource"]["resourceType"].startswith("Medication")
    ]


def wanted(step):
    return labelled_steps({"steps": [step]})[0]


@pytest.mark.parametrize("text", CASES)
def test_a_line_gives_one_drug_with_its_whole_dosage(coder, text):
    coded = coder.code(text)
    assert list(map(steps_in, drugs_in(coded))) == [wanted(CASES[text])]
    assert not any(Doubt.DOSAGE_UNREAD in fact.review_reasons for fact in coded.facts)


def test_a_dose_with_no_unit_gets_none(coder):
    drugs = drugs_in(coder.code("On metformin 500 BID and labetalol 200 BID."))
    assert list(map(steps_in, drugs)) == [wanted({"dose": n, **TWICE}) for n in ("500", "200")]


def test_a_limit_with_no_period_is_no_dose_and_is_marked(coder):
    coded = coder.code("Start morphine 2 mg IV every 2 hours up to 20 mg.")
    step = {"dose": "2 mg", "route": "intravenous", "frequency": "1/2 h"}
    assert list(map(steps_in, drugs_in(coded))) == [wanted(step)]
    assert Doubt.DOSAGE_UNREAD in coded.facts[0].review_reasons
    assert coded.facts[0].detail.endswith("up to 20 mg")


def test_each_shape_passes_our_validator(coder, catalog):
    coded = coder.code(SHAPES)
    assert len(drugs_in(coded)) == SHAPES.count("- Start")
    assert_sound(json.loads(coded.bundle_json, parse_float=Decimal), SHAPES, catalog)
    taper = drugs_in(coded)[0]["dosageInstruction"]
    assert [(step["sequence"], "text" in step) for step in taper] == [(1, True), (2, False)]
