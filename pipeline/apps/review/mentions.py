"""A mention for a fact that a reviewer decided, so that it is written as a coded one is."""

from collections.abc import Mapping

from notecoder.apps.review.requests import EditError
from notecoder.apps.review.terms import IN_VALUE
from notecoder.batches.corrections.placing import Coded
from notecoder.extraction.attributes.dates import read_when
from notecoder.extraction.attributes.measurements import VITAL_SIGN_UNITS
from notecoder.extraction.attributes.places import with_site
from notecoder.extraction.context import Context
from notecoder.extraction.cues.assertion import context_of
from notecoder.extraction.cues.scopes import Scopes
from notecoder.extraction.deciding import FORMS
from notecoder.extraction.facts import Fact
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.layout.sentences import sentence_of
from notecoder.extraction.mention import Kind, Mention
from notecoder.terminologies.stores.systems import SNOMED, UNII
from notecoder.terminologies.stores.words import words_of


def plain_name(coding: Mapping[str, str]) -> str:
    """Without SNOMED CT's tag, or the capitals that the FDA writes a substance in."""
    display = coding["display"].lower() if coding["system"] == UNII else coding["display"]
    return (coding["system"] == SNOMED and display.rpartition(" (")[0]) or display


def mention_of(coded: Coded, fact: Fact, reading: str, path: str) -> Mention:
    """In its own sentence where the note's text is at hand, since its section dates it."""
    document = lay_out(coded.text or "")
    start, end = document.source.current(fact.start, fact.end)
    sentence = next((s for s in document.sentences if s.start <= start and end <= s.end), None)
    first, last = (sentence.place_after(start), sentence.place_after(end)) if sentence else (0, 0)
    if not sentence or first >= last:
        if (sentence := sentence_of(fact.text)) is None:
            raise EditError("Select words of the note.")
        first, last = 0, len(sentence.words)
    elif (name := len(words_of(fact.text))) and fact.quote.startswith(fact.text):
        last = min(last, first + name)
    kind = FORMS[fact.resource_type].kinds[0]
    if path == IN_VALUE:
        kind = Kind.SMOKING
    elif kind is Kind.TEST and reading in VITAL_SIGN_UNITS:
        kind = Kind.VITAL_SIGN
    end = sentence.words[last - 1].end if sentence.source is not document.source else end
    # Its own date or tense keeps it from being filed under this visit.
    time = context_of(Scopes(sentence, set(range(first, last))), first, last).time
    when = read_when(sentence.note, end, sentence.end, coded.date)
    return with_site(
        Mention(kind, sentence, first, last, (reading,), context=Context(time=time), when=when)
    )
