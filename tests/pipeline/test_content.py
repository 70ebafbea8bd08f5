"""Coding with what a user has imported."""

import pytest

from notecoder import Coder, NotecoderError
from notecoder.terminologies.stores.systems import ICD10CM, SNOMED
from support import resources
from support.content import SCT, edition, imported


def test_codes_come_from_the_edition_in_use_and_keep_to_a_value_set(tmp_path, new_home):
    [store] = imported(new_home, edition().save(tmp_path / "edition.zip")).stores
    (tmp_path / "ours.csv").write_text(f"sctid,synonym\n{SCT.failure},pump trouble\n")
    imported(new_home, tmp_path / "ours.csv")
    coder = Coder(home=new_home, value_sets={"problems": f"{SNOMED}?fhir_vs=isa/{SCT.heart}"})
    coded = coder.code("Has pump trouble. Has lung disease.")
    assert [(fact.quote, fact.code, fact.needs_review) for fact in coded.facts] == [
        ("pump trouble", SCT.failure, False),
        ("lung disease", None, True),
    ]
    assert resources(coded, "Condition")[0]["code"]["coding"] == [
        {
            "system": SNOMED,
            "version": store.release.version,
            "code": SCT.failure,
            "display": "Heart failure",
        },
        # The invented edition's own map leads here.
        {"system": ICD10CM, "version": "2026", "code": "A00.9", "display": "Cholera, unspecified"},
    ]


@pytest.mark.parametrize(
    ("value_sets", "message"),
    [
        ({"animals": "urn:x"}, "KIND is one of"),
        ({"drugs": "urn:x"}, "urn:x is not loaded"),
        ({"drugs": "http://hl7.org/fhir/ValueSet/administrative-gender"}, "no active drugs"),
    ],
)
def test_a_value_set_that_cannot_serve_is_refused(home, value_sets, message):
    with pytest.raises(NotecoderError, match=message):
        Coder(home=home, value_sets=value_sets)
