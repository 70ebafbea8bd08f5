import datetime
import re
import tarfile
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notecoder.profiles.compiler import compile_resource
from notecoder.profiles.narrow import EvidenceError, narrow
from notecoder.profiles.validate import resource_faults
from support import parsed, shared

OBSERVATION = {"resourceType": "Observation", "status": "final", "code": {"text": "x"}}
STATUS = "http://terminology.hl7.org/CodeSystem/condition-clinical"


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"status": "done"}, "status: not one of the allowed"),
        ({"status": None}, "status: required"),
        ({"colour": "red"}, "colour: unknown element"),
        ({"category": {"text": "x"}}, "category: wrong type"),
        ({"category": []}, "category: wrong number"),
        ({"code": {}}, "code: wrong type"),
        ({"valueString": "a", "valueBoolean": True}, "value: more than one"),
        ({"valueInteger": Decimal("1.5")}, "valueInteger: wrong type"),
        ({"valueBoolean": 1}, "valueBoolean: not one of"),
        ({"effectiveDateTime": "2020-02-30"}, "effectiveDateTime: wrong type"),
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
    assert bool(re.fullmatch(compile_resource("Condition").rules["date"].regex, text)) == real


def test_accepts_hl7s_examples_of_the_resources_we_write():
    types = ("Condition", "Procedure", "Observation", "MedicationStatement", "Immunization")
    with tarfile.open(shared("fhir/r4-examples.tar.xz")) as archive:
        examples = [
            parsed(archive.extractfile(file).read())
            for file in archive
            if file.name.endswith(".json")
        ]
    examples = [
        each for each in examples if each["resourceType"] in types and "contained" not in each
    ]
    assert len(examples) > 30
    assert [fault for example in examples for fault in resource_faults(example)] == []


@pytest.mark.parametrize(
    "evidence",
    [{"clinicalStatus": "secret"}, {"colour": "secret"}, {"onsetDateTime": "secret"}, {"code": {}}],
)
def test_evidence_that_does_not_fit_is_refused_without_being_quoted(evidence):
    with pytest.raises(EvidenceError) as error:
        narrow(compile_resource("Condition"), evidence)
    assert "secret" not in str(error.value)
