"""Where a sign is, if its own words don't say: "swelling" after "Examination of the knee:"."""

from collections.abc import Sequence

from notecoder.finding.mention import Kind, Mention
from notecoder.finding.sections import Section
from notecoder.finding.sentences import Sentence
from notecoder.finding.word_classes import LOCAL_SIGNS, SITE_OF_SYSTEM, SITES

_NO_PLACE_ALONE = {"tissue", "bone", "bony", "wall", "body", "joint", "muscle", "ligament"}
_LONGEST_LABEL = 8


def place_of_label(sentence: Sentence) -> str | None:
    """The one part of the body that a label in the examination names."""
    ends = (
        at
        for at in range(1, min(len(sentence.words), _LONGEST_LABEL) + 1)
        if ":" in sentence.gap(at)
    )
    if sentence.section is not Section.EXAM or (end := max(ends, default=None)) is None:
        return None
    label = sentence.norms[:end]
    return _one(label) or next(
        (SITE_OF_SYSTEM[word] for word in label if word in SITE_OF_SYSTEM), ""
    )


def locate(mentions: Sequence[Mention], sentence: Sentence, labelled: str) -> None:
    """A sign takes the site of the one before it in a list, or of its sentence, or its label."""
    own = _one(sentence.norms) if sentence.section in (Section.EXAM, Section.RESULTS) else None
    before: Mention | None = None
    for mention in (each for each in mentions if each.kind is Kind.PROBLEM):
        if mention.site is None and mention.head and mention.head <= LOCAL_SIGNS:
            listed = before and sentence.norms[before.last : mention.first] in (["and"], ["or"])
            shared = _one(sentence.norms[before.first : before.last]) if before and listed else None
            mention.nearby_site = (
                shared or own or (None if SITES & set(sentence.norms) else labelled or None)
            )
        before = mention


def _one(words: Sequence[str]) -> str | None:
    sites = set(words) & SITES - _NO_PLACE_ALONE
    if sites and sites <= {"extremity", "limb"}:
        sites = {limb for half, limb in (("upper", "arm"), ("lower", "leg")) if half in words}
    return sites.pop() if len(sites) == 1 else None
