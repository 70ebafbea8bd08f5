import pytest
import simplejson
from hypothesis import given
from hypothesis import strategies as st

from notecoder import Coder, NotecoderError
from notecoder.terminologies.catalog import Catalog
from support import EXAMPLES, hl7, parsed, resources, rrf_row, rxnorm_names, shared
from support.bundles import assert_sound
from support.content import imported
from support.dosages import SHAPES

AWKWARD = (
    "😀 Weight 180. Ht 5'10\". SpO2 97%. BMI 31.2. SBP 140. Temp 98.6. BP 120/80 on 04/24/2021.\r\n"
    "TSH <0.01 mIU/L. Rapid strep negative. Not allergic to latex. Flu shot given 2 weeks ago.\r\n"
    "Start ibuprofen 200-400 mg 2-3 times daily for 5 days. Try naproxen 2 tablets q8-12h.\r\n"
    "Her headache has resolved. MRI in 2019. Maternal aunt had asthma. Hold warfarin."
)


@pytest.fixture(scope="module")
def examples(coder):
    texts = [file.read_text() for file in sorted(EXAMPLES.glob("*.txt"))] + [AWKWARD, "Hello."]
    return {text: coder.code(text) for text in texts}


def test_examples_are_sound_and_typed(examples, catalog):
    for text, coded in examples.items():
        assert_sound(parsed(coded.bundle_json), text, catalog)
        by_url = {entry.fullUrl: entry.resource for entry in coded.bundle.entry}
        for fact in coded.facts:
            assert text[fact.start : fact.end] == fact.quote
            assert type(by_url[fact.reference]).__name__ == fact.resource_type
            assert bool(by_url[fact.reference].meta.tag) == fact.needs_review
    assert len({fact.resource_type for coded in examples.values() for fact in coded.facts}) == 9


@pytest.mark.slow
def test_real_notes_with_imported_rxnorm_pass_hl7s_validator(tmp_path, new_home):
    rows = rxnorm_names(shared("terminologies/rxnorm/rxnorm-names.tsv.xz"))
    (tmp_path / "RXNCONSO.RRF").write_text(
        "".join(rrf_row(row["rxcui"], row["tty"], row["name"]) for row in rows)
    )
    imported(new_home, tmp_path / "RXNCONSO.RRF")
    catalog, coder = Catalog(new_home), Coder(home=new_home)
    [tylenol] = coder.code("Takes Tylenol. It was taken today.").facts
    assert (tylenol.display, tylenol.needs_review) == ("Tylenol", False)
    files = []
    for note in sorted(shared("corpora/aci-bench/notes").glob("*.txt"))[::8]:
        coded = coder.code(note.read_text(), note_id=note.stem)
        assert_sound(parsed(coded.bundle_json), note.read_text(), catalog)
        files.append(tmp_path / f"{note.stem}.json")
        files[-1].write_text(coded.bundle_json)
    files.append(tmp_path / "dosages.json")
    files[-1].write_text(coder.code(SHAPES).bundle_json)
    assert hl7.errors(files, tmp_path) == []


def test_precision_is_kept(coder):
    coded = coder.code("Creatinine 1.10 mg/dL. Glucose 28.")
    creatinine, glucose = (each["valueQuantity"] for each in resources(coded, "Observation"))
    assert (str(creatinine["value"]), creatinine["code"]) == ("1.10", "mg/dL")
    assert simplejson.dumps(glucose) == '{"value": 28}'
    assert [fact.needs_review for fact in coded.facts] == [False, True]


def test_a_repeated_blood_pressure_is_two_panels(coder):
    panels = resources(coder.code("BP 150/90, repeat 138/84."), "Observation")
    values = [[part["valueQuantity"]["value"] for part in panel["component"]] for panel in panels]
    assert values == [[150, 90], [138, 84]]
    assert panels[0]["identifier"] != panels[1]["identifier"]


def test_offsets_point_at_each_mention(coder):
    family, own = coder.code("Mother has diabetes. He has diabetes.").facts
    assert (family.start, family.detail, own.start) == (11, "mother", 28)


@pytest.mark.parametrize("text", ["Denies asthma.", "Possible asthma.", "History of asthma."])
def test_only_a_present_condition_is_active(coder, text):
    [condition] = resources(coder.code(text), "Condition")
    assert "clinicalStatus" not in condition


def test_a_past_procedure_is_not_filed_under_this_encounter(coder):
    [procedure] = resources(coder.code("Colonoscopy in 2019."), "Procedure")
    assert procedure["performedDateTime"] == "2019"
    assert "encounter" not in procedure


def test_ids_are_stable_and_never_shared_between_notes(coder):
    first, again, other = (
        {entry["fullUrl"] for entry in parsed(coder.code(text).bundle_json)["entry"]}
        for text in ("Has asthma.", "Has asthma.", "Has asthma. ")
    )
    assert first == again
    assert not first & other


def test_line_ends_and_capitals_change_no_fact(examples, coder):
    def facts(coded):
        return [(fact.resource_type, fact.status, fact.code) for fact in coded.facts]

    for text, coded in examples.items():
        assert facts(coder.code(text.replace("\n", "\r\n"))) == facts(coded)
        assert facts(coder.code(text.upper())) == facts(coded)


def test_a_long_note_is_coded_to_its_end(coder):
    text = "The weather was fine that day. " * 5000 + "and so on " * 2000 + "\nHas asthma."
    [fact] = coder.code(text).facts
    assert fact.end == len(text) - 1


PIECES = (
    "no denies if mother history of possible left knee pain asthma fracture MRI of the start stop "
    "metformin Lasix 0 5 1.10 120/80 mg mg/dL % daily every hours times BP HR weight K glucose "
    "allergic to penicillin ALLERGIES PLAN flu shot smokes in 2019 and , . : ; ( ) / - ? 😀 ٣"
)


@given(st.lists(st.sampled_from([*PIECES.split(), "\n", "\r\n"]), max_size=40).map(" ".join))
def test_any_jumble_of_clinical_words_gives_a_sound_bundle(random_coder, catalog, text):
    assert_sound(parsed(random_coder.code(f"Note {text}").bundle_json), f"Note {text}", catalog)


@pytest.fixture(scope="module")
def random_coder(random_model_folder, home):
    return Coder(random_model_folder, home=home)


def test_empty_text_is_refused(coder):
    with pytest.raises(NotecoderError, match="empty"):
        coder.code(" \n")
