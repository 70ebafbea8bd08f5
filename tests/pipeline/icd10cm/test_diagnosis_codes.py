import pytest

from notecoder.terminologies.stores.systems import ICD10CM
from support import resources


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Has asthma.", "Unspecified asthma, uncomplicated"),
        ("Has a UTI.", "Urinary tract infection, site not specified"),
        ("Has hypertension.", "Essential (primary) hypertension"),
        ("Has type 2 diabetes.", "Type 2 diabetes mellitus without complications"),
        ("Has left knee pain.", "Pain in left knee"),
        ("Has knee pain.", "Pain in unspecified knee"),
        ("Has GERD.", "Gastro-esophageal reflux disease without esophagitis"),
        ("Has left knee osteoarthritis.", "Unilateral primary osteoarthritis, left knee"),
        ("History of hypertension.", "Essential (primary) hypertension"),
        ("History of myocardial infarction.", None),
        (
            "Has epilepsy, intractable.",
            "Epilepsy, unspecified, intractable, without status epilepticus",
        ),
        ("Has an old fracture of the right clavicle.", None),
        (
            "Has breast cancer.",
            "Malignant neoplasm of unspecified site of unspecified female breast",
        ),
        ("Possible pneumonia.", None),
        ("Denies chest pain.", None),
        ("The headache resolved.", None),
        ("Mother has asthma.", None),
    ],
)
def test_the_code_says_no_more_than_the_note(coder, catalog, text, title):
    [fact] = coder.code(text).facts
    concept = fact.icd10cm and catalog.store("icd10cm").lookup(fact.icd10cm)
    assert (concept and concept.display) == title
    assert concept is None or concept.selectable


@pytest.mark.parametrize(
    ("text", "wrong_start"),
    [
        ("Has an adrenal tumor.", "C"),
        ("Has a carcinoma.", "D49"),
        ("Has a fistula.", "M25"),
        ("Has left arm DVT.", "I82.4"),
        ("Has alcohol dependence in remission.", "F10.20"),
    ],
)
def test_a_default_never_adds_a_fact(coder, text, wrong_start):
    [fact] = coder.code(text).facts
    assert not (fact.icd10cm or "").startswith(wrong_start)


def test_it_stands_beside_snomed_ct_with_its_version(coder, catalog):
    [condition] = resources(coder.code("Has asthma."), "Condition")
    snomed, icd = condition["code"]["coding"]
    assert snomed["system"] != icd["system"] == ICD10CM
    assert icd["version"] == catalog.store("icd10cm").release.version


def test_an_excludes1_pair_goes_to_review(coder):
    facts = coder.code("Has type 1 diabetes. Has type 2 diabetes. Has asthma.").facts
    assert [any("Excludes1" in each for each in f.review_reasons) for f in facts] == [
        True,
        True,
        False,
    ]
