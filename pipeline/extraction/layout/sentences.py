"""Cuts a note into sentences, each with its words and its section. Letter case plays no part."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from notecoder.common.wordlists import WordLists
from notecoder.extraction.context import KIN
from notecoder.extraction.layout.sections import Section, section_of
from notecoder.extraction.phrases import word_set
from notecoder.terminologies.stores.words import WORD, normalize, words_of

_LISTS = WordLists(__file__)
_NO_STOP = frozenset(_LISTS.entries("no full stop"))
_LEAVES_OPEN = word_set(_LISTS.entries("leaves a line open"))
_LIST_SECTIONS = {Section.ALLERGIES, Section.FAMILY, Section.MEDICATIONS, Section.IMMUNIZATIONS}
_PLANS = (Section.ASSESSMENT, Section.PLAN)
_RELATIVES = word_set(KIN)

# A very wide gap ends a line too, which bounds the work of every pattern that skips spaces.
_LINE = re.compile(r"\S+(?:[^\S\r\n\x0b\x0c\x85\u2028\u2029]{1,80}\S+)*")
_ONE_LINE_BREAK = re.compile(r"[ \t]*(?:\r\n|\n|\r)[ \t]*")
_BULLET = re.compile(r"(?:[-–•*·#●▪]+\s*|\(?\d{1,2}[.)]\s+)")
_LABEL = re.compile(r"[\s*#_]*([^\W\d][\w &/,'()-]{0,45}?)[*_]{0,2}(?::|\s+[-–—]\s|[\s*_]*$)")
_STOP = re.compile(r"(?<![.!?])[.!?]++[\"”’)]*(?=\s|$)|(?<=[^\W\d_]{3})\.(?=[^\W\d_]{2})")
_JOINED = re.compile(r"\s*|[-‐‑–'’]\s*")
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


class Definition(NamedTuple):
    long_form: str
    #: The kind of mention that it is. None if it is no clinical thing.
    kind: str | None


@dataclass(frozen=True, eq=False)
class Sentence:
    note: str = field(repr=False)
    start: int
    end: int
    words: list[Word] = field(repr=False)
    section: Section
    #: For an item of a list, the line that opened the list, such as "Denies:".
    intro: "Sentence | None" = None
    #: The abbreviations that its note defines.
    definitions: Mapping[str, Definition] = field(default_factory=dict, repr=False)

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

    def starts_unclear_line(self, place: int) -> bool:
        """Whether this word opens a line that may as well be a new item as the rest of the last."""
        gap = self.words[place].gap
        broken = place > 0 and gap.isspace() and ("\n" in gap or "\r" in gap)
        return broken and self.norm(place - 1) not in _LEAVES_OPEN


@dataclass
class _Outline:
    """Where in the note's structure the reading stands."""

    section: Section = Section.UNLABELLED
    #: A list section that opened inside a line, as in "Allergies: none", ends with that line.
    inline: Section | None = None
    intro: Sentence | None = None
    #: Whether the items under the intro have bullets. None before the first.
    bulleted: bool | None = None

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


def split_sentences(note: str) -> Iterator[Sentence]:
    outline = _Outline()
    reached = 0
    for line_start, line_end in _unwrapped_lines(note):
        bullet = _BULLET.match(note, line_start, line_end)
        outline.start_line(bool(bullet), not _ONE_LINE_BREAK.fullmatch(note, reached, line_start))
        reached = line_end
        for start, end in _sentence_spans(note, bullet.end() if bullet else line_start, line_end):
            if label := _LABEL.match(note, start, end):
                alone = not WORD.search(note, label.end(), line_end)
                start = label.end() if outline.read_label(label, alone, bool(bullet)) else start
            for sentence in _sentences(
                note, start, end, outline.inline or outline.section, outline.intro
            ):
                yield sentence
                if not bullet and end == line_end and note[end - 1] == ":":
                    outline.intro, outline.bulleted = sentence, None


def sentence_of(phrase: str) -> Sentence | None:
    """For words that stand in no note, and so are never a heading. None if there are none."""
    return next(_sentences(phrase, 0, len(phrase), Section.UNLABELLED, None), None)


def _unwrapped_lines(note: str) -> Iterator[tuple[int, int]]:
    start = end = last_start = 0
    for line in _LINE.finditer(note):
        if not end or not _wraps(note[last_start:end], note[end : line.start()], line[0]):
            if end:
                yield start, end
            start = line.start()
        last_start, end = line.span()
    if end:
        yield start, end


def _wraps(before: str, line_break: str, line: str) -> bool:
    label = _LABEL.match(line)
    if not _ONE_LINE_BREAK.fullmatch(line_break) or _BULLET.match(line) or before[-1] in ".:!?":
        return False
    if label and (label[0].endswith(":") or section_of(label[1])):
        return False
    last_word = words_of(before[-20:])[-1:]
    is_answer = ":" in before[-8:]
    if before[-1] == "," or (last_word and last_word[0] in _LEAVES_OPEN and not is_answer):
        return True
    # Lines of a list can be long too, but then the next one starts with a capital.
    return len(before) >= _WRAPPED_LENGTH and (line.isupper() or not line[0].isupper())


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
