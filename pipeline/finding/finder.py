"""Runs each kind's finder over each sentence, and gives every mention its context."""

import datetime
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from notecoder.finding.abbreviations import settle_ambiguous
from notecoder.finding.allergies import find_allergies
from notecoder.finding.clinical_phrases import find_clinical_phrases
from notecoder.finding.context import Action, Certainty, Context
from notecoder.finding.dates import read_when
from notecoder.finding.definitions import define, take_in_short_form
from notecoder.finding.drugs import find_drugs, find_unknown_drugs
from notecoder.finding.labelled_results import find_labelled_result
from notecoder.finding.lexicon import Lexicon
from notecoder.finding.look_back import context_of
from notecoder.finding.measurements import find_measurements, find_table, is_plainly_a_test
from notecoder.finding.mention import Kind, Mention
from notecoder.finding.neighbours import reconcile
from notecoder.finding.places import locate
from notecoder.finding.referrals import REFERRAL, find_referrals
from notecoder.finding.scopes import Scopes
from notecoder.finding.sentences import Sentence, split_sentences
from notecoder.finding.signs import find_positive_signs
from notecoder.finding.smoking import find_smoking
from notecoder.finding.specimens import give_specimens
from notecoder.finding.vaccines import find_vaccines


def find_mentions(note: str, lexicon: Lexicon, date: datetime.date | None = None) -> list[Mention]:
    sentences = list(split_sentences(note))
    tables = {header: find_table(header, row, lexicon) for header, row in pairwise(sentences)}
    define(sentences, lambda sentence: _find_in(sentence, lexicon))
    closing: dict[Sentence | None, Context] = {}
    mentions: list[Mention] = []
    before: Sentence | None = None
    site: str | None = None
    specimen: str | None = None
    for sentence in sentences:
        found = tables.get(sentence) or _find_in(sentence, lexicon)
        for mention in found:
            take_in_short_form(mention)
        scopes = Scopes(sentence, _places(found), closing.get(sentence.intro))
        closing[sentence] = scopes.closing
        for mention in found:
            mention.context = _context(mention, scopes)
            mention.when = read_when(note, mention.span[1], sentence.end, date)
        found.sort(key=lambda mention: mention.span)
        line_ends = note.count("\n", before.end, sentence.start) if before else 0
        site = locate(found, sentence, None if line_ends else site)
        goes_on = before is not None and before.section is sentence.section and line_ends < 2
        specimen = give_specimens(found, sentence, specimen if goes_on else None)
        reconcile(found, sentence, before, closing.get(before))
        before = sentence
        mentions += found
    settle_ambiguous(mentions)
    return mentions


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
