"""Refuses a note in another language, in which the reader would take a denial for a finding."""

import re
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from notecoder.common.wordlists import WordLists
from notecoder.extraction.note import NoteError

_LISTS = WordLists(__file__)
_FOREIGN = frozenset(_LISTS.entries("small words of other languages"))
_ENOUGH = 5000
#: By how much another language leads English. Drug lists and shorthand reach the first margin, as
#: they are like no language, so there two small words of another one must bear it out.
_LIKELY, _CERTAIN = 5, 45


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(_LISTS.entries("languages"))
    return identifier


def require_english(text: str) -> None:
    sample = text[:_ENOUGH].lower()
    scores = dict(_identifier().rank(sample))
    lead = max(scores.values()) - scores["en"]
    foreign = len(_FOREIGN.intersection(re.findall(r"\w+", sample)))
    if lead > _CERTAIN or (lead > _LIKELY and foreign > 1):
        raise NoteError("not in English, which is the only language that Notecoder reads")
