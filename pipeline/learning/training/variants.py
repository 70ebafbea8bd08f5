"""Multiplies a note cheaply: other terms in its marks, typing slips, and other layouts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from random import Random

from notecoder.extraction.layout.offsets import Edit, Edited
from notecoder.extraction.layout.sections import LABEL, Section, headings_of, section_of
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.readers.tagger.labels import Span
from notecoder.learning.training.marks import MarkedNote
from notecoder.terminologies.stores.shipped import drug_names
from notecoder.terminologies.value_sets.value_set import ValueSet

#: For each kind, lists of names. A swap picks a list, and then a name of it.
Terms = Mapping[str, Sequence[Sequence[str]]]
_SWAPPED, _MISTYPED, _RENAMED = 0.15, 0.02, 0.3
#: A formal name with none of these could be one mark of a note.
_NO_PLAIN_NAME = re.compile(
    r"[^a-z0-9' -]|\b(?:with|without|and|or|due|to|by|no|not|non|normal|finding|history|on)\b"
)
_SHORT, _LENGTHENED = 300, 0.3
_ITEM = re.compile(r"\n(?:[-•*] | {2}|\d\. )[^\n]+")
_LINE = re.compile(r"[^\n]+")
#: Under these, any heading of the section leaves the contexts as they are.
_INTERCHANGEABLE = (Section.FAMILY, Section.ALLERGIES, Section.SOCIAL, Section.EXAM)


def terms_for_swaps(notes: Iterable[MarkedNote], lexicon: Lexicon) -> Terms:
    own = defaultdict[str, set[str]](set)
    for note in notes:
        for span in note.spans:
            if _is_a_name(note.text[span.start : span.end], span):
                own[span.kind].add(note.text[span.start : span.end].lower())
    drugs = sorted(" ".join(name) for name, (_, is_common) in drug_names().items() if is_common)
    stored = {
        "problem": _names(lexicon.problems, "disorder"),
        "procedure": _names(lexicon.procedures, "procedure"),
        "drug": drugs,
        "allergy": drugs,
        "test": [],
    }
    return {kind: [*filter(None, (sorted(own[kind]), names))] for kind, names in stored.items()}


def _names(value_set: ValueSet, kind: str) -> list[str]:
    matches = filter(None, map(value_set.match, value_set.members.nonzero()[0].tolist()))
    names = (each.term.lower() for each in matches if each.concept.kind == kind)
    return [name for name in names if len(name.split()) <= 4 and not _NO_PLAIN_NAME.search(name)]


def _is_a_name(words: str, span: Span) -> bool:
    """Not a verb, half of a pair or a statement, whose place no other name could take."""
    if span.kind == "allergy" and re.match(r"(?i)n[ok]", words):
        return False
    return span.term is None or (words.isupper() and len(words) > 1)


def variants(notes: Sequence[MarkedNote], terms: Terms, random: Random) -> Iterator[MarkedNote]:
    """Short notes that open with a heading are often joined, to teach where a section ends."""
    before: MarkedNote | None = None
    for note in random.sample(notes, len(notes)):
        label = LABEL.match(note.text.partition("\n")[0])
        if len(note.text) > _SHORT or not (label and section_of(label[1])):
            yield variant(note, terms, random)
            continue
        before = _joined(before, note, random.choice(("\n", "\n\n"))) if before else note
        if random.random() < 0.4:
            yield variant(before, terms, random)
            before = None
    yield from [before] if before else []


def _joined(one: MarkedNote, other: MarkedNote, gap: str) -> MarkedNote:
    shift = len(one.text + gap)
    spans = (replace(each, start=each.start + shift, end=each.end + shift) for each in other.spans)
    return replace(one, text=one.text + gap + other.text, spans=(*one.spans, *spans))


def variant(note: MarkedNote, terms: Terms, random: Random) -> MarkedNote:
    note = _lengthened(note, random)
    note = _edited(note, _other_words(note, terms, random))
    note = _edited(note, _other_headings(note, random))
    chance = random.random()
    if chance < 0.15:
        return wrapped(note, random.randint(40, 100))
    if chance < 0.2:
        return flattened(note)
    if chance < 0.3:
        spaces = (each.span() for each in re.finditer(" ", note.text) if random.random() < 0.04)
        return _edited(note, ((*each, "\n") for each in spaces))
    return note


def _lengthened(note: MarkedNote, random: Random) -> MarkedNote:
    """Repeats an item of a list, to teach that a heading governs more than its first few."""
    items = list(_ITEM.finditer(note.text)) if len(note.text) <= _SHORT else []
    if not items or random.random() > _LENGTHENED:
        return note
    start, end = random.choice(items).span()

    def part(first: int, last: int) -> MarkedNote:
        own = (each for each in note.spans if first <= each.start and each.end <= last)
        spans = tuple(replace(s, start=s.start - first, end=s.end - first) for s in own)
        return replace(note, text=note.text[first:last], spans=spans)

    if any(span.start < edge < span.end for span in note.spans for edge in (start, end)):
        return note
    parts = [part(0, end), *[part(start, end)] * random.randint(2, 24), part(end, len(note.text))]
    return reduce(partial(_joined, gap=""), parts)


def wrapped(note: MarkedNote, width: int) -> MarkedNote:
    return _edited(note, _wraps(note.text, width))


def flattened(note: MarkedNote) -> MarkedNote:
    return _edited(note, ((*each.span(), "  ") for each in re.finditer("\n", note.text)))


def _wraps(text: str, width: int) -> Iterator[Edit]:
    for line in _LINE.finditer(text):
        start = line.start()
        while line.end() - start > width and (at := text.rfind(" ", start, start + width + 1)) > 0:
            yield at, at + 1, "\n"
            start = at + 1


def _other_words(note: MarkedNote, terms: Terms, random: Random) -> Iterator[Edit]:
    # A short text is there to teach its cue, and not which names go with it.
    swapped = _SWAPPED * (2 if len(note.text) <= _SHORT else 1)
    for span in note.spans:
        words, chance = note.text[span.start : span.end], random.random()
        # A test's value would not fit another test, so fewer of those are swapped.
        share = swapped / 3 if span.kind == "test" else swapped
        if chance < share and terms.get(span.kind) and _is_a_name(words, span):
            yield span.start, span.end, random.choice(random.choice(terms[span.kind]))
        elif chance > 1 - _MISTYPED and len(words) > 6:
            at = random.randrange(1, len(words) - 2)
            slip = random.choice((words[at + 1] + words[at], words[at + 1]))
            yield span.start, span.end, words[:at] + slip + words[at + 2 :]


def _other_headings(note: MarkedNote, random: Random) -> Iterator[Edit]:
    for line in _LINE.finditer(note.text):
        label = LABEL.match(note.text, *line.span())
        section = label and len(label[1]) > 4 and section_of(label[1])
        if label and section in _INTERCHANGEABLE and random.random() < _RENAMED:
            names = [name for name in headings_of(Section(section)) if len(name) > 3]
            yield *label.span(1), random.choice(names)


def _edited(note: MarkedNote, edits: Iterable[Edit]) -> MarkedNote:
    text = Edited.of(note.text).edited(edits)
    return replace(note, text=text.text, spans=moved(note.spans, text))


def moved(spans: Iterable[Span], text: Edited) -> tuple[Span, ...]:
    """The spans of the original, where they stand in the edited text."""
    placed = ((span, *text.current(span.start, span.end)) for span in spans)
    return tuple(replace(span, start=start, end=end) for span, start, end in placed if start < end)
