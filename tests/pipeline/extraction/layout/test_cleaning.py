import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notecoder.extraction.layout.cleaning import cleaned
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.layout.sentences import sentence_at

PROSE = (
    "She came in today after a week away, and on a careful review she denies any prior heart "
    "attack or stroke, though her cough has kept her awake on most nights since the spring"
)
PIECES = ["fever", "No", " ", "  ", "\n", "\r\n", "\r\r\n", "\\n", "&nbsp;", "&lt;", "\xad", "~~"]
PIECES += ["\xa0", "\u200b", ",", ".", ":", "-", "5", "or", "<br>", "Plan:", "\t", "x" * 50]


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("No fever\\nHas asthma", "No fever\nHas asthma"),
        ("Saved in C:\\notes\nPlan\nRest", "Saved in C:\\notes\nPlan\nRest"),
        ("No fever\r\r\nHas asthma", "No fever\nHas asthma"),
        ("Denies&nbsp;fever. De\xadnies\xa0cough. K &lt; 3", "Denies fever. Denies cough. K < 3"),
        ("No fever<br/>Has asthma", "No fever\nHas asthma"),
        ("ROS:  No fever  Assessment:  Asthma", "ROS:\nNo fever\nAssessment:\nAsthma"),
        ("Labs  HGB  9.1  Plan  1. Rest", "Labs\nHGB  9.1\nPlan\n1. Rest"),
        ("Plan: ~~Start warfarin~~ Rest", "Plan:  Rest".replace("  ", "\n")),
        ("Denies fever,\nChills or\nCough", "Denies fever, Chills or Cough"),
    ],
)
def test_an_exports_marks_are_undone(given, read):
    assert cleaned(given).text == read


@pytest.mark.parametrize("width", [40, 50, 72, 100])
@pytest.mark.parametrize("case", [str, str.upper])
def test_wrapped_prose_is_one_line_again(width, case):
    assert cleaned(textwrap.fill(case(PROSE), width)).text == case(PROSE)


@pytest.mark.parametrize(
    "note",
    [
        "Smoker: no\nAsthma",
        "Fever - no\nCough - yes",
        "Diabetes    No\nHypertension    Yes",
        "Tobacco use denied\nHypertension",
        "Na   K    Cl   CO2  BUN  Cr   Glu  Ca   Mg\n140  4.1  101  24   18   1.1  99   9.1  2",
    ],
)
def test_answers_and_tables_keep_their_lines(note):
    assert cleaned(note).text == note


def test_a_lists_long_items_stay_apart():
    items = "\n".join(f"{drug} 500 mg tablet by mouth twice daily with meals" for drug in "AB")
    items = f"Medications\n{items}".replace("A ", "Metformin ").replace("B ", "Naproxen ")
    assert cleaned(items).text == items


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_every_word_leads_back_to_its_own_letters(note):
    document = lay_out(note)
    for word in (word for sentence in document.sentences for word in sentence.words):
        start, end = document.source.original(word.start, word.end)
        assert (note[start], note[end - 1]) == (word.text[0], word.text[-1])
        assert document.source.current(start, end) == (word.start, word.end)


def test_a_subheading_governs_its_list():
    note = "Problem List\nResolved problems\n• Sepsis\n• Ileus\nPlan\nRest"
    headings = {each.norms[0]: each.headings for each in lay_out(note).sentences}
    assert (headings["ileus"], headings["rest"]) == (
        ("Problem List", "Resolved problems"),
        ("Plan",),
    )


def test_a_span_across_a_line_end_has_one_sentence():
    document = lay_out("Has gout. Pulmonary\nHypertension. Rest.")
    assert sentence_at(document.sentences, 10, 32).norms == ["pulmonary", "hypertension"]
