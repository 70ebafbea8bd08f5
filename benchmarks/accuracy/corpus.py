"""The project's corpus as marked notes. Labels on public text are joined with that text.

python benchmarks/accuracy/corpus.py FILE    writes the training part, for `notecoder train`
"""

import json
import sys
from functools import cache
from pathlib import Path

from corpora import records

from notecoder.learning.training.marks import MarkedNote, marked_notes, span_of

CORPUS = Path(__file__).parents[2] / "data/corpus"


@cache
def _texts(corpus):
    return {each["id"]: each["text"] for part in (True, False) for each in records(corpus, part)}


def rows(part):
    """The lines of a part's JSONL files, each with its text."""
    for path in sorted((CORPUS / part).glob("*.jsonl")):
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            yield row if "text" in row else row | {"text": _texts(row["corpus"])[row["id"]]}


def marked(row):
    spans = tuple(span_of(*mention) for mention in sorted(row["mentions"]))
    return MarkedNote(row["id"], row["kind"], row["text"], spans)


def written(part):
    paths = sorted((CORPUS / part).glob("*.txt"))
    return [note for path in paths for note in marked_notes(path.read_text("utf-8"), path.name)]


def training_notes():
    kept_out = {row["id"] for part in ("development", "test") for row in rows(part)}
    return written("written") + [marked(row) for row in rows("public") if row["id"] not in kept_out]


def _inline(note):
    text, marks, reached = note.text.replace("{", "(").replace("}", ")"), "", 0
    for span in note.spans:
        label = f"{span.kind} {span.context} {span.person} ={span.term or ''}"
        words = text[span.start : span.end].replace("|", " ")
        marks, reached = f"{marks}{text[reached : span.start]}{{{words}|{label}}}", span.end
    return f"=== {note.id} {note.kind}\n{marks}{text[reached:]}\n"


if __name__ == "__main__":
    notes = training_notes()
    # Fragments are short, and hold the cases that are hardest and do most harm.
    notes += [note for note in notes if note.kind == "fragment"]
    Path(sys.argv[1]).write_text("".join(map(_inline, notes)), encoding="utf-8")
