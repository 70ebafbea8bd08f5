import copy
import json

import pytest

from notecoder.profiles.grammar.accept import accepts
from notecoder.profiles.grammar.narrow import DATA_ABSENT
from notecoder.profiles.selection import Selection
from support import commands, site

ISBN, MRN = ({"system": f"{site.BASE}/{name}", "value": "1"} for name in ("isbn", "mrn"))
DIGITS = {"url": "http://hl7.org/fhir/StructureDefinition/regex", "valueString": "[0-9]+"}
PATIENT = {"resourceType": "Patient", "identifier": [MRN], "birthDate": "2000"}
BY_SYSTEM = {"discriminator": [{"type": "value", "path": "system"}], "rules": "open"}
CONDITION = {
    "resourceType": "Condition",
    "subject": {"reference": "urn:uuid:" + "0" * 8 + "-0000" * 3 + "-" + "0" * 12},
}


def sliced(**slicing):
    return [
        {"id": "Patient.identifier", "slicing": BY_SYSTEM | slicing},
        {"id": "Patient.identifier:mrn", "min": 1, "max": "1"},
        {"id": "Patient.identifier:mrn.system", "min": 1, "fixedUri": MRN["system"]},
        {"id": "Patient.identifier:mrn.value", "min": 1},
    ]


@pytest.fixture
def select(home, catalog, tmp_path):
    return lambda *own: Selection([str(site.saved(tmp_path, *own))] if own else [], home, catalog)


def found(selection, resource):
    issues = selection.issues(resource)
    return [
        (each.path, each.finding.verdict)
        for each in issues
        if each.finding.severity != "information"
    ]


@pytest.mark.parametrize(
    ("elements", "change", "path", "verdict", "in_grammar"),
    [
        (sliced(), {"identifier": [ISBN]}, "identifier", "slice", True),
        (sliced(), {"identifier": [MRN, ISBN, MRN]}, "identifier", "slice", True),
        (
            sliced(),
            {"identifier": [{"system": MRN["system"]}]},
            "identifier[0].value",
            "cardinality",
            True,
        ),
        (sliced(rules="closed"), {"identifier": [MRN, ISBN]}, "identifier[1]", "slice", True),
        (sliced(rules="openAtEnd"), {"identifier": [ISBN, MRN]}, "identifier[1]", "slice", True),
        (
            [{"id": "Patient.identifier", "patternIdentifier": MRN}],
            {"identifier": [ISBN]},
            "identifier[0]",
            "wrong-value",
            True,
        ),
        (
            [{"id": "Patient.active", "fixedBoolean": True}],
            {"active": False},
            "active",
            "wrong-value",
            True,
        ),
        (
            [{"id": "Patient.deceasedBoolean"}],
            {"deceasedDateTime": "2020"},
            "deceasedDateTime",
            "structure",
            True,
        ),
        (
            [{"id": "Patient.name", "max": "1"}],
            {"name": [{"text": "a"}] * 2},
            "name",
            "cardinality",
            True,
        ),
        (
            [{"id": "Patient.birthDate", "minValueDate": "1900"}],
            {"birthDate": "1899-12"},
            "birthDate",
            "wrong-value",
            False,
        ),
        (
            [{"id": "Patient.identifier.value", "maxLength": 1}],
            {"identifier": [MRN | {"value": "12"}]},
            "identifier[0].value",
            "wrong-value",
            False,
        ),
        (
            [{"id": "Patient.identifier.value", "extension": [DIGITS]}],
            {"identifier": [MRN | {"value": "a"}]},
            "identifier[0].value",
            "wrong-value",
            False,
        ),
        (
            [{"id": "Patient.birthDate.value", "min": 1}],
            {"birthDate": None, "_birthDate": DATA_ABSENT},
            "birthDate",
            "cardinality",
            True,
        ),
        ([], {"gender": "x"}, "gender", "outside-value-set", True),
        ([], {"birthDate": "2021-02-30"}, "birthDate", "structure", True),
        ([], {"name": [{"given": [None]}]}, "name[0].given[0]", "structure", True),
        (
            [],
            {"managingOrganization": {"reference": "Device/1"}},
            "managingOrganization",
            "reference",
            True,
        ),
        (
            [],
            {"managingOrganization": {"reference": "#x"}},
            "managingOrganization",
            "invariant",
            True,
        ),
        ([], {"contact": [{"gender": "male"}]}, "contact[0]", "invariant", False),
        (
            [],
            {"text": {"status": "generated", "div": "<div>a</div>"}},
            "text.div",
            "structure",
            False,
        ),
        (
            [],
            {"extension": [{"url": "http://a.invalid/b", "valueCode": "c"}]},
            "extension[0]",
            "definition-not-loaded",
            False,
        ),
    ],
)
def test_each_rule_is_held_by_the_validator_and_where_it_can_be_by_the_grammar(
    select, elements, change, path, verdict, in_grammar
):
    selection = select(site.structure("own", "Patient", *elements))
    grammar = selection.compiler.grammar(selection.singles[0])
    assert found(selection, PATIENT) == [] and accepts(grammar, PATIENT)
    changed = {key: value for key, value in (PATIENT | change).items() if value is not None}
    assert set(found(selection, changed)) == {(f"Patient.{path}", verdict)}
    assert accepts(grammar, changed) != in_grammar


