"""A drug's names: as written, and the generic one."""

import re

from notecoder.common.wordlists import WordLists
from notecoder.extraction.phrases import word_set
from notecoder.terminologies.stores.shipped import drug_names
from notecoder.terminologies.stores.words import words_of

_LISTS = WordLists(__file__)
_SHORT_NAMES = {words_of(short): name for short, name in _LISTS.table("short names").items()}
#: After a drug's name, these may make it the name of a combination.
SUFFIXES = word_set(_LISTS.entries("makes a combination"))
_RELEASE = re.compile(rf"[ -]+(?:{'|'.join(_LISTS.entries('release forms'))})$", re.IGNORECASE)


def drug_readings(written: str, expanded: str | None) -> tuple[str, ...]:
    """The last is the generic name, where one is known."""
    name = _RELEASE.sub("", written.partition("(")[0].strip() or written)
    if short := _SHORT_NAMES.get(words_of(name)):
        return (short,)
    if words_of(name) not in drug_names():
        parts = [_generic(part) for part in re.split(r"\s?[/-]\s?", name)]
        if len(parts) > 1 and all(parts):
            return (" / ".join(filter(None, parts)),)
        name = expanded or name
    generic = _generic(name) or name
    return (name,) if words_of(generic) == words_of(name) else (name, generic)


def has_release_form(written: str) -> bool:
    return any(_RELEASE.search(part.strip()) for part in re.split(r"[()]", written))


def _generic(name: str) -> str | None:
    return drug_names().get(words_of(name), (None,))[0]
