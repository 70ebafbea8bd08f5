"""A drug's names: as written, and the generic one."""

import re

from notecoder.common.wordlists import WordLists
from notecoder.extraction.generics import generic_of, without_form
from notecoder.extraction.phrases import word_set
from notecoder.terminologies.stores.shipped import drug_names
from notecoder.terminologies.stores.words import norm_tokens, words_of

_LISTS = WordLists(__file__)
_SHORT_NAMES = {words_of(short): name for short, name in _LISTS.table("short names").items()}
#: After a drug's name, these may make it the name of a combination.
SUFFIXES = word_set(_LISTS.entries("makes a combination"))
#: Short forms that stand for several drugs.
AMBIGUOUS = frozenset(map(words_of, _LISTS.entries("ambiguous")))
_RELEASE = re.compile(rf"[ -]+(?:{'|'.join(_LISTS.entries('release forms'))})$", re.IGNORECASE)
# The brackets of "Rho(D) immune globulin" are part of its name.
_OTHER_NAME = re.compile(r"(?<=.)(?:\s[(\[]|\((?=[^()]*\)?$))")


def drug_readings(written: str, expanded: str | None) -> tuple[str, ...]:
    """The first is without a dose form. The last is the generic name, where one is known."""
    first, *bracketed = (_bare(part) for part in _OTHER_NAME.split(written))
    if expanded and words_of(first) not in drug_names():
        first = _bare(_OTHER_NAME.split(expanded)[0])
    name = next(filter(generic_of, (first, *bracketed)), first)
    generic = generic_of(name)
    if generic is None:
        return (name,)
    return (
        (generic.name,) if norm_tokens(generic.name) == norm_tokens(name) else (name, generic.name)
    )


def has_release_form(written: str) -> bool:
    return any(_RELEASE.search(part.strip()) for part in re.split(r"[()]", written))


def _bare(name: str) -> str:
    name = _RELEASE.sub("", name.strip(" ()[]") or name)
    if short := _SHORT_NAMES.get(words_of(name)):
        return short
    parts = re.split(r"(\s?[/-]\s?)", name)
    spelled = "".join(_SHORT_NAMES.get(words_of(part), part) for part in parts)
    return without_form(spelled if generic_of(spelled) else name)
