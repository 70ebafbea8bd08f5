import pytest
from hypothesis import given
from hypothesis import strategies as st

from notecoder.extraction.attributes.dates import read_when
from notecoder.extraction.layout.offsets import Edited
from notecoder.extraction.layout.sentences import split_sentences
from notecoder.terminologies.stores.words import WORD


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
