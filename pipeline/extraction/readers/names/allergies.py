"""An allergy's substance, or the statement that there is none."""

import re

from notecoder.common.wordlists import WordLists
from notecoder.extraction.drug_names import drug_readings
from notecoder.terminologies.stores.words import words_of

_LISTS = WordLists(__file__)
_NONE_KNOWN = {words_of(words): name for words, name in _LISTS.table("none known").items()}
_NAMES = {words_of(words): name for words, name in _LISTS.table("names").items()}


def allergy_readings(written: str, expanded: str | None) -> tuple[str, ...]:
    if none := _NONE_KNOWN.get(words_of(written)) or _NONE_KNOWN.get(words_of(expanded or "")):
        return (none,)
    allergen = re.sub(r"(?i) allerg(?:y|ies)$", "", written)
    if name := _NAMES.get(words_of(allergen)):
        return (allergen, name)
    return drug_readings(allergen, expanded)
