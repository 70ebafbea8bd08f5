"""What a reviewer's selection of the note holds: a name, and perhaps a dosage or a result."""

import re
from typing import NamedTuple

from notecoder.apps.review.requests import EditError
from notecoder.apps.review.searching import Search
from notecoder.batches.corrections.placing import Coded
from notecoder.extraction.attributes.dosages.reading import read_dosage
from notecoder.extraction.deciding import FORMS, concept_path
from notecoder.extraction.facts import Quote
from notecoder.extraction.generics import generic_of
from notecoder.extraction.mention import Kind

_LONGEST_QUOTE, _LONGEST_NAME = 500, 5
_NUMBER = re.compile(
    r"(?<=\w)(?:\s+(?:of|is|was)\s+|\s*[:=]\s*|\s+)(?=[<>-]?=?\s?\.?\d(?!\d*-[^\W\d]))"
)
_WORD = re.compile(r"[^\s,;:()]*[^\s,;:().]")
#: In the order in which they are tried for a selection.
_LIKELY_TYPES = ("Condition", "MedicationStatement", "Observation", "Immunization", "Procedure")
_DOSE = re.compile(r"(?i)\d ?(?:mg|mcg|g|meq|ml|units?|iu|puffs?|tab\w*)\b(?!/\w*l\b)")


class Parts(NamedTuple):
    name: str
    value: str = ""


def quote_of(coded: Coded, start: int, end: int) -> Quote:
    selected = (coded.text or "")[start:end] if start >= 0 else ""
    text, start = selected.strip(), start + len(selected) - len(selected.lstrip())
    if not 0 < len(text) <= _LONGEST_QUOTE:
        raise EditError(f"Select up to {_LONGEST_QUOTE} characters of the note.")
    return Quote(text=text, start=start, end=start + len(text))


def parts_of(resource_type: str, quote: str) -> Parts:
    quote, kind = " ".join(quote.split()), FORMS[resource_type].kinds[0]
    number = _NUMBER.search(quote)
    before = quote[: number.start()] if number else quote
    if kind is Kind.TEST and number:
        return Parts(before, quote[number.end() :].rstrip(".,;"))
    if kind is not Kind.DRUG:
        return Parts(quote)
    start, end = _known_drug(quote) or (0, len(before))
    dosage, _ = read_dosage(quote, (start, end))
    return Parts(quote[start:end], dosage.text if dosage else "")


def likely_type(quote: str, search: Search) -> str:
    """The first type under which the whole selection has an unmistakable code."""
    for resource_type in _LIKELY_TYPES:
        name, value = parts_of(resource_type, quote)
        found = search.codes(resource_type, concept_path(resource_type), name)
        # Potassium is a test and a drug, and the unit tells which.
        is_of_type = (resource_type == "MedicationStatement") == bool(_DOSE.search(value))
        if found and found[0].is_sure and (is_of_type if value else name == quote):
            return resource_type
    return "Condition"


def _known_drug(quote: str) -> tuple[int, int] | None:
    """The longest name, and the first of those."""
    words = list(_WORD.finditer(quote))
    spans = (
        (first.start(), last.end())
        for length in range(_LONGEST_NAME, 0, -1)
        for first, last in zip(words, words[length - 1 :], strict=False)
    )
    names = (span for span in spans if not re.search(r"(?<!\S)\d", quote[slice(*span)]))
    return next((span for span in names if generic_of(quote[slice(*span)])), None)
