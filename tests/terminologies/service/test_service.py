import pytest

from notecoder.profiles.validation.validator import resource_faults
from notecoder.terminologies.stores.systems import ICD10CM, SNOMED
from support import shared, tx_cases
from support.commands import run, serving
from support.content import SCT

pytestmark = pytest.mark.slow

HEART = f"{SNOMED}?fhir_vs=isa/{SCT.heart}"
#: The suites of HL7's cases that pass whole.
WHOLE = "simple-cases validation fragment other errors inactive case translate tho exclude search"
WHOLE += " default-valueset-version permutations"


@pytest.fixture(scope="module")
def client(edition_home):
    with serving(edition_home) as client:
        yield client


def get(client, route, status=200, **query):
    response = client.get(route, params=query)
    assert response.status_code == status, response.text
    # Our structure check does not enter a resource inside another.
    assert [f for f in resource_faults(response.json()) if ".resource:" not in f] == []
    return response.json()


def outputs(resource):
    def value(each):
        if "part" in each:
            return dict(map(pair, each["part"]))
        return next(item for key, item in each.items() if key != "name")

    def pair(each):
        return each["name"], value(each)

    return list(map(pair, resource["parameter"]))


def test_hl7s_cases(client):
    results = tx_cases.run(tx_cases.load(shared("fhir/tx-tests.tar.xz")), client)
    assert (len(results["simple-cases"]), len(results["validation"])) == (18, 54)
    assert {
        name: cause for suite in WHOLE.split() for name, cause in results[suite].items() if cause
    } == {}
    assert not any(
        "status 500" in str(cause) for suite in results.values() for cause in suite.values()
    )


def test_expand_pages_and_filters(client):
    def codes(**query):
        expansion = get(client, "ValueSet/$expand", url=HEART, **query)["expansion"]
        return expansion["total"], [each["code"] for each in expansion.get("contains", [])]

    assert codes(count=3) == (4, [SCT.heart, SCT.failure, SCT.acute])
    assert codes(count=3, offset=3) == (4, [SCT.both])
    assert codes(filter="fail hea") == (2, [SCT.failure, SCT.acute])
    assert codes(filter="weak") == codes(filter=SCT.failure) == (1, [SCT.failure])
    assert codes(filter="lung") == (0, [])


def test_a_large_expansion_must_be_paged(client):
    assert (
        get(client, "ValueSet/$expand", 422, url=f"{ICD10CM}?fhir_vs")["issue"][0]["code"]
        == "too-costly"
    )
    expansion = get(client, "ValueSet/$expand", url=f"{ICD10CM}?fhir_vs", count=1)["expansion"]
    assert expansion["extension"][0]["url"].endswith("valueset-unclosed")


def test_validate_code(client):
    answer = get(client, "ValueSet/administrative-gender/$validate-code", code="male")
    assert dict(outputs(answer))["result"] is True
    answer = dict(outputs(get(client, "CodeSystem/$validate-code", url=SNOMED, code=SCT.old)))
    assert (answer["result"], answer["inactive"], SCT.failure in answer["message"]) == (
        True,
        True,
        True,
    )
    answer = get(client, "ValueSet/$validate-code", url=HEART, coding=f"{SNOMED}|{SCT.lung}")
    assert dict(outputs(answer))["result"] is False


def test_lookup(client):
    answer = outputs(get(client, "CodeSystem/$lookup", system=SNOMED, code=SCT.failure))
    assert ("display", "Heart failure") in answer
    assert ("designation", {"language": "en", "value": "Weak heart"}) in answer
    assert (
        "property",
        {"code": "parent", "value": SCT.heart, "description": "Heart disease"},
    ) in answer
    get(client, "CodeSystem/$lookup", 404, system=SNOMED, code="1")


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (SCT.finding, SCT.acute, "subsumes"),
        (SCT.both, SCT.lung, "subsumed-by"),
        (SCT.lung, SCT.lung, "equivalent"),
        (SCT.lung, SCT.heart, "not-subsumed"),
    ],
)
def test_subsumes(client, a, b, expected):
    assert outputs(get(client, "CodeSystem/$subsumes", system=SNOMED, codeA=a, codeB=b)) == [
        ("outcome", expected)
    ]


def test_translate(client):
    def targets(**query):
        answer = outputs(get(client, "ConceptMap/$translate", **query))
        return [match["concept"]["code"] for name, match in answer if name == "match"]

    assert targets(system=SNOMED, code=SCT.failure, targetsystem=ICD10CM) == ["A00.0", "A00.9"]
    assert targets(system=SNOMED, code=SCT.old, url=f"{SNOMED}?fhir_cm={SCT.replaced}") == [
        SCT.failure
    ]
    assert targets(system=SNOMED, code=SCT.lung) == []
    v3 = "http://terminology.hl7.org/CodeSystem/v3-AdministrativeGender"
    assert targets(
        system="http://hl7.org/fhir/administrative-gender", code="male", targetsystem=v3
    ) == ["M"]
    assert targets(system=v3, code="M", reverse="true") == ["male"]


@pytest.mark.parametrize("mode", ["full", "terminology"])
def test_metadata(client, mode):
    assert get(client, "metadata", mode=mode)["software"]["name"] == "Notecoder"


@pytest.mark.parametrize(
    "body",
    [
        "<xml/>",
        "[]",
        "[" * 100_000,
        '{"resourceType":"Parameters","parameter":[1]}',
        '{"resourceType":"Parameters","parameter":[{"name":"url","valueUri":7}]}',
        '{"resourceType":"Parameters","parameter":[{"name":"valueSet","resource":'
        '{"resourceType":"ValueSet","compose":{"include":{}}}}]}',
    ],
    ids=["XML", "list", "deep", "parameter", "type", "resource"],
)
def test_a_bad_request_gets_an_outcome(client, body):
    response = client.post("ValueSet/$expand", content=body)
    assert (response.status_code, response.json()["resourceType"]) == (400, "OperationOutcome")


def test_with_no_token_only_loopback_is_served(client, edition_home):
    assert client.get("metadata", headers={"Host": "clinic.example"}).status_code == 403
    refused = run(edition_home, "serve", "--host", "0.0.0.0")
    assert (refused.exit_code, "needs a token" in refused.stderr) == (2, True)


def test_a_token_is_required_once_it_is_set(edition_home):
    token = "t" * 20
    with serving(edition_home, NOTECODER_TOKEN=token) as client:
        statuses = [
            client.get("metadata", headers={"Authorization": f"Bearer {t}"}).status_code
            for t in ("x", token)
        ]
        assert [client.get("metadata").status_code, *statuses] == [401, 401, 200]
