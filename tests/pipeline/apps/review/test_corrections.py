import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notecoder import Coder, NotecoderError
from notecoder.apps.review.deciding import Request
from notecoder.apps.review.exports import export
from notecoder.apps.review.fact_types import statuses_of
from notecoder.apps.review.requests import UnconfirmedError
from notecoder.apps.review.service import ReviewService
from notecoder.batches.outputs.folder import OutputFolder
from notecoder.extraction.deciding import FACT_TYPES
from notecoder.fhir.check import faults_of
from notecoder.fhir.highlights import pieces_of
from notecoder.learning.evaluation.gold import read_gold
from support import EXAMPLES
from support.batches import code_batch, rows_of, write_notes
from support.commands import run


def test_every_status_of_every_type_gives_a_valid_resource(review, catalog):
    review.code(
        (EXAMPLES / "cough.txt").read_text()
        + "Takes aspirin. Had an appendectomy. Tdap given. Never smoked.",
        date="2024-03-01",
    )
    facts = {(fact["resource_type"], fact["path"]): fact for fact in review.view()["facts"]}
    assert {kind for kind, _ in facts} == set(FACT_TYPES)
    for fact in facts.values():
        for status in statuses_of(fact["resource_type"])[:6]:
            review.act("correct", fact["text"], status=status)
            [now] = [each for each in review.view()["facts"] if each["key"] == fact["key"]]
            assert (now["status"], now["code"], now["quote"]) == (
                status,
                fact["code"],
                fact["quote"],
            )
            assert fact["resource_type"] == "FamilyMemberHistory" or now["detail"] == fact["detail"]
    for kind in FACT_TYPES:
        review.act("add", "Reports", resource_type=kind, is_confirmed=True)
    assert [fault for each in review.resources() for fault in faults_of(each, catalog)] == []


def test_a_correction_changes_what_follows_from_it(review):
    review.code(
        "Has asthma. BP 150/90. Potassium 4.1 mmol/L. Takes aspirin 81 mg daily. See the chart."
    )
    review.act("correct", "asthma", find="psoriasis")
    [condition] = review.resources("Condition")
    assert [each["display"][:9] for each in condition["code"]["coding"]] == ["Psoriasis"] * 2
    review.act("correct", "asthma", status="refuted")
    [condition] = review.resources("Condition")
    assert (len(condition["code"]["coding"]), "clinicalStatus" in condition) == (1, False)
    review.act("correct", "BP", value="130/80")
    review.act("correct", "Potassium", value="4.10 mEq/L")
    review.act("correct", "aspirin", value="325 mg twice daily")
    review.act("add", "See the chart", find="wt", resource_type="Observation", value="140 kg")
    pressure, potassium, weight = review.resources("Observation")
    assert [part["valueQuantity"]["value"] for part in pressure["component"]] == [130, 80]
    assert (str(potassium["valueQuantity"]["value"]), potassium["valueQuantity"]["code"]) == (
        "4.10",
        "meq/L",
    )
    assert (weight["category"][0]["coding"][0]["code"], "meta" in weight) == ("vital-signs", False)
    assert (
        review.resources("MedicationStatement")[0]["dosage"][0]["timing"]["repeat"]["frequency"]
        == 2
    )
    for words, change, cause in (
        ("BP", {"value": "130"}, "two numbers"),
        ("Potassium", {"value": "4,1 mmol/L"}, "unit is not known"),
        ("asthma", {"status": "stopped"}, "status must be"),
        ("asthma", {"system": weight["code"]["coding"][0]["system"], "code": "29463-7"}, "binding"),
    ):
        with pytest.raises(NotecoderError, match=cause):
            review.act("correct", words, **change)


def test_a_result_in_words_is_no_smoking_status_and_a_new_value_drops_the_old_flag(review):
    review.code("Labs: Urine nitrite negative. Potassium 5.9 mmol/L (H).")
    review.act("correct", "Urine nitrite", value="positive")
    review.act("correct", "Potassium", value="4.1 mmol/L")
    nitrite, potassium = review.resources("Observation")
    assert nitrite["code"]["coding"][0]["display"].startswith("Nitrite")
    assert nitrite["valueCodeableConcept"]["text"] == "positive"
    assert "interpretation" not in potassium


