"""Results whose names we don't know whole, as in "Thyroxine (T4), free: 1.2 ng/dL"."""

import re
from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.values import read_outcome, read_values
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.word_classes import PROCEDURE_HEADS

_LISTS = WordLists(__file__)
_LONGEST_LABEL, _MOST_WORDS_AFTER = 9, 4
_NOT_A_TEST = PROCEDURE_HEADS | frozenset(_LISTS.entries("not a test"))
_CONCENTRATION = re.compile(r"/.*(?:L|mm3)\b|/\[[HL]PF\]")


def find_labelled_result(sentence: Sentence, known: list[Mention]) -> Mention | None:
    """A line of one label and one result. `known` are the results that other finders saw in it."""
    end = min(sentence.label_ends(_LONGEST_LABEL), default=len(sentence.words))
    if (
        end == len(sentence.words)
        or len(known) > 1 + any(m.last < end and not m.values for m in known)
        or any(m.kind is Kind.VITAL_SIGN or m.first >= end for m in known)
    ):
        return None
    if any(m.first == 0 and m.last == end and (m.values or m.outcome) for m in known):
        return None
    start = sentence.note.index(":", sentence.words[end - 1].end)
    readings = read_values(sentence.note, start, sentence.end, pair=False)
    outcome = read_outcome(sentence.note, start, sentence.end)
    label = sentence.note[sentence.words[0].start : start]
    mention = Mention(Kind.TEST, sentence, 0, end, (label,), stated=True)
    listed = sentence.section is Section.RESULTS
    if len(readings) == 1 and (listed or _CONCENTRATION.search(readings[0].amounts[0].ucum or "")):
        mention, stop = replace(mention, values=readings[0].amounts), readings[0].end
    elif outcome and listed and not readings and not _NOT_A_TEST & set(sentence.norms[:end]):
        mention, stop = replace(mention, outcome=outcome[0]), outcome[1]
    else:
        return None
    mention = replace(mention, quote_span=(sentence.words[0].start, stop))
    # Where much follows, the label heads a report and not a result.
    return (
        mention if len(sentence.words) - sentence.place_after(stop) <= _MOST_WORDS_AFTER else None
    )
