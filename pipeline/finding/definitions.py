"""Abbreviations that a note defines itself, as in "polycystic liver disease (PLD)"."""

import re
from collections.abc import Callable, Sequence

from notecoder.finding.mention import Kind, Mention
from notecoder.finding.sentences import Sentence

_SHORT = re.compile(r"\s?[(\[]\s?([^\W_][\w-]{1,9})\s?[)\],;]")
_DEFINABLE = (Kind.PROBLEM, Kind.PROCEDURE, Kind.DRUG)
#: For each short form, the mention that it stands for. None if it is no clinical thing.
Definitions = dict[str, Mention | None]


def definitions_in(
    sentences: Sequence[Sentence], find: Callable[[Sentence], list[Mention]]
) -> Definitions:
    definitions: Definitions = {}
    for sentence in sentences:
        mentions: list[Mention] | None = None
        for place, word in enumerate(sentence.words[:-1], 1):
            short = _SHORT.match(sentence.note, word.end, sentence.end)
            if not short or sum(map(str.isupper, short[1])) < 2:
                continue
            if (first := _long_form_start(sentence, place, short[1])) is not None:
                mentions = find(sentence) if mentions is None else mentions
                named = (each for each in mentions if each.first < place and first < each.last)
                head = max(
                    (each for each in named if each.kind in _DEFINABLE),
                    key=lambda m: m.last,
                    default=None,
                )
                definitions.setdefault(short[1], head if head and head.last >= place else None)
    return definitions


def _long_form_start(sentence: Sentence, end: int, short: str) -> int | None:
    """The nearest word from which the short form's letters follow in order."""
    letters = [letter for letter in short.casefold() if letter.isalpha()]
    for first in range(end - 1, max(end - len(letters) - 4, 0) - 1, -1):
        text = iter(sentence.text(first, end).casefold())
        if next(text) == letters[0] and all(letter in text for letter in letters[1:]):
            return first
    return None


def find_defined(
    sentence: Sentence, definitions: Definitions, others: set[int]
) -> tuple[list[Mention], set[int]]:
    """The uses of defined abbreviations, and every place that one of them takes."""
    mentions, taken = [], set[int]()
    for short, meant in definitions.items():
        for use in re.finditer(
            rf"(?<![\w-]){re.escape(short)}s?(?!\w)", sentence.note[sentence.start : sentence.end]
        ):
            first, last = (sentence.place_after(sentence.start + at) for at in use.span())
            if first == last or (taken | others) & set(range(first, last)):
                continue
            taken.update(range(first, last))
            is_definition = meant and meant.sentence is sentence and meant.last == first
            if meant and not is_definition:
                mentions.append(
                    Mention(
                        meant.kind,
                        sentence,
                        first,
                        last,
                        meant.readings,
                        meant.head,
                        site=meant.site,
                    )
                )
    return mentions, taken
