"""Finds named signs that an examination drew out, as in "positive straight leg raise"."""

import re

from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention

_NAME = r"(?!(?:for|and|but|with|the|an?)\b)[a-z][a-z'’]{1,20}"
_KIND = r"(?:sign|test|maneuver|manoeuvre|raise)s?\b"
_POSITIVE = re.compile(
    rf"\bpositive (?P<after>(?:{_NAME}[ -]){{1,3}}{_KIND})"
    rf"|\b(?P<before>(?:{_NAME}[ -]){{1,3}}{_KIND})(?::| is| was)? positive\b",
    re.IGNORECASE,
)


def find_positive_signs(sentence: Sentence) -> list[Mention]:
    if sentence.section is not Section.EXAM:
        return []
    mentions = []
    for found in _POSITIVE.finditer(sentence.note, sentence.start, sentence.end):
        first, last = map(sentence.place_after, found.span())
        reading = f"positive {found['after'] or found['before']}"
        mentions.append(Mention(Kind.PROBLEM, sentence, first, last, (reading,)))
    return mentions
