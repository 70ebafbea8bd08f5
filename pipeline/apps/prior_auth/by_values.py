"""Numbers, dates and names that the notes give for a question. Each is copied, never inferred."""

import operator
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from notecoder.apps.prior_auth.answers import Answer, of_amount, quoting
from notecoder.apps.prior_auth.assertions import Asking, agreed
from notecoder.apps.prior_auth.form import VALUE_KEYS, Item, Value
from notecoder.apps.prior_auth.passages import Hit, Passage, Passages
from notecoder.apps.prior_auth.wording import (
    DRUG_CLASSES,
    Phrase,
    alternatives_of,
    classes_of,
    phrase_of,
    qualifier_of,
    words_in,
)
from notecoder.extraction.amount import Amount
from notecoder.extraction.attributes.values import read_values
from notecoder.extraction.deciding import Decision, decide
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.note import NoteError
from notecoder.sources.dates import Order, day_of_cell, order_shared_by
from notecoder.terminologies.stores.units import to_ucum
from notecoder.terminologies.stores.words import norm_tokens

_DATE = re.compile(
    r"\b(?:\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}|[A-Z][a-z]{2,8}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})\b"
)
_DATED = re.compile(r"(?:[\s:,(-]|\b(?:was|done|performed|obtained|on|from|dated)\b){0,12}")
_BORN = re.compile(r"\b(?:dob|date of birth|birth ?date)\b", re.IGNORECASE)
_SCALE = re.compile(r"\b[01] ?(?:-|–|to) ?(\d+)\b")
_COMPARISONS = {
    r"greater than or equal to|at or above|at least|>=|≥": operator.ge,
    r"less than or equal to|at or below|at most|<=|≤": operator.le,
    r"greater than|more than|higher than|above|over|exceeding|>": operator.gt,
    r"less than|lower than|below|under|<": operator.lt,
}
_LABELLED = re.compile(r"^[ \t]*([^\W\d][^:\r\n]{1,50}):[ \t]*([^\r\n]*\S)", re.MULTILINE)
_OF_PRESSURE = ("systolic", "diastolic")
_DRUG = norm_tokens("drug medication")
_STATED = Asking(of_relatives=False, of_plans=True, of_now=False)


def number_for(item: Item, passages: Passages) -> Answer | None:
    bracketed = (to_ucum(each) for each in re.findall(r"\(([^()]{1,12})\)", item.text))
    unit = item.unit or next(filter(None, bracketed), None)
    if found := _amount_for(item.text, passages) or _of_requested_drug(item, passages):
        value = of_amount(item.model_copy(update={"unit": unit}), found[1])
        return found[0].answer(value) if value else None
    return None


def threshold_for(question: str, passages: Passages) -> tuple[Passage, bool] | None:
    for words, compare in _COMPARISONS.items():
        if asked := re.fullmatch(
            rf"(.+?) ?(?:{words}) ?(\d+(?:\.\d+)?) ?([^\s?]*)\W*", question, re.I
        ):
            found, unit = _amount_for(asked[1], passages), to_ucum(asked[3]) if asked[3] else None
            if not found or found[1].comparator or len({unit, found[1].ucum} - {None}) > 1:
                return None
            return found[0], compare(found[1].value, Decimal(asked[2]))
    return None


def _amount_for(question: str, passages: Passages) -> tuple[Passage, Amount] | None:
    if part := next(
        (
            n
            for n, name in enumerate(_OF_PRESSURE, 1)
            if {name, "pressure"} <= norm_tokens(question)
        ),
        0,
    ):
        pressures = (e for e in passages.mentions(Kind.VITAL_SIGN) if len(e[1].values) == 2)
        return agreed((p, m.values[part - 1]) for p, m in pressures if _status(m) == "final")
    scale, qualifier = _SCALE.search(question), qualifier_of(question)
    found = [
        (hit.passage, amount)
        for phrase in alternatives_of(_SCALE.sub("", question))
        for hit in passages.hits(phrase)
        if _STATED.assertion(hit) and (not qualifier or qualifier & hit.passage.places.keys())
        for amount in (_on_scale(hit, scale[1]) if scale else _measured(hit, phrase))
    ]
    return agreed(found)


def _on_scale(hit: Hit, top: str) -> Iterator[Amount]:
    sentence = hit.passage.sentence
    text = sentence.note[sentence.start : sentence.end]
    for found in re.finditer(rf"(?<![\d/.-])(\d+) ?(?:/|out of) ?{top}(?![\d/])", text):
        yield Amount(Decimal(found[1]))


