"""A vaccine's name as CVX gives it."""

import re

from notecoder.common.wordlists import WordLists
from notecoder.extraction.phrases import word_set
from notecoder.terminologies.stores.words import NormTokens, norm_tokens

_LISTS = WordLists(__file__)
_HEADS = word_set(_LISTS.entries("heads"))


def _core(name: str) -> NormTokens:
    return norm_tokens(name) - _HEADS


_NAMES = {_core(words): name for words, name in _LISTS.table("names").items()}


def vaccine_readings(written: str, expanded: str | None) -> tuple[str, ...]:
    """A brand in brackets says more than the name before it."""
    for name in (written, expanded or "", *reversed(re.split(r"[()]", written))):
        if known := _NAMES.get(_core(name)):
            return (known,)
    return (expanded or written,)
