"""A scripted server stands for a strong model, right and wrong. Real small models run too."""

import datetime

import pytest

from notecoder import Coder, NotecoderError
from notecoder.extraction.deciding import FORMS
from notecoder.extraction.readers.whole_note import WINDOW
from notecoder.extraction.reasons import Doubt
from notecoder.generation import Decoding, Server
from notecoder.profiles.validation.validator import resource_faults
from support import EXAMPLES, parsed, resources
from support.scripted import Reply, completion, scripted

pytestmark = pytest.mark.slow
IN_DOUBT = "Has a bulging groin swelling."
CREATININE = "Creatinine [Mass/volume] in Serum or Plasma"


def item(quote, name, kind, status, term=None, detail=None):
    return {
        "quote": quote,
        "name": name,
        "fact": f"{kind} {status}",
        "detail": detail,
        "term": term,
    }


@pytest.fixture(scope="module")
def code(home):
    """Codes a note as if a model had listed these items, in whichever part holds their quote."""
    listed = []

    def reply(body):
        if body["messages"][0]["role"] != "system":
            return completion(1)
        text = body["messages"][1]["content"]
        return completion([e for e in listed if len(text) < WINDOW / 2 or e["quote"] in text])

    with scripted(reply) as (url, seen):
        server = Server("openai", url)
        coder = Coder("strong", home=home, server=server, mode="whole-note")

        def run(note, *items):
            listed[:], seen[:] = items, []
            coded = coder.code(note, date=datetime.date(2026, 1, 5))
            assert not resource_faults(parsed(coded.bundle_json))
            assert all(note[fact.start : fact.end] == fact.quote for fact in coded.facts)
            return coded

        run.seen = seen
        yield run


def test_where_both_readers_agree_the_facts_are_those_of_the_rules(code, coder):
    note = "Has asthma, denies fever. Mother had asthma. BP 132/84. Takes aspirin 81 mg daily."
    coded = code(
        note,
        item("Has asthma", "asthma", "Condition", "active", "Asthma"),
        item("denies fever", "fever", "Condition", "refuted"),
        item("Mother had asthma", "asthma", "FamilyMemberHistory", "mother", "Asthma"),
        item("BP 132/84", "BP", "Observation", "final", "no such term", "132/84"),
        item("Takes aspirin 81 mg daily", "aspirin", "MedicationStatement", "active", "aspirin"),
    )
    by_rules = coder.code(note, date=datetime.date(2026, 1, 5)).facts
    for ours, theirs in zip(coded.facts, by_rules, strict=True):
        assert ours == theirs.model_copy(update={"masked_probability": None})


def test_where_they_differ_a_person_decides(code):
    coded = code("Denies fever. Has asthma.", item("Denies fever", "fever", "Condition", "active"))
    fever, asthma = coded.facts
    assert (fever.status, fever.review_reasons) == ("active", (Doubt.READERS_DISAGREE,))
    assert (asthma.status, asthma.review_reasons) == ("active", (Doubt.ONE_READER,))


def test_the_model_sees_candidates_for_its_own_term_and_numbers_are_read_by_code(code):
    coded = code(
        "Has zorbling. Is on zorv 40 mg daily. Her zorbin, we hear, 1.10 mg/dL.",
        item("Has zorbling", "zorbling", "Condition", "active", "spinning sensation"),
        item("on zorv 40 mg daily", "zorv", "MedicationStatement", "active", "aspirin"),
        item(
            "zorbin, we hear, 1.10 mg/dL",
            "zorbin",
            "Observation",
            "final",
            CREATININE,
            "1.10 mg/dL",
        ),
    )
    problem, drug, result = coded.facts
    assert problem.display.startswith("Vertigo")
    assert (drug.display, result.display) == ("aspirin", CREATININE)
    assert Doubt.MODELS_OWN_CODE in drug.review_reasons
    assert result.needs_review
    assert any(CREATININE in each.body["messages"][0]["content"] for each in code.seen[1:])
    assert (drug.detail, result.detail) == ("zorv 40 mg daily", "1.10 mg/dL")


