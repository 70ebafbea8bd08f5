"""Notes with their mentions marked inline, as in `Denies {fever|problem denied}.`"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from notecoder.common.errors import NotecoderError
from notecoder.extraction.readers.tagger.labels import CONTEXTS_OF, PATIENT, PERSONS, Span

_HEADER = re.compile(r"^=== +([^\s=]\S*) *(\S*).*\n?", re.MULTILINE)
_MARK = re.compile(r"\{\s*([^{}|\s][^{}|]*)\|([^{}|]*)\}|[{}]")


@dataclass(frozen=True, slots=True)
class MarkedNote:
    id: str
    kind: str
    text: str = field(repr=False)
    spans: tuple[Span, ...] = field(repr=False)


class LabelError(ValueError):
    """Its message holds no note text."""


def span_of(start: int, end: int, label: str) -> Span:
    """`label` is what follows a mark's bar: a kind, any context and person, and any `=term`."""
    words, _, term = label.partition("=")
    kind, *others = words.lower().split() or [""]
    if kind not in CONTEXTS_OF:
        raise LabelError(f"a mark's kind must be one of {', '.join(CONTEXTS_OF)}")
    contexts = [word for word in others if word not in PERSONS] or [CONTEXTS_OF[kind][0]]
    persons = [word for word in others if word in PERSONS] or [PATIENT]
    if len(contexts) > 1 or len(persons) > 1 or contexts[0] not in CONTEXTS_OF[kind]:
        raise LabelError(
            f"after '{kind}' may stand one person, and one of {', '.join(CONTEXTS_OF[kind])}"
        )
    return Span(start, end, kind, contexts[0], persons[0], term.strip() or None)


def marked_notes(content: str, place: str) -> Iterator[MarkedNote]:
    """A file with no `=== ID KIND` line is one note. Text above the first is a title."""
    headers = list(_HEADER.finditer(content))
    if headers and "{" in content[: headers[0].start()]:
        raise NotecoderError(f"{place}: has marks above its first line `=== ID KIND`.")
    parts = [(each[1], each[2], each.end()) for each in headers] or [(place, "", 0)]
    ends = [*(each.start() for each in headers[1:]), len(content)]
    for (note_id, kind, start), end in zip(parts, ends, strict=True):
        text, spans = "", []
        for mark in _MARK.finditer(content, start, end):
            text += content[start : mark.start()]
            try:
                if mark[1] is None:
                    raise LabelError("a brace that is not part of a mark, {words|label}")
                spans.append(span_of(len(text), len(text) + len(mark[1].rstrip()), mark[2]))
            except LabelError as error:
                line = content.count("\n", 0, mark.start()) + 1
                raise NotecoderError(f"{place}, line {line}: {error}.") from None
            text, start = text + mark[1], mark.end()
        yield MarkedNote(note_id, kind, (text + content[start:end]).rstrip(), tuple(spans))
