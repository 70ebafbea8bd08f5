"""Cuts a note into sentences, each with its words and its section. Letter case plays no part."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from notecoder.common.wordlists import WordLists
from notecoder.extraction.context import KIN
from notecoder.extraction.layout.offsets import Edited
from notecoder.extraction.layout.sections import BULLET, LABEL, Section, section_of
from notecoder.extraction.phrases import word_set
from notecoder.terminologies.stores.words import WORD, normalize, words_of

_LISTS = WordLists(__file__)
_NO_STOP = frozenset(_LISTS.entries("no full stop"))
_LIST_SECTIONS = {Section.ALLERGIES, Section.FAMILY, Section.MEDICATIONS, Section.IMMUNIZATIONS}
_PLANS = (Section.ASSESSMENT, Section.PLAN)
_RELATIVES = word_set(KIN)

# A very wide gap ends a line too, which bounds the work of every pattern that skips spaces.
_LINE = re.compile(r"\S+(?:[^\S\n]{1,80}\S+)*")
_STOP = re.compile(r"(?<![.!?])[.!?]++[\"”’)]*(?=\s|$)|(?<=[^\W\d_]{3})\.(?=[^\W\d_]{2})")
_JOINED = re.compile(r"\s*|[-‐‑–'’]\s*")
#: Past this, text with no full stop is cut, so that cost stays in step with length.
_MAX_WORDS = 400
_LONGEST_SUBHEADING = 8


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    norm: str
    start: int
    end: int
    #: What stands between the word before and this one.
    gap: str


@dataclass(frozen=True, eq=False)
class Sentence:
    source: Edited = field(repr=False)
    start: int
    end: int
    words: list[Word] = field(repr=False)
    section: Section
    #: For an item of a list, the line that opened the list, such as "Denies:".
    intro: "Sentence | None" = None
    #: The heading and the subheading that it stands under, as written.
    headings: tuple[str, ...] = field(default=(), repr=False)

    @property
    def note(self) -> str:
        """The cleaned text, which every offset here counts in."""
        return self.source.text

    @property
    def original_span(self) -> tuple[int, int]:
        return self.source.original(self.start, self.end)

    @cached_property
    def norms(self) -> list[str]:
        return [word.norm for word in self.words]

    @cached_property
    def _joined(self) -> set[int]:
        return {at for at, word in enumerate(self.words) if at and _JOINED.fullmatch(word.gap)}

    @cached_property
    def in_capitals(self) -> bool:
        """Whether capitals tell nothing here."""
        around = self.note[max(0, self.start - 80) : self.end + 80]
        own = self.note[self.start : self.end]
        return (own.isupper() and len(self.words) > 2) or around.isupper()

    def text(self, first: int, last: int) -> str:
        """The text of the words from `first` up to, but not including, `last`."""
        return self.note[self.words[first].start : self.words[last - 1].end]

    def norm(self, place: int) -> str:
        return self.words[place].norm if 0 <= place < len(self.words) else ""

    def gap(self, place: int) -> str:
        """The punctuation before a word, or after the last one."""
        if place < len(self.words):
            return self.words[place].gap.strip()
        return self.note[self.words[-1].end : self.end].strip()

    def label_ends(self, longest: int) -> list[int]:
        """The places that follow a colon, up to `longest` words in."""
        return [at for at in range(1, min(len(self.words), longest) + 1) if ":" in self.gap(at)]

    def joined(self, place: int) -> bool:
        """Whether a word follows the one before it with no punctuation between."""
        return place in self._joined

    def run(self, first: int, longest: int = 12) -> list[str]:
        """The words from `first` up to the next punctuation."""
        last = first + 1
        while last - first < longest and last in self._joined:
            last += 1
        return self.norms[first:last]

    def phrase(self, first: int) -> list[str]:
        """The words from `first` up to a comma or the like. "S/P" and "a.fib" are one phrase."""
        last = first + 1
        while last < min(first + 7, len(self.words)) and self.gap(last) in ("", "-", "/", "."):
            last += 1
        return self.norms[first:last]

    def place_after(self, offset: int) -> int:
        """The place of the first word that starts at this offset or later."""
        return bisect_left(self.words, offset, key=lambda word: word.start)


@dataclass
class _Outline:
    """Where in the note's structure the reading stands."""

    section: Section = Section.UNLABELLED
    #: A list section that opened inside a line, as in "Allergies: none", ends with that line.
    inline: Section | None = None
    intro: Sentence | None = None
    #: Whether the items under the intro have bullets. None before the first.
    bulleted: bool | None = None
    heading: str = ""
    subheading: str = ""

    def start_line(self, bullet: bool, after_gap: bool) -> None:
        if not bullet:
            self.inline = None
        if self.bulleted is None:
            self.bulleted = bullet
        elif not bullet and (self.bulleted or after_gap):
            self.intro = None

    def read_label(self, label: re.Match[str], alone: bool, bullet: bool) -> bool:
        """Follow a label, and say whether it is a heading."""
        section, colon = section_of(label[1]), label[0].endswith(":")
        if colon and not bullet:
            self.intro = None
        short = len(label[1]) <= 3 and not (colon or (alone and label[1].casefold() != "all"))
        if section and not short and not (bullet and alone and self.section in _PLANS):
            self.inline = self.intro = None
            self.heading, self.subheading = label[1], ""
            if alone or section not in _LIST_SECTIONS | {Section.RESULTS}:
                self.section = section
            else:
                self.inline = section
            return True
        # Under a heading that we don't know, drugs must not go on being allergies.
        ends_list = self.section is Section.FAMILY or (alone and self.section in _LIST_SECTIONS)
        if colon and ends_list and not bullet and not _RELATIVES & set(words_of(label[1])):
            self.section = Section.UNLABELLED
        return False


