"""Runs each kind's finder over each sentence, and gives every mention its context."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from notecoder.extraction.attributes.dates import read_when
from notecoder.extraction.attributes.measurements import (
    find_measurements,
    find_table,
    is_plainly_a_test,
)
from notecoder.extraction.attributes.places import located
from notecoder.extraction.attributes.specimens import with_specimens
from notecoder.extraction.context import Action, Certainty, Context
from notecoder.extraction.layout.document import Document
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.readers.reader import Reading
from notecoder.extraction.readers.rules.abbreviations import disambiguated
from notecoder.extraction.readers.rules.actions import settled
from notecoder.extraction.readers.rules.allergies import find_allergies
from notecoder.extraction.readers.rules.assertion import context_of
from notecoder.extraction.readers.rules.clinical_phrases import find_clinical_phrases
from notecoder.extraction.readers.rules.definitions import defined, with_short_form
from notecoder.extraction.readers.rules.drugs import find_drugs, find_unknown_drugs
from notecoder.extraction.readers.rules.labelled_results import find_labelled_result
from notecoder.extraction.readers.rules.neighbours import reconciled
from notecoder.extraction.readers.rules.referrals import REFERRAL, find_referrals
from notecoder.extraction.readers.rules.scopes import Scopes
from notecoder.extraction.readers.rules.signs import find_positive_signs
from notecoder.extraction.readers.rules.smoking import find_smoking
from notecoder.extraction.readers.rules.vaccines import find_vaccines


class RuleReader:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def read(self, documents: Sequence[Document]) -> list[Reading]:
        return [
            Reading(tuple(map(settled, find_mentions(each, self._lexicon)))) for each in documents
        ]


def find_mentions(document: Document, lexicon: Lexicon) -> list[Mention]:
    note = document.text
    sentences = defined(document.sentences, lambda sentence: _find_in(sentence, lexicon))
    tables = {header: find_table(header, row, lexicon) for header, row in pairwise(sentences)}
    closing: dict[Sentence | None, Context] = {}
    mentions: list[Mention] = []
    before: Sentence | None = None
    site: str | None = None
    specimen: str | None = None
    for sentence in sentences:
        found = list(map(with_short_form, tables.get(sentence) or _find_in(sentence, lexicon)))
        scopes = Scopes(sentence, _places(found), closing.get(sentence.intro))
        closing[sentence] = scopes.closing
        found = [
            replace(
                each,
                context=_context(each, scopes),
                when=read_when(note, each.span[1], sentence.end, document.date),
            )
            for each in sorted(found, key=lambda mention: mention.span)
        ]
        line_ends = note.count("\n", before.end, sentence.start) if before else 0
        found, site = located(found, sentence, None if line_ends else site)
        goes_on = before is not None and before.section is sentence.section and line_ends < 2
        found, specimen = with_specimens(found, sentence, specimen if goes_on else None)
        mentions += reconciled(found, sentence, before, closing.get(before))
        before = sentence
    return disambiguated(mentions)


def _find_in(sentence: Sentence, lexicon: Lexicon) -> list[Mention]:
    """Words go to the first finder that wants them, so the narrowest finders come first."""
    found = find_allergies(sentence, lexicon)
    taken = _places(found)
    found += [
        mention
        for mention in find_vaccines(sentence) + find_smoking(sentence) + find_referrals(sentence)
        if mention.first not in taken
    ]
    measured = find_measurements(sentence, _places(found), lexicon)
    if not found and (labelled := find_labelled_result(sentence, measured)):
        return [labelled]
    found += filter(is_plainly_a_test, measured)
    taken = _places(found + measured)
    found += [sign for sign in find_positive_signs(sentence) if not _places([sign]) & taken]
    found += find_drugs(sentence, _places(found), lexicon)
    found += find_clinical_phrases(sentence, _places(found), lexicon)
    found += find_unknown_drugs(sentence, _places(found + measured))
    # A test's bare name may be part of something else, as in "vitamin B12 deficiency".
    taken = _places(found)
    return found + [
        test for test in measured if not is_plainly_a_test(test) and not _places([test]) & taken
    ]


def _places(mentions: Iterable[Mention]) -> set[int]:
    """The places of the words that these mentions quote."""
    return {
        place
        for mention in mentions
        for place in range(*map(mention.sentence.place_after, mention.span))
    }


def _context(mention: Mention, scopes: Scopes) -> Context:
    context = context_of(scopes, *map(mention.sentence.place_after, mention.span))
    if mention.stated and context.certainty is not Certainty.HYPOTHETICAL:
        return replace(context, certainty=Certainty.AFFIRMED)
    if mention.kind is Kind.PROCEDURE and "negative" in mention.sentence.run(mention.last - 1, 3):
        return replace(context, certainty=Certainty.AFFIRMED, action=Action.DONE)  # its result
    if mention.head == REFERRAL and context.action in (None, Action.STARTED):
        return replace(context, action=Action.ORDER)
    if mention.kind is Kind.TEST and context.action is Action.STARTED:
        return replace(context, action=Action.ORDER)  # "an order for a CBC was provided"
    follows_on = mention.sentence.norm(mention.first - 1) == "on"
    if mention.kind is Kind.DRUG and context.action is None and follows_on:
        return replace(context, action=Action.CONTINUE)
    return context
