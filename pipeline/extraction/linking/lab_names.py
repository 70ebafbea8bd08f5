"""A laboratory's name for a test, as LOINC's words and a specimen."""

from typing import NamedTuple

from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.measurements import SPECIMENS, TEST_NAMES
from notecoder.extraction.phrases import Phrases, word_set
from notecoder.terminologies.stores.words import words_of

_LISTS = WordLists(__file__)
_JARGON = Phrases(_LISTS.table("in LOINC"))
_UNSAID = word_set(_LISTS.entries("no part of a name"))


class LabName(NamedTuple):
    words: str
    specimen: str | None


def lab_name(label: str) -> LabName:
    pending, said, specimen = list(words_of(label)), list[str](), None
    while pending:
        named = _JARGON.starting(pending) or TEST_NAMES.starting(pending)
        source = SPECIMENS.starting(pending)
        if source and (not named or source[0] >= named[0]):
            length, specimen = source[0], specimen or source[1]
        else:
            length, words = named or (1, "" if pending[0] in _UNSAID else pending[0])
            said.append(words)
        del pending[:length]
    return LabName(" ".join(filter(None, said)), specimen)
