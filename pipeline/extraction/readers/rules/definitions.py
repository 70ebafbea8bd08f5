"""Abbreviations that a note defines itself, as in "polycystic liver disease (PLD)"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from notecoder.extraction.layout.sentences import Definition, Sentence
from notecoder.extraction.mention import Kind, Mention

_BRACKETED = re.compile(r"\s?[(\[]\s?([^\W_][\w-]{1,9})\s?[)\],;]")
_TOKEN = re.compile(r"\w+(?:-\w+)*")
_DEFINABLE = (Kind.PROBLEM, Kind.PROCEDURE, Kind.DRUG)


def defined(
    sentences: Sequence[Sentence], find: Callable[[Sentence], list[Mention]]
) -> list[Sentence]:
    """The sentences, each with the note's definitions. The first one of a short form holds."""
    definitions: dict[str, Definition] = {}
    for sentence in sentences:
        mentions: list[Mention] | None = None
        for end in range(1, len(sentence.words)):
            short = _BRACKETED.match(sentence.note, sentence.words[end - 1].end, sentence.end)
            if short and (first := _long_form_start(sentence, end, short[1])) is not None:
                mentions = find(sentence) if mentions is None else mentions
                kinds = (
                    m.kind for m in mentions if m.first < end <= m.last and m.kind in _DEFINABLE
                )
                definitions.setdefault(
                    short[1], Definition(sentence.text(first, end), next(kinds, None))
                )
    new: dict[Sentence | None, Sentence] = {}
    for sentence in sentences:
        new[sentence] = replace(sentence, intro=new.get(sentence.intro), definitions=definitions)
    return list(new.values())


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


def defined_at(sentence: Sentence, place: int) -> tuple[int, Definition] | None:
    """The length in words, and the definition, of the short form that starts here."""
    token = (
        _TOKEN.match(sentence.note, sentence.words[place].start) if sentence.definitions else None
    )
    if token is None or (place and not sentence.words[place].gap):
        return None
    for short in (token[0], token[0].removesuffix("s"), token[0].partition("-")[0]):
        if short in sentence.definitions:
            length = sentence.place_after(token.start() + len(short)) - place
            # In its brackets it is no mention of its own, and before a colon it is a heading.
            idle = sentence.gap(place).endswith(("(", "[")) or sentence.gap(place + length) == ":"
            definition = sentence.definitions[short]
            return length, definition._replace(kind=None) if idle else definition
    return None


def with_short_form(mention: Mention) -> Mention:
    """So that what follows "chest pain (CP)" is read as following the pain."""
    sentence = mention.sentence
    short = _BRACKETED.match(sentence.note, mention.span[1], sentence.end)
    if short and short[1] in sentence.definitions and short[0][-1] in ")]":
        return replace(mention, quote_span=(mention.span[0], short.end()))
    return mention
