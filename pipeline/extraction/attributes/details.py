"""Adds what stands beside each mention: its dosage, result, date, site and specimen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from notecoder.extraction.attributes.ages import with_ages
from notecoder.extraction.attributes.dates import read_when
from notecoder.extraction.attributes.drugs import with_dosage
from notecoder.extraction.attributes.places import located, with_site
from notecoder.extraction.attributes.results import with_results
from notecoder.extraction.attributes.results.checks import checked
from notecoder.extraction.attributes.specimens import with_specimens
from notecoder.extraction.layout.document import Document
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention


def with_details(
    mentions: Sequence[Mention], document: Document, spell: Callable[[str], tuple[str, ...]]
) -> list[Mention]:
    """The mentions are in the note's order. `spell` spells out the names of further tests."""
    mentions = with_results(mentions, document, spell)
    note, detailed = document.text, list[Mention]()
    sentences = {each.start: each for each in document.sentences}
    own: dict[int, list[Mention]] = {}
    for sentence, group in groupby(mentions, key=lambda mention: mention.sentence):
        sentences.setdefault(sentence.start, sentence)
        own.setdefault(sentence.start, []).extend(group)
    before: Sentence | None = None
    site = specimen = None
    for start, sentence in sorted(sentences.items()):
        found = [
            _dated(each, document)
            for each in with_ages(_with_dosages(list(map(with_site, own.get(start, [])))))
        ]
        line_ends = note.count("\n", before.end, start) if before else 0
        found, site = located(found, sentence, None if line_ends else site)
        goes_on = before is not None and before.section is sentence.section and line_ends < 2
        found, specimen = with_specimens(found, sentence, specimen if goes_on else None)
        detailed += map(checked, found)
        before = sentence
    return detailed


def _dated(mention: Mention, document: Document) -> Mention:
    if mention.kind in (Kind.TEST, Kind.VITAL_SIGN) and mention.is_observed:
        return mention
    when = read_when(document.text, mention.span[1], mention.sentence.end, document.date)
    return replace(mention, when=when)


def _with_dosages(mentions: Sequence[Mention]) -> list[Mention]:
    dosed, reached = [], 0
    for mention in mentions:
        dosed.append(with_dosage(mention, reached) if mention.kind is Kind.DRUG else mention)
        reached = dosed[-1].span[1]
    return dosed
