import copy
import datetime
import json

import pytest

from notecoder import Coder, NotecoderError
from notecoder.profiles.grammar.narrow import DATA_ABSENT
from notecoder.profiles.validation.validator import claims_of
from support import EXAMPLES, commands, hl7, parsed, published, resources, shared, site

pytestmark = pytest.mark.slow

NOTE = "Has asthma and left knee pain. Has hypertension. Denies fever.\nEXAM\nBP 120/80."


@pytest.fixture
def coder_for(coder, home, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "notecoder.generation.decoding.model.LanguageModel.load",
        lambda *_: coder.stages.chooser.model,
    )

    def make(*named):
        own = [each for each in named if isinstance(each, dict)]
        paths = [site.saved(tmp_path / "site", *own)] if own else list(named)
        return Coder(home=home, profiles=paths)

    return make


def names(resource):
    return [url.rpartition("/")[2] for url in claims_of(resource)]


def test_us_core_and_a_site_profile_pass_hl7s_validator(coder_for, lexicon, tmp_path):
    guide, (_, own) = shared(hl7.US_CORE), site.ten_problems(lexicon)
    us_core = coder_for(guide)
    texts = [*(file.read_text() for file in sorted(EXAMPLES.glob("*.txt"))), "Hello."]
    texts += [
        each.read_text() for each in sorted(shared("corpora/aci-bench/notes").iterdir())[::15]
    ]
    coded = [us_core.code(text) for text in texts]
    named = (
        ("Patient/1", "urn:oid:2.16.840.1.113883.19|7"),
        ("https://example.org/mrn|1", "Encounter/7"),
        ("1", None),
    )
    coded += [
        us_core.code(texts[0], patient=a, encounter=b, origin="DiagnosticReport/1")
        for a, b in named
    ]
    coded += [us_core.code(texts[1], date=datetime.date(2024, 3, 21)), coder_for(*own).code(NOTE)]
    unclaimed = {r["resourceType"] for each in coded[:-1] for r in resources(each) if not names(r)}
    assert unclaimed == {"MedicationStatement", "FamilyMemberHistory"}
    assert ["us-core-blood-pressure"] in map(names, resources(coded[-2]))
    bundles = [parsed(each.bundle_json) for each in coded]
    # The validator must be able to fail each: take away what only the profile demands.
    for bundle, key in ((bundles[0], "category"), (bundles[-1], "extension")):
        bundles.append(copy.deepcopy(bundle))
        del bundles[-1]["entry"][3]["resource"][key]
    files = published.written(bundles, tmp_path / "bundles")
    errors = hl7.errors(files, tmp_path, guide, *sorted((tmp_path / "site").iterdir()))
    assert {error.partition(":")[0] for error in errors} == {file.name for file in files[-2:]}, (
        errors
    )


def test_a_site_profile_limits_codes_and_marks_its_extension_absent(coder, coder_for, lexicon):
    codes, own = site.ten_problems(lexicon)
    coded = coder_for(*own).code(NOTE)
    asthma, knee, outside, fever = zip(coded.facts[:4], resources(coded, "Condition"), strict=True)
    for fact, resource in (asthma, knee, fever):
        assert fact.code in codes and not fact.needs_review and names(resource) == ["problem"]
        assert resource["extension"][-1] == {"url": own[1]["url"], "_valueString": DATA_ABSENT}
    fact, resource = outside
    assert (fact.code, names(resource), fact.needs_review) == (None, [], True)
    assert "does not conform to problem" in fact.review_reasons[-1] and resource["meta"]["tag"]
    assert coder.code(NOTE).facts[2].code in [each.code for each in fact.alternatives]


SEVERE = {"coding": [{"system": f"{site.BASE}/severity", "code": "severe"}]}
RULE = {
    "key": "site-1",
    "severity": "error",
    "human": "No denials",
    "expression": "clinicalStatus.exists()",
}
UNKNOWN_SET = {"strength": "required", "valueSet": f"{site.BASE}/ValueSet/not-here"}


