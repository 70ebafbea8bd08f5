"""Tells which section a heading opens."""

import re
from enum import StrEnum

from notecoder.common.wordlists import WordLists
from notecoder.extraction.phrases import word_set
from notecoder.terminologies.stores.words import words_of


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


BULLET = re.compile(r"(?:[-–•*·#●▪]+\s*|\(?\d{1,2}[.)]\s+)")
#: What may be a heading: a few words that stand alone, or before a colon or a dash.
LABEL = re.compile(r"[\s*#_]*+([^\W\d][\w &/,'()-]{0,45}?)[*_]{0,2}(?::|\s+[-–—]\s|[\s*_]*+$)")
_LISTS = WordLists(__file__)
_HEADINGS = {
    words_of(name): section
    for section in Section
    if section in _LISTS.sections
    for name in _LISTS.entries(section)
}
_KEYWORDS = {words_of(word)[0]: Section(kind) for word, kind in _LISTS.table("keywords").items()}
_BESIDE_A_KEYWORD = word_set(_LISTS.entries("beside a keyword"))


def section_of(heading: str) -> Section | None:
    words = words_of(heading)
    if words in _HEADINGS:
        return _HEADINGS[words]
    if len(words) < 2 or not set(words) <= _BESIDE_A_KEYWORD | _KEYWORDS.keys():
        return None
    return next((section for word, section in _KEYWORDS.items() if word in words), None)


def headings_of(section: Section) -> list[str]:
    return _LISTS.entries(section)