def test_the_schema_is_one_flat_object(code):
    code("Has asthma.")
    schema = code.seen[0].body["response_format"]["json_schema"]["schema"]
    assert list(schema["properties"]["answer"]["items"]["properties"]) == list(item(*"abcd"))


def test_a_word_that_stands_twice_is_found_by_its_quote(code):
    coded = code(
        "Mother has diabetes. He has diabetes.",
        item("He has diabetes", "diabetes", "Condition", "active"),
        item("Mother has diabetes", "diabetes", "FamilyMemberHistory", "mother"),
    )
    assert [(f.resource_type, f.start) for f in coded.facts] == [
        ("FamilyMemberHistory", 11),
        ("Condition", 28),
    ]


def test_a_misquote_costs_one_fact_and_is_told(code):
    coded = code(
        "Has asthma.",
        item("Has gout", "gout", "Condition", "active", "Gout"),
        item("Has asthma", "asthma", "Condition", "active"),
    )
    assert [fact.quote for fact in coded.facts] == ["asthma"]
    assert "words that the note does not have" in coded.warnings[0]


@pytest.mark.parametrize("kind", FORMS)
def test_any_words_give_a_valid_resource_of_any_type_and_status(code, kind):
    note = "ALLERGIES\nPulse is hard to feel; glucose 95; aspirin; flu shot; ok"
    for status in FORMS[kind].statuses or ("father",):
        names = ("Pulse", "glucose", "aspirin", "flu shot", ";", "ok", "ALLERGIES", "95; aspirin")
        coded = code(note, *(item(note, name, kind, status, None, "ok") for name in names))
        assert len(resources(coded, kind)) >= 4


def test_a_long_note_is_read_in_parts(code):
    note = "Has asthma. " + "We talked about the weather at length. " * 200 + "Has gout."
    coded = code(note, *(item(f"Has {w}", w, "Condition", "active") for w in ("asthma", "gout")))
    assert [fact.quote for fact in coded.facts] == ["asthma", "gout"]
    parts = [each.body["messages"] for each in code.seen]
    assert sum(len(each[1]["content"]) for each in parts if len(each) > 1) == len(note)


def test_real_models_give_valid_bundles(coder, home, random_model_folder, monkeypatch):
    wild = Decoding(temperature=1, max_tokens=300)
    coders = [Coder(random_model_folder, home=home, mode="whole-note", decoding=wild)]
    monkeypatch.setattr(
        "notecoder.generation.decoding.model.LanguageModel.load",
        lambda *_: coder.stages.chooser.model,
    )
    coders.append(Coder(home=home, mode="whole-note", decoding=Decoding(max_tokens=120)))
    for each in coders:
        every = [each.code(note.read_text()) for note in sorted(EXAMPLES.iterdir())]
        assert any(coded.facts for coded in every)
        assert not any(resource_faults(parsed(coded.bundle_json)) for coded in every)
    cut_short = coders[1].using(decoding=Decoding(max_tokens=5)).code("Has asthma.")
    assert "ran out of tokens" in cut_short.warnings[0]
    assert [fact.review_reasons for fact in cut_short.facts] == [(Doubt.ONE_READER,)]


def test_a_refusal_leaves_one_fact_uncoded_and_a_bad_server_stops_the_job(home):
    with scripted(completion(1, "content_filter")) as (url, _):
        [fact] = Coder("m", home=home, server=Server("vllm", url)).code(IN_DOUBT).facts
    assert fact.code is None
    assert any("refused" in reason for reason in fact.review_reasons)
    with scripted(Reply({}, 404)) as (url, _), pytest.raises(NotecoderError, match="404"):
        Coder("m", home=home, server=Server("vllm", url))
