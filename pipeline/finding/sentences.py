"""Cuts a note into sentences, each with its words and its section. Letter case plays no part."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from notecoder.finding.phrases import word_set
from notecoder.terminologies.wordlists import WordLists
from notecoder.terminologies.words import WORD, normalize, words_of


class Section(StrEnum):
    #: Before any heading, or under one that we don't know.
    UNLABELLED = "unlabelled"
    NARRATIVE = "narrative"
    HISTORY = "history"
    FAMILY = "family"
    SOCIAL = "social"
    MEDICATIONS = "medications"
    ALLERGIES = "allergies"
    IMMUNIZATIONS = "immunizations"
    EXAM = "exam"
    RESULTS = "results"
    ASSESSMENT = "assessment"
    PLAN = "plan"
    PROCEDURE = "procedure"


_LISTS = WordLists(__file__)
_HEADINGS = {
    words_of(name): Section(kind)
    for kind in _LISTS.sections
    if kind in list(Section)
    for name in _LISTS.entries(kind)
}
_NO_STOP = frozenset(_LISTS.entries("no full stop"))
_LEAVES_OPEN = word_set(_LISTS.entries("leaves a line open"))
_LIST_SECTIONS = {Section.ALLERGIES, Section.FAMILY, Section.MEDICATIONS, Section.IMMUNIZATIONS}
_PLANS = (Section.ASSESSMENT, Section.PLAN)
_RELATIVES = word_set(WordLists(__file__, "context").table("relative"))

_LINE = re.compile("[^\r\n\x0b\x0c\x85\u2028\u2029]+")
_BULLET = re.compile(r"\s*(?:[-–•*·#●▪]+\s*|\(?\d{1,2}[.)]\s+)")
_LABEL = re.compile(r"[\s*#_]*([^\W\d][\w &/,'()-]{0,45}?)[*_]{0,2}(?::|\s+[-–—]\s|[\s*_]*$)")
_STOP = re.compile(r"[.!?]+[\"”’)]*(?=\s|$)|(?<=[^\W\d_]{3})\.(?=[^\W\d_]{2})")
_JOINED = re.compile(r"[\s\-‐‑–'’]*")
#: Past this, text with no full stop is cut, so that cost stays in step with length.
_MAX_WORDS = 400
#: A line this long that ends mid-sentence was wrapped by an editor.
_WRAPPED_LENGTH = 58


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    norm: str
    start: int
    end: int
    #: What stands between the word before and this one.
    gap: str


@dataclass(eq=False)
class Sentence:
    note: str = field(repr=False)
    start: int
    end: int
    words: list[Word] = field(repr=False)
    section: Section
    #: For an item of a list, the line that opened the list, such as "Denies:".
    intro: "Sentence | None" = None

    @cached_property
    def norms(self) -> list[str]:
        return [word.norm for word in self.words]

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

    def joined(self, place: int) -> bool:
        """Whether a word follows the one before it with no punctuation between."""
        return 0 < place < len(self.words) and bool(_JOINED.fullmatch(self.words[place].gap))

    def run(self, first: int, longest: int = 12) -> list[str]:
        """The words from `first` up to the next punctuation."""
        last = first + 1
        while last - first < longest and self.joined(last):
            last += 1
        return self.norms[first:last]

    def place_after(self, offset: int) -> int:
        """The place of the first word that starts at this offset or later."""
        return bisect_left(self.words, offset, key=lambda word: word.start)


def split_sentences(note: str) -> Iterator[Sentence]:
    section = Section.UNLABELLED
    # A list section that opened inside a line, as in "Allergies: none", ends with that line.
    inline: Section | None = None
    intro: Sentence | None = None
    for line_start, line_end in _unwrapped_lines(note):
        bullet = _BULLET.match(note, line_start, line_end)
        if not bullet:
            inline = intro = None
        for start, end in _sentence_spans(note, bullet.end() if bullet else line_start, line_end):
            label = _LABEL.match(note, start, end)
            named = words_of(label[1]) if label else ()
            alone = label is not None and not WORD.search(note, label.end(), line_end)
            if label and named in _HEADINGS and not (bullet and alone and section in _PLANS):
                start, inline, intro = label.end(), None, None
                if alone or _HEADINGS[named] not in _LIST_SECTIONS | {Section.RESULTS}:
                    section = _HEADINGS[named]
                else:
                    inline = _HEADINGS[named]
            elif label and not bullet and _ends_list(section, label[0], named):
                section = Section.UNLABELLED
            for sentence in _sentences(note, start, end, inline or section, intro):
                yield sentence
                if not bullet and note[start:line_end].rstrip().endswith(":") and end == line_end:
                    intro = sentence


def _ends_list(section: Section, label: str, named: tuple[str, ...]) -> bool:
    """Under a heading that we don't know, diseases must not go on being a relative's."""
    return section is Section.FAMILY and label.endswith(":") and not _RELATIVES & set(named)


def _unwrapped_lines(note: str) -> Iterator[tuple[int, int]]:
    start = end = last_start = 0
    for line in _LINE.finditer(note):
        if line[0].isspace():
            continue
        if not end or not _wraps(note[last_start:end].rstrip(), note[end : line.start()], line[0]):
            if end:
                yield start, end
            start = line.start()
        last_start, end = line.span()
    if end:
        yield start, end


def _wraps(before: str, line_break: str, line: str) -> bool:
    label = _LABEL.match(line)
    if line_break not in ("\n", "\r\n", "\r") or _BULLET.match(line) or before[-1] in ".:!?":
        return False
    if label and (label[0].endswith(":") or words_of(label[1]) in _HEADINGS):
        return False
    last_word = words_of(before[-20:])[-1:]
    if before[-1] == "," or (last_word and last_word[0] in _LEAVES_OPEN):
        return True
    # Lines of a list can be long too, but then the next one starts with a capital.
    return len(before) >= _WRAPPED_LENGTH and (line.isupper() or not line.lstrip()[0].isupper())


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


def _sentences(
    note: str, start: int, end: int, section: Section, intro: Sentence | None
) -> Iterator[Sentence]:
    words: list[Word] = []
    for found in WORD.finditer(note, start, end):
        if len(words) == _MAX_WORDS:
            intro = Sentence(note, start, words[-1].end, words, section, intro)
            yield intro
            start, words = intro.end, []
        gap = note[words[-1].end if words else start : found.start()]
        words.append(Word(found[0], normalize(found[0]), found.start(), found.end(), gap))
    if words:
        yield Sentence(note, start, end, words, section, intro)
