from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notecoder.extraction.attributes.dates import read_when
from notecoder.extraction.attributes.dosage import read_dosage
from notecoder.extraction.dosage import Timing
from notecoder.extraction.layout.offsets import Edited
from notecoder.extraction.layout.sentences import split_sentences
from notecoder.terminologies.stores.words import WORD


def dosage_of(text):
    start = text.casefold().index("drug")
    return read_dosage(text, (start, start + 4), (0, len(text)))[0]


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize(
    ("text", "dose", "route", "timing"),
    [
        ("drug 500 mg PO b.i.d.", "500 mg", "oral route", Timing(2, 1, "d")),
        ("drug 1,000mg three times a day", "1000 mg", None, Timing(3, 1, "d")),
        ("drug .5 mcg every other day", "0.5 ug", None, Timing(1, 2, "d")),
        ("drug from 20 mg to 40 mg daily", "40 mg", None, Timing(1, 1, "d")),
        ("drug from 20 to 40 mg once weekly", "40 mg", None, Timing(1, 1, "wk")),
        ("drug 500 mg, 2 tablets q4-6h", "2 {tablet}", None, Timing(1, 4, "h", None, 6)),
        ("10 units of drug subcutaneously", "10 U", "subcutaneous route", None),
        ("drug 100 units/mL 20 units qhs", "20 U", None, Timing(1, 1, "d")),
        ("drug 5 mg, 30 tablets", "5 mg", None, None),
        ("drug 875-125 mg BID", None, None, Timing(2, 1, "d")),
        ("drug 25 mg 1/2 tab BID", None, None, None),
        ("IV drug 15 mg/kg", "15 mg/kg", "intravenous route", None),
        ("drug 5/325 mg 2-3 times daily", None, None, Timing(2, 1, "d", 3)),
    ],
)
def test_dosage(text, dose, route, timing, case):
    dosage = dosage_of(case(text))
    assert (dosage.dose and f"{dosage.dose.value} {dosage.dose.ucum}") == dose
    assert (dosage.route, dosage.timing) == (route, timing)


def test_range_duration_and_need():
    dosage = dosage_of("drug 5-10 mg prn for 2 weeks")
    assert (dosage.dose.value, dosage.dose_max.value, dosage.as_needed) == (5, 10, True)
    assert (dosage.duration.value, dosage.duration.ucum) == (Decimal(2), "wk")


@pytest.mark.parametrize("text", ["drug and other 5 mg", "drug a week before", "drug 5 mg/dL"])
def test_what_is_not_its_dosage(text):
    assert dosage_of(text) is None


@pytest.mark.parametrize(
    ("text", "date"),
    [
        (" in 2019", "2019"),
        (" on 04/24/2021", "2021-04-24"),
        (" on 24/04/2021", "2021-04-24"),
        (" on 03/04/2021", "2021"),
        (" in 03/2021", "2021-03"),
        (" on March 4, 2021", "2021-03-04"),
        (" on 2021-02-30", "2021-02"),
        (" 3 years ago", None),
    ],
)
def test_a_date_is_no_more_exact_than_is_certain(text, date):
    assert read_when(text, 0, len(text)).date == date


@given(st.text(st.sampled_from("xyz12 .,;!?()\r\né😀")))
def test_sentences_are_in_order_and_hold_every_letter(text):
    words = [word for sentence in split_sentences(Edited.of(text)) for word in sentence.words]
    assert all(text[word.start : word.end] == word.text for word in words)
    assert [word.start for word in words] == sorted({word.start for word in words})
    assert [word.text for word in words if word.text.isalpha()] == [
        w for w in WORD.findall(text) if w.isalpha()
    ]