def test_unlikely_values_and_repeats_need_confirming(review):
    review.code("BP 150/90. Pulse 70. Potassium 4.1 mmol/L. Takes aspirin 81 mg daily. Has gout.")
    for words, change, cause in (
        ("BP", {"value": "80/120"}, "possible range"),
        ("Pulse", {"value": "700"}, "possible range"),
        ("Potassium", {"value": "41 mmol/L"}, "possible range"),
        ("Potassium", {"value": "-4 mmol/L"}, "possible range"),
        ("aspirin", {"value": "8100 g daily"}, "possible range"),
        ("aspirin", {"value": "the usual"}, "text only"),
    ):
        with pytest.raises(UnconfirmedError, match=cause):
            review.act("correct", words, **change)
    with pytest.raises(UnconfirmedError, match="already"):
        review.act("add", "Has gout", find="gout", resource_type="Condition")
    with pytest.raises(UnconfirmedError, match="already"):
        review.act("add", "aspirin", find="aspirin", resource_type="MedicationRequest")
    assert not review.view()["can_undo"]


@pytest.mark.parametrize(
    ("words", "find", "title"),
    [
        ("left knee pain", "osteoarthritis of knee", "osteoarthritis, left knee"),
        ("R shoulder pain", "adhesive capsulitis of shoulder", "capsulitis of right shoulder"),
        ("left otitis media", "otalgia", "Otalgia, left ear"),
        ("left knee pain", "gout", "Gout"),
    ],
)
def test_a_changed_condition_keeps_its_side(review, words, find, title):
    review.code(f"Assessment: {words}.")
    review.act("correct", words, find=find)
    assert title in review.view()["facts"][0]["icd10cm_title"]


def test_a_chosen_icd10cm_code_outlasts_other_decisions_and_coding_anew(review):
    review.code("Has asthma.")
    code = review.service.search.icd10cm("mild intermittent asthma")[0].code
    review.act("correct", "asthma", icd10cm=code)
    review.act("accept", "asthma")
    review.code(review.text)
    assert review.states() == [("asthma", "corrected")]
    assert review.resources("Condition")[0]["code"]["coding"][1]["code"] == code
    assert [row["code"] for row in rows_of(review.out / "diagnoses.csv")] == [code]
    with pytest.raises(NotecoderError, match="not a billable"):
        review.act("correct", "asthma", icd10cm=code[:3])


def test_a_product_in_place_of_a_drug_does_not_double_the_dose(review):
    review.code("Takes aspirin 400 mg twice daily.")
    review.act("correct", "aspirin", find="ibuprofen 200 mg oral tablet")
    [statement] = review.resources("MedicationStatement")
    [dosage] = statement["dosage"]
    assert statement["medicationCodeableConcept"]["text"].startswith("Ibuprofen 200")
    assert dosage["text"] == "400 mg twice daily"
    assert dosage["doseAndRate"][0]["doseQuantity"]["value"] == 400


def test_decisions_survive_coding_anew_unless_their_words_change(review):
    lines = [
        "Has gout.",
        "Has a cough.",
        "Cannot exclude anemia.",
        "The room is blue.",
        "Has asthma.",
    ]
    review.code("\n".join(lines))
    as_coded = (review.out / "bundles/a.json").read_bytes()
    review.act("accept", "gout")
    review.act("undo")
    assert (review.out / "bundles/a.json").read_bytes() == as_coded
    review.act("correct", "gout", find="primary gout")
    review.act("reject", "cough")
    review.act("accept", "anemia")
    review.act("add", "room is blue", find="vertigo", resource_type="Condition")
    review.act("accept", "asthma")
    decided = review.states()
    for text in ("\n".join(lines), "\r\n".join(["Amended. 😀", *lines])):
        review.code(text)
        assert review.states() == decided
        rows = rows_of(review.out / "codes.csv")
        assert [(text[int(r["start"]) : int(r["end"])], r["needs_review"]) for r in rows] == [
            (words, "false") for words in ("gout", "anemia", "room is blue", "asthma")
        ]
    reviews = review.resources("Provenance")[1:]
    assert [each["activity"]["text"].split()[0] for each in reviews] == [
        "Corrected",
        "Rejected",
        "Accepted",
        "Added",
        "Accepted",
    ]
    review.code(
        "\n".join([*lines[:3], "Never: The room is blue.", lines[4], "The asthma has resolved."])
    )
    assert review.states() == [*decided[:3], ("asthma", "review")]
    assert len(review.view()["outdated"]) == 2


def test_a_rejected_fact_never_comes_back_unseen(review):
    review.code("PMH:\nAsthma\nPlan:\nAsthma is stable.")
    review.act("reject", "Asthma")
    review.code(review.text + "\nSigned.")
    assert review.states() == [("Asthma", "rejected")]
    review.code("Known asthma.")
    assert (review.states(), len(review.view()["outdated"])) == ([("asthma", "review")], 1)
    assert review.resources("Condition")[0]["meta"]["tag"][0]["code"] == "needs-review"


