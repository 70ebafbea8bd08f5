"""Reads the organism that a culture grew."""

import re

from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.results.steps import LINKS
from notecoder.extraction.attributes.results.times import Calendar
from notecoder.extraction.attributes.values import Reading, Scale, read_value
from notecoder.extraction.reasons import Doubt

_LISTS = WordLists(__file__)
_GROWTH = re.compile(rf"(?i)(?:{'|'.join(_LISTS.entries('growth'))})\b:? |[:–-] +|\+ ")
_FLORA = re.compile(
    r"(?:[a-z-]+ ){0,3}(?:flora|yeast|cocci|rods|bacilli|staph|strep|e\.? ?coli|[a-z]+(?:ella"
    r"|coccus|bacter|monas))\b"
)
_ORGANISM = re.compile(
    r"(?:(?:[<>]=?|greater than )? ?[\d,^-]{1,20}k? ?(?:cfu|col\w*)(?:/ml)? (?:of )?)?"
    r"(?:(?:heavy|light|moderate|scant) growth(?: of|:)? )?"
    rf"(?!(?:{'|'.join(_LISTS.entries('no growth yet'))})\b)([a-z](?:\. ?)?[a-z-]+"
    rf"(?: (?!(?:{'|'.join(_LISTS.entries('after an organism'))})\b)"
    rf"(?:[a-z]\. ?)?[a-z-]+\b){{0,4}}(?: in (?:chains|clusters|pairs))?)",
    re.IGNORECASE,
)


def read_organism(note: str, at: int, end: int, may_be_bare: bool) -> Reading | None:
    """With no word of growth before it, an organism is known by its capital."""
    lead = _GROWTH.match(note, at, end)
    start = lead.end() if lead else at
    found = (
        _ORGANISM.match(note, start, end)
        if lead or (may_be_bare and (note[at].isupper() or _FLORA.match(note, at, end)))
        else None
    )
    if not found or Calendar().read(note, start, end) or found[1].casefold() in LINKS:
        return None
    word = read_value(note, start, end, Scale.CULTURE)
    is_grown = _FLORA.match(note, start, end) and not note[start:end].casefold().startswith(
        ("no ", "neg")
    )
    if word and word.words and not (is_grown or note.startswith(" growth of", word.end)):
        return None
    is_one_of_several = re.match(r"(?:,| and) [A-Z]", note[found.end() : min(end, found.end() + 6)])
    doubt = Doubt.VALUE_UNREAD if is_one_of_several else None
    return Reading(found.start(1), found.end(), words=found[1], doubt=doubt)
