"""A note as readers get it."""

import datetime
from dataclasses import dataclass, field

from notecoder.extraction.layout.cleaning import cleaned
from notecoder.extraction.layout.offsets import Edited
from notecoder.extraction.layout.sentences import Sentence, split_sentences


@dataclass(frozen=True, eq=False, slots=True)
class Document:
    source: Edited = field(repr=False)
    sentences: tuple[Sentence, ...] = field(repr=False)
    #: The day of the visit, from which "three days ago" is counted.
    date: datetime.date | None = None

    @property
    def text(self) -> str:
        """With wraps, escapes and odd spaces undone. `source` leads back to the note as given."""
        return self.source.text


def lay_out(text: str, date: datetime.date | None = None) -> Document:
    source = cleaned(text)
    return Document(source, tuple(split_sentences(source)), date)
