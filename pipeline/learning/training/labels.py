"""A site's labels as marked notes."""

from pathlib import Path

from notecoder.common.errors import NotecoderError
from notecoder.common.text import decoded, not_text
from notecoder.extraction.readers.tagger.folder import shipped
from notecoder.learning.evaluation.gold import read_gold
from notecoder.learning.training.from_facts import marked_from_facts
from notecoder.learning.training.marks import MarkedNote, marked_notes

#: Beside files of these kinds, text files are the notes that they label.
_OF_FACTS = (".jsonl", ".ndjson", ".json", ".ann")


def read_labels(path: Path, notes: Path | None) -> list[MarkedNote]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    texts = [file for file in files if file.suffix.lower() == ".txt"]
    has_facts = any(file.suffix.lower() in _OF_FACTS for file in files)
    marked = [] if has_facts else [note for file in texts for note in _marked(file)]
    if not any(note.spans for note in marked) and texts != [path]:
        marked = [marked_from_facts(note, shipped()) for note in read_gold(path, notes)]
    if not any(note.spans for note in marked):
        raise NotecoderError(f"{path}: no mention is marked in it, as in {{fever|problem denied}}.")
    return [note for note in marked if note.text.strip()]


def _marked(file: Path) -> list[MarkedNote]:
    try:
        text = decoded(file.read_bytes())
    except UnicodeDecodeError as error:
        raise NotecoderError(f"{file}: {not_text(error)}.") from None
    return list(marked_notes(text, str(file)))