def _measured(hit: Hit, phrase: Phrase) -> Iterator[Amount]:
    sentence, last = hit.passage.sentence, max(hit.places)
    if (mention := hit.passage.mention_at(last)) and len(mention.values) == 1:
        # "Hemoglobin" must not take the number of hemoglobin A1c.
        asked = words_in(phrase)
        is_its = norm_tokens(mention.readings[0]) <= asked or norm_tokens(mention.name) <= asked
        # After "1.1 in 2023", another number is likely a later result.
        later = sentence.norms[sentence.place_after(mention.span[1]) + 2 :] if mention.when else []
        if is_its and not any(word[0].isdigit() for word in later):
            yield mention.values[0]
    elif mention is None:
        for reading in read_values(sentence.note, sentence.words[last].end, sentence.end, False):
            yield from reading.amounts if reading.doubt is None else ()


def date_for(item: Item, passages: Passages) -> Answer | None:
    """The date right after the thing's name, or the one that heads its line, as in "Labs DATE:"."""
    found, asking = [], Asking.of(item.text, plans_count=False)
    for phrase in alternatives_of(item.text):
        for hit in filter(asking.assertion, passages.hits(phrase)):
            sentence = hit.passage.sentence
            note, end = sentence.note, sentence.words[max(hit.places)].end
            if "birth" in words_in(phrase) and not _BORN.search(note, sentence.start, end):
                continue
            dates = [
                each
                for each in _DATE.finditer(note, sentence.start, sentence.end)
                if (_DATED.fullmatch(note, end, max(end, each.start())) and each.start() >= end)
                or (each.end() < end and note.startswith(":", each.end()))
            ]
            if len(dates) == 1:
                try:
                    day = day_of_cell(dates[0][0], partial(_order_in, passages))
                except NoteError:
                    continue
                found.append((hit.passage, str(day)))
    chosen = agreed(found)
    return chosen[0].answer(Value.of(VALUE_KEYS[item.type], chosen[1])) if chosen else None


def _order_in(passages: Passages) -> Order | None:
    written = (date for source in passages.sources for date in _DATE.findall(source.text))
    return order_shared_by(written)


def text_for(item: Item, passages: Passages) -> list[Answer]:
    asked = frozenset().union(*(senses[0] for senses in phrase_of(item.text)))
    named: list[tuple[Passage, Mention]] = []
    if asked and asked - _DRUG == norm_tokens("allergy"):
        named = [e for e in passages.mentions(Kind.ALLERGY) if _status(e[1]) == "active"]
    elif not asked and "diagnosis" in norm_tokens(item.text):
        named = [each for each in assessed(passages)[:1] if passages.is_a_disease(each[1])]
    elif dose := _of_requested_drug(item, passages):
        return [dose[0].answer(Value.of("valueString", f"{dose[1].value} {dose[1].unit}"))]
    elif asked and asked <= _DRUG and ({"name", "requested"} & norm_tokens(item.text)):
        named = _requested(passages)
    elif asked - _DRUG and any(asked - _DRUG <= each for each in DRUG_CLASSES):
        drugs = (e for e in passages.mentions(Kind.DRUG) if _status(e[1]) == "active")
        named = [e for e in drugs if asked - _DRUG <= classes_of(" ".join(e[1].readings))]
    distinct = list(
        {mention.readings[-1].casefold(): (p, mention) for p, mention in named}.values()
    )
    if distinct and (item.repeats or len(distinct) == 1):
        return [passage.answer(Value.of("valueString", each.name)) for passage, each in distinct]
    return _labelled(item, passages)


def _status(mention: Mention) -> str | None:
    decision = decide(mention)
    is_own = isinstance(decision, Decision) and not mention.context.person
    return decision.status if isinstance(decision, Decision) and is_own else None


def assessed(passages: Passages) -> list[tuple[Passage, Mention]]:
    return [
        (passage, mention)
        for passage, mention in passages.mentions(Kind.PROBLEM)
        if not passage.age and passage.sentence.section in (Section.ASSESSMENT, Section.PLAN)
        if _status(mention) == "active"
    ]


def _requested(passages: Passages) -> list[tuple[Passage, Mention]]:
    """The drug that the latest note orders, if it orders just one."""
    ordered = [
        (passage, mention)
        for passage, mention in passages.mentions(Kind.DRUG)
        if not passage.age and getattr(decide(mention), "intent", None) == "order"
    ]
    return ordered if len({mention.readings[-1] for _, mention in ordered}) == 1 else []


def _of_requested_drug(item: Item, passages: Passages) -> tuple[Passage, Amount] | None:
    if norm_tokens(item.text) - _DRUG - {"requested"} != {"dose"}:
        return None
    return agreed((p, m.dosage.dose) for p, m in _requested(passages) if m.dosage and m.dosage.dose)


def _labelled(item: Item, passages: Passages) -> list[Answer]:
    """From a line such as "Ordering provider: ...", whose label is the whole question."""
    asked = norm_tokens(item.text)
    found = [
        quoting(Value.of("valueString", line[2]), source, line.start(1), line.end())
        for source in passages.sources
        for line in _LABELLED.finditer(source.text)
        if asked and norm_tokens(line[1]) == asked
    ]
    return found[:1] if len({each.value for each in found}) == 1 else []