def split_sentences(source: Edited) -> Iterator[Sentence]:
    note, outline, reached = source.text, _Outline(), 0
    for line in _LINE.finditer(note):
        line_start, line_end = line.span()
        bullet = BULLET.match(note, line_start, line_end)
        outline.start_line(bool(bullet), note.count("\n", reached, line_start) != 1)
        reached = line_end
        for start, end in _sentence_spans(note, bullet.end() if bullet else line_start, line_end):
            if label := LABEL.match(note, start, end):
                alone = not WORD.search(note, label.end(), line_end)
                start = label.end() if outline.read_label(label, alone, bool(bullet)) else start
            for sentence in _sentences(source, start, end, outline):
                yield sentence
                if not bullet and end == line_end and note[end - 1] == ":":
                    outline.intro, outline.bulleted = sentence, None
                if start == line_start and end == line_end and _is_subheading(sentence):
                    outline.subheading = line[0]


def sentence_of(phrase: str) -> Sentence | None:
    """For words that stand in no note, and so are never a heading. None if there are none."""
    return next(_sentences(Edited.of(phrase), 0, len(phrase), _Outline()), None)


def sentence_at(sentences: Sequence[Sentence], start: int, end: int) -> Sentence | None:
    """The sentence of a span. Where the span crosses a line end or a stop, they are joined."""
    first = bisect_right(sentences, start, key=lambda sentence: sentence.end)
    touched = sentences[first : bisect_left(sentences, end, key=lambda sentence: sentence.start)]
    if len(touched) == 1 and touched[0].start <= start:
        return touched[0]
    if not sentences:
        return None
    # A heading's words are in no sentence.
    lead = sentences[min(first, len(sentences) - 1)]
    start, end = min(start, lead.start), max(end, touched[-1].end if touched else end)
    outline = _Outline(lead.section, intro=lead.intro)
    return next(_sentences(lead.source, start, end, outline), None)


def _is_subheading(line: Sentence) -> bool:
    """A short line that ends in a colon, or that a list follows."""
    following = line.note[line.end : line.end + 8].lstrip(" ").removeprefix("\n")
    opens_list = following[:1] in (" ", "\t") or BULLET.match(following)
    is_item = line.note[line.start - 1 : line.start] in (" ", "\t")
    ending = line.note[line.end - 1]
    is_heading = ending == ":" or bool(opens_list and ending != "." and not is_item)
    return is_heading and len(line.words) <= _LONGEST_SUBHEADING


def _sentence_spans(note: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in _STOP.finditer(note, start, end):
        before = note[max(start, stop.start() - 12) : stop.start()].casefold().split()
        token = before[-1].lstrip("(") if before else ""
        if stop[0].startswith("?") and re.match(
            r"(?i)\s*(no|yes|none)\b", note[stop.end() : stop.end() + 8]
        ):
            continue
        if stop[0] != "." or token not in _NO_STOP:
            yield start, stop.end()
            start = stop.end()
    if start < end:
        yield start, end


def _sentences(source: Edited, start: int, end: int, outline: _Outline) -> Iterator[Sentence]:
    note, section, intro = source.text, outline.inline or outline.section, outline.intro
    headings = tuple(filter(None, (outline.heading, outline.subheading)))
    words: list[Word] = []
    for found in WORD.finditer(note, start, end):
        if len(words) == _MAX_WORDS:
            intro = Sentence(source, start, words[-1].end, words, section, intro, headings)
            yield intro
            start, words = intro.end, []
        gap = note[words[-1].end if words else start : found.start()]
        words.append(Word(found[0], normalize(found[0]), found.start(), found.end(), gap))
    if words:
        yield Sentence(source, start, end, words, section, intro, headings)
