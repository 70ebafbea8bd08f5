"""A vaccine's name as CVX gives it."""

from notecoder.common.wordlists import WordLists
from notecoder.extraction.phrases import word_set
from notecoder.terminologies.stores.words import words_of

_LISTS = WordLists(__file__)
_NAMES = {words_of(words): name for words, name in _LISTS.table("names").items()}
_HEADS = word_set(_LISTS.entries("heads"))


def vaccine_readings(written: str, expanded: str | None) -> tuple[str, ...]:
    for name in filter(None, (written, expanded)):
        if known := _NAMES.get(tuple(word for word in words_of(name) if word not in _HEADS)):
            return (known,)
    return (expanded or written,)
