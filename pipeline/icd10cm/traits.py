"""Where and how a note says a thing. The list weighs these to choose and order its codes."""

import re
from collections.abc import Iterator, Sequence

from notecoder.common.wordlists import WordLists
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.icd10cm.patterns import pattern_of

_LISTS = WordLists(__file__)
_CUES = {tuple(name.split(": ")): "|".join(_LISTS.lines(name)) for name in _LISTS.sections}
_BEFORE = {
    t: re.compile(rf"(?i)\b(?:{c})\W+(?:\w+\W+){{0,3}}$")
    for (w, t), c in _CUES.items()
    if w == "before"
}
_AFTER = {
    t: re.compile(rf"(?i)\W*(?:\w+\W+){{0,2}}(?:{c})\b")
    for (w, t), c in _CUES.items()
    if w == "after"
}
_WITHIN = {t: pattern_of([c]) for (w, t), c in _CUES.items() if w == "sentence"}
_UNDER = {t: pattern_of([c]) for (w, t), c in _CUES.items() if w == "heading"}
_THEN = pattern_of(_LISTS.lines("next: then treated"))
_STARTS_ITEM = re.compile(r"(?:^|\n|: )[\W\d]*$")
_STARTS_LINE = re.compile(r"(?:^|\n)[\W\d]*$")
#: A note this short is a summary, in which nearly all that is said counts.
BRIEF = 650
_REACH = 200
#: From this share of a note on, conclusions are likelier.
_LATE = 0.55


class Traits:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._first = sentences[0] if sentences else None
        self._assessed = set(_assessing(sentences))
        is_brief = bool(sentences) and len(sentences[0].note) < BRIEF
        self._of_note = {"brief"} if is_brief else set[str]()

    def at(self, sentence: Sentence, start: int, end: int) -> set[str]:
        note, earliest = sentence.note, max(sentence.start, start - _REACH)
        before, after = note[earliest:start], note[end : min(sentence.end, end + _REACH)]
        headings = " ".join(sentence.headings)
        found = {f"in {sentence.section}", *self._of_note}
        found |= {trait for trait, cue in _BEFORE.items() if cue.search(before[-80:])}
        found |= {trait for trait, cue in _AFTER.items() if cue.match(after)}
        found |= {trait for trait, cue in _WITHIN.items() if cue.search(f"{before} {after}")}
        found |= {trait for trait, cue in _UNDER.items() if cue.search(headings)}
        found |= {"opening"} if sentence is self._first or start < _REACH else set()
        found |= {"late"} if start > _LATE * len(note) else set()
        found |= {"then treated"} if _THEN.search(note, end, sentence.end + 80) else set()
        lead_in = (
            note[max(0, start - 40) : start].rstrip(" ").removesuffix(" R").removesuffix(" L") + " "
        )
        if sentence in self._assessed or "diagnosed" in found:
            found.add("assessed")
            if _STARTS_LINE.search(lead_in):
                found.add("heads a problem")
            if _STARTS_ITEM.search(lead_in) or len(before.split()) < 2:
                found.add("leads")
        elif self._assessed:
            found.add("outside")
        elif len(before.split()) < 2:
            found.add("starts a sentence")
        return found


def _assessing(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """Those of an assessment or a plan, and those from a label such as "Dx:" to the blank line."""
    is_labelled, reached = False, 0
    for each in sentences:
        is_labelled &= "\n\n" not in each.note[reached : each.start]
        lead_in = each.note[max(reached, each.start - 4) : each.start].rpartition("\n")[2]
        text, reached = each.note[each.start : each.end], each.end
        is_labelled |= bool(_LABEL.match(text) or "#" in lead_in)
        # A problem with its plan in dashes under it.
        is_last_part = each.start > _LATE * len(each.note)
        is_labelled |= is_last_part and each.note.startswith("\n- ", each.end)
        if is_labelled or each.section in (Section.ASSESSMENT, Section.PLAN):
            yield each


_LABEL = re.compile(rf"(?i)\s*(?:{_CUES['label', 'assessed']})")
