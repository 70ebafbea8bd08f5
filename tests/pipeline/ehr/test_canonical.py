import pytest

from notecoder.ehr.sending.canonical import canonical_forms_of


def mg(value):
    return {"value": value, "code": "mg"}


def step(sequence=None, **amounts):
    return {"doseAndRate": [amounts]} | ({"sequence": sequence} if sequence else {})


def amount(*steps):
    resource = {"resourceType": "MedicationRequest", "dosageInstruction": list(steps)}
    return canonical_forms_of(resource)[0].amount


@pytest.mark.parametrize(
    ("steps", "stored"),
    [
        ([{"text": "as directed"}], ""),
        ([step(doseQuantity=mg(2.50))], "2.5 mg"),
        ([step(3, doseQuantity=mg(500))], "500 mg"),
        ([step(doseQuantity={"value": 500})], "500 "),
        ([step(doseQuantity=mg(5)), step(doseQuantity=mg(10))], "10 mg; 5 mg"),
    ],
)
def test_a_plain_dose_has_the_form_that_receipts_store(steps, stored):
    assert amount(*steps) == stored


def test_a_changed_range_rate_or_order_of_steps_is_another_dose():
    dosages = [
        [],
        [step(doseQuantity=mg(5))],
        [step(doseRange={"low": mg(5), "high": mg(10)})],
        [step(doseRange={"low": mg(5), "high": mg(15)})],
        [step(doseRange={"high": mg(15)})],
        [step(rateQuantity=mg(5))],
        [step(rateRange={"low": mg(5), "high": mg(10)})],
        [step(rateRatio={"numerator": mg(5), "denominator": {"value": 1, "code": "h"}})],
        [step(1, doseQuantity=mg(5)), step(2, doseQuantity=mg(10))],
        [step(1, doseQuantity=mg(10)), step(2, doseQuantity=mg(5))],
    ]
    assert len({amount(*steps) for steps in dosages}) == len(dosages)
