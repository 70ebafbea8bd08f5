import datetime
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notecoder.profiles.grammar.compiler import compile_resource
from notecoder.profiles.grammar.narrow import EvidenceError, narrow
from notecoder.profiles.grammar.primitives import primitive
from notecoder.profiles.validation.validator import resource_faults

OBSERVATION = {"resourceType": "Observation", "status": "final", "code": {"text": "x"}}
STATUS = "http://terminology.hl7.org/CodeSystem/condition-clinical"


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"status": "done"}, "status: A code of the value set"),
        ({"status": None}, "status needs at least 1"),
        ({"colour": "red"}, "colour: There is no such"),
        ({"category": {"text": "x"}}, "category: It must be an array"),
        ({"category": []}, "category: It must be an array"),
        ({"code": {}}, "code: A CodeableConcept must be"),
        ({"valueString": "a", "valueBoolean": True}, "allows at most 1"),
        ({"valueInteger": Decimal("1.5")}, "valueInteger: Not a valid"),
        ({"valueBoolean": 1}, "valueBoolean: Not a valid"),
        ({"effectiveDateTime": "2020-02-30"}, "effectiveDateTime: Not a valid"),
        ({"valueString": "a", "dataAbsentReason": {"text": "x"}}, "obs-6"),
    ],
)
def test_finds_each_kind_of_fault(change, fault):
    assert resource_faults(OBSERVATION) == []
    changed = {key: value for key, value in (OBSERVATION | change).items() if value is not None}
    [found] = resource_faults(changed)
    assert fault in found


def test_an_abated_condition_cannot_be_active():
    condition = {
        "resourceType": "Condition",
        "subject": {"display": "x"},
        "clinicalStatus": {"coding": [{"system": STATUS, "code": "active"}]},
    }
    assert resource_faults(condition) == []
    assert "con-4" in resource_faults(condition | {"abatementString": "x"})[0]


@given(
    st.sampled_from([1, 4, 1900, 2000, 2023, 2024, 2100]), st.integers(0, 13), st.integers(27, 32)
)
def test_dates_follow_the_calendar(year, month, day):
    text = f"{year:04}-{month:02}-{day:02}"
    try:
        real = bool(datetime.date(year, month, day))
    except ValueError:
        real = False
    assert bool(re.fullmatch(primitive("date").regex, text)) == real


@pytest.mark.parametrize(
    "evidence",
    [{"clinicalStatus": "secret"}, {"colour": "secret"}, {"onsetDateTime": "secret"}, {"code": {}}],
)
def test_evidence_that_does_not_fit_is_refused_without_being_quoted(evidence):
    with pytest.raises(EvidenceError) as error:
        narrow(compile_resource("Condition"), evidence)
    assert "secret" not in str(error.value)
