"""A note as readers get it."""

import datetime
from dataclasses import dataclass, field

from notecoder.extraction.layout.sentences import Sentence, split_sentences


@dataclass(frozen=True, eq=False, slots=True)
class Document:
    text: str = field(repr=False)
    sentences: tuple[Sentence, ...] = field(repr=False)
    #: The day of the visit, from which "three days ago" is counted.
    date: datetime.date | None = None


def lay_out(text: str, date: datetime.date | None = None) -> Document:
    return Document(text, tuple(split_sentences(text)), date)