@pytest.mark.parametrize(
    ("element", "claimed", "reason"),
    [
        ({"id": "Condition.recordedDate", "min": 1}, True, None),
        ({"id": "Condition.recorder", "min": 1}, True, None),
        ({"id": "Condition.encounter", "max": "0"}, True, None),
        ({"id": "Condition.bodySite", "max": "0"}, True, "no place for its bodySite"),
        ({"id": "Condition.verificationStatus", "max": "0"}, False, "no place"),
        (
            {"id": "Condition.severity", "min": 1, "patternCodeableConcept": SEVERE},
            False,
            "does not give",
        ),
        ({"id": "Condition.code", "patternCodeableConcept": SEVERE}, False, "lacks an item"),
        ({"id": "Condition", "constraint": [RULE]}, False, "site-1"),
        ({"id": "Condition.code", "binding": UNKNOWN_SET}, False, "is not loaded"),
    ],
)
def test_nothing_is_invented_or_lost_to_fit_a_profile(coder_for, element, claimed, reason):
    coded = coder_for(site.structure("own", "Condition", element)).code("Denies left knee pain.")
    [fact], [resource] = coded.facts, resources(coded, "Condition")
    assert bool(names(resource)) == claimed
    assert reason in fact.review_reasons[0] if reason else not fact.needs_review
    assert "severe" not in json.dumps(resource)
    assert resource["verificationStatus"]["coding"][0]["code"] == "refuted"


def test_a_broader_member_is_for_review_and_another_disease_is_not_taken(coder, coder_for, lexicon):
    _, (value_set, _, _) = site.ten_problems(lexicon)
    codes = [fact.code for fact in coder.code("Has hypertension. Has pain.").facts]
    value_set["compose"]["include"][0]["concept"] = [{"code": each} for each in codes]
    bound = {
        "id": "Condition.code",
        "binding": {"strength": "required", "valueSet": value_set["url"]},
    }
    facts = (
        coder_for(value_set, site.structure("own", "Condition", bound))
        .code("Has pulmonary hypertension. Has knee pain.")
        .facts
    )
    assert [(each.code, each.needs_review) for each in facts] == [(None, True), (codes[1], True)]


def test_a_vital_sign_with_no_date_says_which_profile_it_misses(coder_for):
    coded = coder_for(shared(hl7.US_CORE)).code("BP 120/80.")
    assert "us-core-blood-pressure" in coded.warnings[0] and "vs-1" in coded.warnings[0]


def test_a_retry_leaves_out_the_suggested_code(coder_for):
    one_coding = site.structure("own", "Condition", {"id": "Condition.code.coding", "max": "1"})
    [resource] = resources(coder_for(one_coding).code("Has asthma."), "Condition")
    assert names(resource) == ["own"] and len(resource["code"]["coding"]) == 1


def test_a_patient_that_cannot_conform_is_told(coder_for):
    women = site.structure("own", "Patient", {"id": "Patient.gender", "fixedCode": "female"})
    coded = coder_for(women).code("Has asthma.")
    assert "Patient.gender" in coded.warnings[0] and not names(resources(coded, "Patient")[0])


def test_a_profile_is_not_claimed_for_want_of_its_value_set(coder_for):
    coder = coder_for(shared(hl7.US_CORE_8))
    coded = coder.code(NOTE)
    # Its type needs a full LOINC to check. The profile for advance directives would take any type.
    assert names(resources(coded, "DocumentReference")[0]) == []
    assert "may not conform to us-core-documentreference" in coded.warnings[0]
    assert any("cts.nlm.nih.gov" in line for line in coder.versions()["not_enforced"])


def test_a_profile_that_no_note_gives_is_refused(coder_for):
    with pytest.raises(NotecoderError, match="Claim, which no note gives"):
        coder_for(site.structure("own", "Claim"))


def test_the_command_takes_a_profile(new_home, lexicon, tmp_path):
    folder = site.saved(tmp_path / "site", *site.ten_problems(lexicon)[1])
    out = tmp_path / "out"
    done = commands.run_apart(
        new_home, "code", EXAMPLES / "cough.txt", "-o", out, "--profile", folder
    )
    assert done.returncode == 0, done.stderr
    report = json.loads((out / "report.json").read_text())
    assert report["versions"]["profiles"][1:] == [f"{site.BASE}/StructureDefinition/problem"]
    checked = commands.run(new_home, "validate", out / "bundles", "--profile", folder)
    assert checked.exit_code == 0, checked.output


def test_a_retry_marks_the_name_absent_as_ips_wants_it(coder_for):
    coded = coder_for(shared(hl7.IPS)).code("Has asthma.")
    assert names(resources(coded, "Condition")[0]) == ["Condition-uv-ips"]
    assert resources(coded, "Patient")[0]["name"] == [{"_text": DATA_ABSENT}]