def test_an_edit_keeps_what_the_note_says_beside_it(review):
    text = "Mother has asthma.\nAssessment: Possible right knee osteoarthritis.\n"
    text += "Exam: Mass 80 kg in 2019."
    review.code(text, date="2024-03-01")
    review.act("add", "asthma", find="asthma", resource_type="FamilyMemberHistory", status="father")
    review.act("correct", "right knee osteoarthritis", status="active")
    review.act("add", "Mass 80 kg", find="wt", resource_type="Observation", value="80 kg")
    assert len(review.resources("FamilyMemberHistory")) == 2
    assert "right knee" in review.resources("Condition")[0]["code"]["coding"][1]["display"]
    assert "2024" not in str(review.resources("Observation"))


def test_a_decision_survives_a_crash_before_its_bundle_is_written(review, monkeypatch):
    review.code("Has a cough.")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(OutputFolder, "add", Mock(side_effect=KeyboardInterrupt))
        review.act("reject", "cough")
    assert len(review.resources("Condition")) == 1
    ReviewService(review.out, 0)
    assert review.resources("Condition") == []


def test_decisions_become_gold_and_synonyms(review, new_home, tmp_path):
    review.code("Has asthma and okapitapiritis. Has a cough.")
    review.act("correct", "okapitapiritis", find="psoriasis")
    review.act("reject", "cough")
    assert export(review.out, tmp_path / "exported") == (1, 0, 1)
    [note] = read_gold(tmp_path / "exported/gold.jsonl", None)
    assert [claim.optional for claim in note.claims] == [True, False]
    assert run(new_home, "terms", "import", tmp_path / "exported/synonyms.csv").exit_code == 0
    [fact] = Coder(home=new_home).code("Has okapitapiritis.").facts
    assert fact.display == "Psoriasis (disorder)"


def test_search_keeps_to_the_value_set(review, coder, new_home, tmp_path, monkeypatch):
    [asthma] = coder.code("Has asthma.").facts
    rule = {"system": asthma.system, "concept": [{"code": asthma.code}]}
    value_set = {"resourceType": "ValueSet", "url": "urn:few", "compose": {"include": [rule]}}
    (tmp_path / "set.json").write_text(json.dumps(value_set))
    run(new_home, "terms", "import", tmp_path / "set.json")
    monkeypatch.setenv("NOTECODER_HOME", str(new_home))
    monkeypatch.setattr(coder, "_value_sets", {"problems": "urn:few"})
    review.code("Has a cough.")
    assert [each.code for each in review.service.search.codes("Condition", "code", "asthma")] == [
        asthma.code
    ]


def test_the_queue_puts_the_least_certain_first_and_audits_a_share(coder, tmp_path):
    notes = [{"id": f"n{n}", "text": f"Has asthma. BP {100 + n}/70."} for n in range(60)]
    notes += [
        {"id": "x", "text": "Cannot exclude anemia."},
        {"id": "y", "text": "Has zebraquaggaitis."},
    ]
    code_batch(coder, [write_notes(tmp_path / "a.jsonl", notes)], tmp_path / "out")
    queue = ReviewService(tmp_path / "out", 0.2).queue
    listed = queue.page("open", "", "", 0)["notes"]
    assert [each["least"] for each in listed] == sorted(each["least"] for each in listed)
    assert 12 <= sum(each["audits"] for each in listed) <= 36
    assert [each["note"] for each in queue.page("open", "Condition", "Y", 0)["notes"]] == ["y"]


def test_decisions_of_format_1_open(tmp_path, home, monkeypatch):
    monkeypatch.setenv("NOTECODER_HOME", str(home))
    out = shutil.copytree(Path(__file__).with_name("reviewed-of-format-1"), tmp_path / "out")
    [old] = json.loads((out / "review/decisions/a.json").read_text())["events"]
    service = ReviewService(out, 0)
    view = service.view("a", "")
    assert [fact["state"] for fact in view["facts"]] == ["corrected"]
    seen = {"name": "a", "revision": view["revision"], "reviewer": "coder-2"}
    service.act(Request(**seen, action="reject", key=view["facts"][0]["key"]))
    kept, _ = json.loads((out / "review/decisions/a.json").read_text())["events"]
    assert (kept["time"], kept["decisions"][0]["resource"]) == (
        old["time"],
        old["decisions"][0]["resource"],
    )
    assert rows_of(out / "codes.csv") == rows_of(out / "diagnoses.csv") == []


@given(st.text(min_size=1), st.lists(st.tuples(st.integers(0, 99), st.integers(1, 9))))
def test_pieces_spell_each_span(text, spans):
    spans = {
        str(n): [(a % len(text), min(len(text), a % len(text) + b))]
        for n, (a, b) in enumerate(spans)
    }
    pieces = list(pieces_of(text, spans))
    assert "".join(piece.text for piece in pieces) == text
    for key, [(start, end)] in spans.items():
        assert "".join(piece.text for piece in pieces if key in piece.keys) == text[start:end]
