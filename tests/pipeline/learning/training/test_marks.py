from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notecoder.common.errors import NotecoderError
from notecoder.extraction.readers.tagger.labels import PART, Span
from notecoder.learning.training.expansions import expansions_of
from notecoder.learning.training.marks import marked_notes
from notecoder.learning.training.variants import variant

NOTE = (
    "Our notes\n=== a clinic\nFamily history: {CAD|problem mother =coronary artery disease}\n"
    "Denies {R knee pain|Problem DENIED =right knee pain}, and takes {aspirin|drug} each day "
    "for a {chest|problem =chest pain} and {arm pain|problem} that started long ago.\n"
)


def test_marks_become_spans_of_the_plain_text():
    [note] = marked_notes(NOTE, "notes.txt")
    assert (note.id, note.kind, note.text[16:19]) == ("a", "clinic", "CAD")
    assert note.spans[0] == Span(16, 19, "problem", "present", "mother", "coronary artery disease")
    assert [span.context for span in note.spans[1:3]] == ["denied", "taken"]


@pytest.mark.parametrize(
    ("mark", "cause"),
    [
        ("{gout|disease}", "a mark's kind must be one of"),
        ("{gout|problem held}", "after 'problem' may stand"),
        ("{gout}", "a brace that is not part of a mark"),
    ],
)
def test_a_bad_mark_is_placed_and_not_quoted(mark, cause):
    with pytest.raises(NotecoderError, match=f"notes.txt, line 2: {cause}") as raised:
        list(marked_notes(f"=== a clinic\nHas {mark}.", "notes.txt"))
    assert "gout" not in str(raised.value)


def test_a_rule_in_a_note_starts_no_new_one():
    [note] = marked_notes("Has {fever|problem}.\n==========\nPlan: {aspirin|drug}", "")
    assert len(note.spans) == 2


@given(st.integers(0, 10_000))
def test_a_variant_keeps_each_label_on_its_own_words(seed):
    [note] = marked_notes(NOTE, "notes.txt")
    changed = variant(note, {"problem": [["gout"]], "drug": [["heparin"]]}, Random(seed))
    assert [span.context for span in changed.spans] == [span.context for span in note.spans]
    for old, new in zip(note.spans, changed.spans, strict=True):
        words = " ".join(changed.text[new.start : new.end].split())
        own = note.text[old.start : old.end]
        assert words in ("gout", "heparin") or (words[0], words[-1]) == (own[0], own[-1])


def test_abbreviations_are_learnt_and_words_shared_with_a_neighbour_are_not():
    learnt = expansions_of(marked_notes(NOTE, ""), {"drug": {"asa": ["aspirin"]}})
    assert learnt["problem"] == {
        "cad": ["coronary artery disease"],
        "r knee pain": ["right knee pain"],
    }
    assert (learnt[PART]["r"], learnt["drug"]) == (["right"], {"asa": ["aspirin"]})
