"""A fact that a model listed, as a mention. Doses and values are read from the note by code."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from notecoder.extraction.attributes.drugs import with_dosage
from notecoder.extraction.attributes.measurements import named
from notecoder.extraction.attributes.results import result_of
from notecoder.extraction.context import Action, Certainty, Context, Time
from notecoder.extraction.deciding import FORMS
from notecoder.extraction.drug_names import drug_readings
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt

_CONTEXTS = {
    "history": Context(time=Time.PAST),
    "resolved": Context(time=Time.RESOLVED),
    "unconfirmed": Context(Certainty.UNCERTAIN),
    **dict.fromkeys(("refuted", "not-taken"), Context(Certainty.NEGATED)),
    **dict.fromkeys(("active", "in-progress"), Context(action=Action.CONTINUE)),
    "completed": Context(action=Action.DONE),
    "stopped": Context(action=Action.STOP),
    "on-hold": Context(action=Action.HOLD),
    "order": Context(action=Action.ORDER),
    "proposal": Context(action=Action.RECOMMEND),
}


@dataclass(frozen=True, slots=True)
class Listed:
    """One fact as the model gave it. Spans are offsets in the note."""

    resource_type: str
    #: For a family history, the relative.
    status: str
    name: tuple[int, int]
    #: None if the name does not stand in the quote.
    quote: tuple[int, int] | None
    detail: tuple[int, int] | None
    term: str | None


def mention_of(item: Listed, sentences: Sequence[Sentence]) -> Mention:
    at = bisect_right(sentences, item.name[0], key=lambda sentence: sentence.end)
    sentence = sentences[min(at, len(sentences) - 1)]
    words = sentence.words
    first = min(bisect_right(words, item.name[0], key=lambda word: word.end), len(words) - 1)
    places = range(first, max(sentence.place_after(item.name[1]), first + 1))
    is_of_family = item.resource_type == "FamilyMemberHistory"
    context = Context(person=item.status) if is_of_family else _CONTEXTS.get(item.status, Context())
    mention = replace(_bare(item, sentence, places), context=context, term=item.term)
    return mention.doubted(None if item.quote else Doubt.NOT_IN_QUOTE)


def _bare(item: Listed, sentence: Sentence, places: range) -> Mention:
    kind = FORMS[item.resource_type].kinds[0]
    detail = item.detail if item.detail and item.detail[1] <= sentence.end else None
    name = " ".join(sentence.text(places.start, places.stop).split())
    mention = Mention(kind, sentence, places.start, places.stop, (name,))
    if kind is Kind.DRUG:
        return with_dosage(replace(mention, readings=drug_readings(name, None)))
    if kind is Kind.TEST:
        mention = named(mention)
        read = result_of(mention, mention.span[0], detail[1])[0] if detail else mention
        if read.values or read.kind is Kind.VITAL_SIGN:
            return read
    if detail is None:
        return mention
    outcome = " ".join(sentence.note[slice(*detail)].split())
    return replace(mention, outcome=outcome, quote_span=(mention.span[0], detail[1]))
