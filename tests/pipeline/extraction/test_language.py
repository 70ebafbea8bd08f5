import pytest

from notecoder.extraction.language import require_english
from notecoder.extraction.note import NoteError
from notecoder.learning.training.marks import marked_notes
from support import ROOT


@pytest.mark.parametrize(
    "note",
    [
        "Kein Diabetes mellitus. Kein Asthma. Mutter mit Depression.",
        "Sin anemia. Padre con glaucoma.",
        "No tiene fiebre ni tos.",
        "Pas de fièvre. Antécédents de diabète.",
        "患者否认发热。",
    ],
)
def test_another_language_is_refused(note):
    with pytest.raises(NoteError, match="not in English"):
        require_english(note)


def test_no_shorthand_of_the_corpus_is_taken_for_another_language():
    paths = sorted((ROOT / "data/corpus/written").glob("*.txt"))
    notes = [note for path in paths for note in marked_notes(path.read_text("utf-8"), path.name)]
    assert len(notes) > 2000
    for note in notes:
        require_english(note.text)
