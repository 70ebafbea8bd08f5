"""Marked notes as batches of windows, with what the network should say of each word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.readers.tagger.labels import (
    CONTEXTS,
    KINDS,
    OUTSIDE,
    PERSONS,
    begins,
    continues,
)
from notecoder.extraction.readers.tagger.windows import WINDOW, Vocabulary, Window, Words
from notecoder.learning.training.marks import MarkedNote
from notecoder.learning.training.variants import moved

#: PyTorch's losses skip this.
NO_TARGET = -100
#: Words at a window's cut edge may lack the cue that decides them, so they teach nothing.
_MARGIN = 6
#: A word's tag, and its mention's kind, context, person and length in words.
Target = tuple[int, int, int, int, int]
_NOTHING: Target = (NO_TARGET, 0, NO_TARGET, NO_TARGET, 1)


@dataclass(frozen=True, slots=True)
class Example:
    window: Window
    targets: list[Target]


def examples_of(note: MarkedNote, vocabulary: Vocabulary, random: Random) -> Iterator[Example]:
    document = lay_out(note.text)
    words = Words(document, vocabulary)
    targets: list[Target] = [(OUTSIDE, *_NOTHING[1:])] * len(words.spans)
    for span in moved(note.spans, document.source):
        places = words.within(span.start, span.end)
        label = KINDS.index(span.kind), CONTEXTS.index(span.context), PERSONS.index(span.person)
        for at in places:
            tag = begins(span.kind) if at == places.start else continues(span.kind)
            targets[at] = (tag, *label, len(places))
    # The cuts fall elsewhere in each epoch.
    for window in words.windows(random.randint(WINDOW // 2, WINDOW), 3 * _MARGIN):
        start, stop = window.words.start, window.words.stop
        taught = range(start and start + _MARGIN, stop - _MARGIN * (stop < len(targets)))
        yield Example(window, [targets[at] if at in taught else _NOTHING for at in window.words])


def batches_of(examples: Sequence[Example], tokens: int, random: Random) -> list[list[Example]]:
    """Windows of about one length go together, so that little is padding."""
    batches: list[list[Example]] = [[]]
    for each in sorted(examples, key=lambda e: len(e.window.tokens) + 4 * random.random()):
        if batches[-1] and (len(batches[-1]) + 1) * len(each.window.tokens) > tokens:
            batches.append([])
        batches[-1].append(each)
    random.shuffle(batches)
    return batches
