"""Where a sign is, if its own words don't say: "swelling" after "Examination of the knee:"."""

from collections.abc import Sequence

from notecoder.finding.mention import Kind, Mention
from notecoder.finding.sections import Section
from notecoder.finding.sentences import Sentence
from notecoder.finding.word_classes import (
    DEGREES,
    LIMB_PARTS,
    LOCAL_SIGNS,
    SIDES,
    SITE_OF_SYSTEM,
    SITES,
)
from notecoder.terminologies.words import meaning

_BESIDE = {"above", "below", "near", "beyond", "between"}
_NO_PLACE_ALONE = {"tissue", "bone", "bony", "wall", "body", "joint", "muscle", "ligament"}
_LONGEST_LABEL = 8


def locate(mentions: Sequence[Mention], sentence: Sentence, labelled: str | None) -> str | None:
    """A sign takes the site of the one before it in a list, or of its sentence, or its label.

    `labelled` is the site that the line's label gave so far. Returns the one for what follows.
    """
    end = max(sentence.label_ends(_LONGEST_LABEL), default=0)
    if end and sentence.section is Section.EXAM:
        labelled = _site_of_label(sentence.norms[:end])
    own = _one(sentence.norms) if sentence.section in (Section.EXAM, Section.RESULTS) else None
    if SITES & set(sentence.norms) and own != labelled and not end:
        labelled = None
    around = (
        None
        if _BESIDE & set(sentence.norms)
        else own or (labelled if not SITES & set(sentence.norms[end:]) else None)
    )
    before: Mention | None = None
    for mention in (each for each in mentions if each.kind is Kind.PROBLEM):
        words = meaning(mention.readings[0]) - DEGREES - SIDES - {"acute"}
        if mention.site is None and words and words <= LOCAL_SIGNS:
            listed = before and sentence.norms[before.last : mention.first] in (["and"], ["or"])
            shared = _one(sentence.norms[before.first : before.last]) if before and listed else None
            # "Chest pain or swelling" is seldom a swollen chest.
            mention.nearby_site = shared if shared in LIMB_PARTS else around
        before = mention
    return labelled


def _site_of_label(label: Sequence[str]) -> str | None:
    """The one part of the body that a label in the examination names."""
    return _one(label) or next(
        (SITE_OF_SYSTEM[word] for word in label if word in SITE_OF_SYSTEM), None
    )


def _one(words: Sequence[str]) -> str | None:
    sites = set(words) & SITES - _NO_PLACE_ALONE
    if sites and sites <= {"extremity", "limb"}:
        sites = {limb for half, limb in (("upper", "arm"), ("lower", "leg")) if half in words}
    return sites.pop() if len(sites) == 1 else None