def test_a_target_in_the_bundle_must_exist_and_conform(select):
    patient = site.structure("born", "Patient", {"id": "Patient.birthDate", "min": 1})
    subject = {
        "id": "Condition.subject",
        "type": [{"code": "Reference", "targetProfile": [patient["url"]]}],
    }
    selection = select(patient, site.structure("own", "Condition", subject))
    entries = [
        {"fullUrl": CONDITION["subject"]["reference"], "resource": PATIENT},
        {"fullUrl": "urn:x:1", "resource": CONDITION},
    ]
    bundle = copy.deepcopy({"resourceType": "Bundle", "type": "collection", "entry": entries})
    assert found(selection, bundle) == []
    del bundle["entry"][0]["resource"]["birthDate"]
    assert ("Bundle.entry[1].resource.subject", "reference") in found(selection, bundle)
    del bundle["entry"][0]
    assert found(selection, bundle) == [("Bundle.entry[0].resource.subject", "reference")]


def test_a_profile_can_constrain_below_a_content_reference(select):
    selection = select(
        site.structure("own", "Questionnaire", {"id": "Questionnaire.item.item.text", "min": 1})
    )
    inner = {"linkId": "b", "type": "string"}
    for item, faults in ((inner, 1), (inner | {"text": "c"}, 0)):
        form = {
            "resourceType": "Questionnaire",
            "status": "draft",
            "item": [{"linkId": "a", "type": "group", "item": [item]}],
        }
        assert len(found(selection, form)) == faults


def test_recursion_is_checked_at_any_depth(select):
    item = {"linkId": "last", "type": "colour"}
    for number in range(20):
        item = {"linkId": str(number), "type": "group", "item": [item]}
    form = {"resourceType": "Questionnaire", "status": "draft", "item": [item]}
    assert found(select(), form) == [(f"Questionnaire{'.item[0]' * 21}.type", "outside-value-set")]


@pytest.mark.parametrize(
    "wrong", [None, 1, "x", [], [[]], {}, [None], [{}], {"resourceType": []}, {"url": {}}]
)
@pytest.mark.parametrize(
    "key", ["meta", "contained", "extension", "subject", "_id", "code", "text", "resourceType"]
)
def test_json_of_any_shape_gets_a_finding(select, key, wrong):
    assert found(select(), CONDITION | {key: wrong})


def test_the_command_gives_paths_and_never_the_text(new_home, tmp_path):
    file = tmp_path / "a.ndjson"
    lines = [
        PATIENT,
        PATIENT | {"birthDate": "secret", "meta": {"profile": ["http://a.invalid/b"]}},
    ]
    file.write_text("\n".join(map(json.dumps, lines)))
    result = commands.run(new_home, "validate", file)
    assert result.exit_code == 1 and "secret" not in result.output
    assert "line 2, Patient.birthDate: error: structure" in result.stdout
    assert "Patient.meta.profile[0]: warning: definition-not-loaded" in result.stdout
    assert "not-loaded" not in commands.run(new_home, "validate", file, "--loaded-only").stdout
    assert "no" in commands.run(new_home, "validate", file, "--codes-only").stderr.lower()
    other = commands.run(new_home, "validate", file, "--profile", "Condition")
    assert other.exit_code == 2 and "for Condition" in other.stderr


def test_a_slip_in_one_of_hl7s_systems_is_an_error(new_home, tmp_path):
    systems = ("http://terminology.hl7.org/CodeSystem/marital-status", "http://snomed.info/sct/1")
    coded = {"coding": [{"system": each, "code": "M"} for each in systems]}
    site.saved(tmp_path / "in", PATIENT | {"maritalStatus": coded})
    assert (
        commands.run(new_home, "validate", tmp_path / "in").stdout.count("error: wrong-system") == 2
    )
