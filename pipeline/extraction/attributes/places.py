"""Where a sign is, if its own words don't say: "swelling" after "Examination of the knee:"."""

from collections.abc import Sequence
from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.word_classes import (
    DEGREES,
    LIMB_PARTS,
    LOCAL_SIGNS,
    PLACE_WORDS,
    SIDES,
    SITE_OF_SYSTEM,
    SITES,
)
from notecoder.terminologies.stores.words import norm_tokens

_LISTS = WordLists(__file__)
_BESIDE = frozenset(_LISTS.entries("beside"))
_NO_PLACE_ALONE = frozenset(_LISTS.entries("no place alone"))
_LONGEST_LABEL = 8


def with_site(mention: Mention) -> Mention:
    """The site that its own words give."""
    words = mention.sentence.words[mention.first : mention.last]
    placing = [word for word in words if word.norm in PLACE_WORDS]
    has_site = any(word.norm in SITES for word in placing)
    if not (has_site and mention.kind in (Kind.PROBLEM, Kind.PROCEDURE)):
        return mention
    return replace(mention, site=" ".join(word.text for word in placing))


def located(
    mentions: Sequence[Mention], sentence: Sentence, labelled: str | None
) -> tuple[list[Mention], str | None]:
    """A sign takes the site of the one before it in a list, or of its sentence, or its label.

    `labelled` is the site that the line's label gave so far. The next one is returned too.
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
    placed = list(mentions)
    for at, mention in enumerate(mentions):
        if mention.kind is not Kind.PROBLEM:
            continue
        words = norm_tokens(mention.readings[0]) - DEGREES - SIDES - {"acute"}
        if mention.site is None and words and words <= LOCAL_SIGNS:
            listed = before and sentence.norms[before.last : mention.first] in (["and"], ["or"])
            shared = _one(sentence.norms[before.first : before.last]) if before and listed else None
            # "Chest pain or swelling" is seldom a swollen chest.
            placed[at] = replace(mention, nearby_site=shared if shared in LIMB_PARTS else around)
        before = mention
    return placed, labelled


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
