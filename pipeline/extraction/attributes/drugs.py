"""A drug's mention with its dosage."""

from dataclasses import replace

from notecoder.extraction.attributes.dosages.reading import read_dosage
from notecoder.extraction.drug_names import SUFFIXES, drug_readings, has_release_form
from notecoder.extraction.generics import AND
from notecoder.extraction.mention import Mention
from notecoder.extraction.reasons import Doubt

_UNITS = ("mg", "mcg", "g", "meq")


def with_dosage(mention: Mention, earliest: int = 0) -> Mention:
    """Nothing before the offset `earliest` is taken for its dosage."""
    mention, sentence = _without_strength(mention), mention.sentence
    earliest, is_mixed = max(earliest, sentence.start), AND in mention.readings[-1]
    dosage, quote = read_dosage(sentence.note, mention.name_span, earliest, is_mixed)
    if dosage and has_release_form(mention.name):
        dosage = replace(dosage, modified_release=True)
    goes_on = sentence.joined(mention.last) and sentence.norm(mention.last) in SUFFIXES
    return replace(mention, quote_span=quote, dosage=dosage).doubted(
        Doubt.DOSAGE_UNREAD if dosage and dosage.unread else None,
        Doubt.MAYBE_COMBINATION if goes_on or sentence.gap(mention.last) == "#" else None,
    )


def _without_strength(mention: Mention) -> Mention:
    """Numbers whose unit stands after the name are not part of it, though a reader took them in."""
    sentence, last = mention.sentence, mention.last
    while last > mention.first + 1 and sentence.words[last - 1].text[0].isdigit():
        last -= 1
    if last == mention.last or sentence.norm(mention.last) not in _UNITS:
        return mention
    shorter = replace(mention, last=last)
    return replace(shorter, readings=drug_readings(shorter.name, None))
