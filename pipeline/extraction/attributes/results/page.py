"""A note as the readers of results see it: its lines, its calendar, and the mentions so far."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace

from notecoder.extraction.attributes.measurements import named
from notecoder.extraction.attributes.results.times import Calendar
from notecoder.extraction.context import Action, Context
from notecoder.extraction.layout.document import Document
from notecoder.extraction.layout.sentences import sentence_at
from notecoder.extraction.mention import Kind, Mention

Span = tuple[int, int]
Spell = Callable[[str], tuple[str, ...]]
DONE = Context(action=Action.DONE)


class Page:
    def __init__(self, document: Document, mentions: Sequence[Mention], spell: Spell) -> None:
        self.document, self.note, self.calendar = document, document.text, Calendar.of(document)
        self.lines: list[Span] = [each.span() for each in re.finditer(r"(?m)^.*$", self.note)]
        self.mentions = sorted(mentions, key=lambda mention: mention.name_span)
        self._starts = [each.name_span[0] for each in self.mentions]
        self._spell = spell

    def text(self, span: Span) -> str:
        return self.note[span[0] : span[1]]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.lines, offset, key=lambda line: line[0]) - 1

    def within(self, start: int, end: int) -> list[Mention]:
        """The reader's mentions whose names touch a span."""
        first, last = max(0, bisect_left(self._starts, start) - 1), bisect_left(self._starts, end)
        return [each for each in self.mentions[first:last] if each.name_span[1] > start]

    def test(self, start: int, end: int, label: str | None = None) -> Mention | None:
        """A test with a result, named by these words or by a `label`. None for no words."""
        if not (sentence := sentence_at(self.document.sentences, start, end)):
            return None
        first, last = sentence.place_after(start), sentence.place_after(end)
        if first >= last:
            return None
        test = Mention(Kind.TEST, sentence, first, last, ("",), context=DONE, label=label)
        return named(replace(test, readings=self._spell(test.name)))
