"""Abbreviations that a note defines itself, as in "polycystic liver disease (PLD)"."""

import re
from collections.abc import Sequence

from notecoder.extraction.layout.sentences import Sentence
from notecoder.terminologies.stores.words import words_of

_BRACKETED = re.compile(r"\s?[(\[]\s?([^\W\d_][\w-]{1,9})\s?[)\],;]")
Definitions = dict[tuple[str, ...], str]


def definitions_in(sentences: Sequence[Sentence]) -> Definitions:
    """The long form of each short one. The first definition holds."""
    definitions: Definitions = {}
    for sentence in sentences:
        for end in range(1, len(sentence.words)):
            short = _BRACKETED.match(sentence.note, sentence.words[end - 1].end, sentence.end)
            if short and (first := _long_form_start(sentence, end, short[1])) is not None:
                definitions.setdefault(words_of(short[1]), sentence.text(first, end))
    return definitions


def _long_form_start(sentence: Sentence, end: int, short: str) -> int | None:
    """The nearest word from which the short form's letters follow in order."""
    letters = [letter for letter in short.casefold() if letter.isalpha()]
    if sum(map(str.isupper, short)) < 2:
        return None
    for first in range(end - 1, max(end - len(letters) - 4, 0) - 1, -1):
        text = iter(sentence.text(first, end).casefold())
        if next(text) == letters[0] and all(letter in text for letter in letters[1:]):
            return first
    return None
