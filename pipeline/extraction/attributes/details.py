"""Adds what stands beside each mention: its dosage, result, date, site and specimen."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from notecoder.extraction.attributes.dates import read_when
from notecoder.extraction.attributes.drugs import with_dosage
from notecoder.extraction.attributes.places import located, with_site
from notecoder.extraction.attributes.results import with_results
from notecoder.extraction.attributes.specimens import with_specimens
from notecoder.extraction.layout.document import Document
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention


def with_details(mentions: Sequence[Mention], document: Document) -> list[Mention]:
    """The mentions are in the note's order."""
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
            replace(each, when=read_when(note, each.span[1], each.sentence.end, document.date))
            for each in with_results(_with_dosages(list(map(with_site, own.get(start, [])))))
        ]
        line_ends = note.count("\n", before.end, start) if before else 0
        found, site = located(found, sentence, None if line_ends else site)
        goes_on = before is not None and before.section is sentence.section and line_ends < 2
        found, specimen = with_specimens(found, sentence, specimen if goes_on else None)
        detailed += found
        before = sentence
    return detailed


def _with_dosages(mentions: Sequence[Mention]) -> list[Mention]:
    dosed, reached = [], 0
    for mention in mentions:
        dosed.append(with_dosage(mention, reached) if mention.kind is Kind.DRUG else mention)
        reached = dosed[-1].span[1]
    return dosed
