"""Finds problems and procedures, by growing each anchor to its whole phrase."""

import re
from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.readers.rules.anchors import Anchor, find_anchors
from notecoder.extraction.readers.rules.cues import OWNERS
from notecoder.extraction.reasons import Doubt
from notecoder.extraction.word_classes import (
    DEGREES,
    HEALTHY,
    KINDS_OF,
    LOCAL_SIGNS,
    PAIRED,
    PLACE_WORDS,
    POSITIONS,
    SIDES,
    SITES,
)
from notecoder.terminologies.stores.shipped import everyday_words
from notecoder.terminologies.stores.words import norm_tokens, norm_tokens_of

_LISTS = WordLists(__file__)
_PREPOSITIONS = frozenset(_LISTS.entries("prepositions"))
_DETERMINERS = OWNERS | {"the"}
_NOT_SHARED = PLACE_WORDS | PAIRED
_EXAM_MOVES = {"palpation", "percussion"}
_STAGES = {"type", "stage"}
_STAGE_NUMBER = re.compile(r"\d|i{1,3}|iv|v")
_MOST_MODIFIERS = 6


def find_clinical_phrases(sentence: Sentence, taken: set[int], lexicon: Lexicon) -> list[Mention]:
    anchors = list(find_anchors(sentence, taken, lexicon))
    blocked = taken | {place for anchor in anchors for place in range(anchor.first, anchor.last)}
    mentions: list[Mention] = []
    for anchor in anchors:
        first = _grow_left(sentence, anchor, blocked)
        last = _grow_right(sentence, anchor, blocked)
        if anchor.vague and not _is_qualified(sentence, anchor, first, last):
            mentions += _sharing_a_site(sentence, anchor, mentions[-1]) if mentions else []
            continue
        blocked.update(range(first, last))
        mentions += _coordinated(sentence, anchor, first, last, blocked)
        mentions.append(_mention(sentence, anchor, range(first, last)))
    return mentions or _whole_diagnosis_line(sentence, taken)


def _is_modifier(sentence: Sentence, place: int) -> bool:
    word = sentence.norm(place)
    if word in PLACE_WORDS or word in DEGREES or word in KINDS_OF:
        return True
    # A word that everyday English lacks is likely to be an eponym or a Latin qualifier.
    rare = len(word) > 4 and word not in everyday_words() and word.isalpha()
    return rare and not word.endswith(("ly", "ed")) and word not in HEALTHY


def _grow_left(sentence: Sentence, anchor: Anchor, blocked: set[int]) -> int:
    first = anchor.first
    while anchor.first - first < _MOST_MODIFIERS and sentence.joined(first):
        if first - 1 in blocked:
            break
        if sentence.norm(first - 2) in _STAGES and _STAGE_NUMBER.fullmatch(
            sentence.norm(first - 1)
        ):
            first -= 2
        elif _is_modifier(sentence, first - 1):
            first -= 1
        else:
            break
    return first


def _grow_right(sentence: Sentence, anchor: Anchor, blocked: set[int]) -> int:
    last = anchor.last
    if sentence.norm(last) in _STAGES and _STAGE_NUMBER.fullmatch(sentence.norm(last + 1)):
        last += 2
    if anchor.kind is Kind.PROCEDURE and sentence.norm(last) in ("scan", "image", "imaging"):
        last += sentence.joined(last) and last not in blocked
    place = last
    if sentence.norm(place) in _PREPOSITIONS and sentence.norm(place + 1) in _EXAM_MOVES:
        place += 2
    # "Pain in the left knee", "fracture, left foot" and "x-ray lumbar spine" all give a site.
    after_comma = sentence.gap(place) == "," and sentence.norm(place) in SIDES
    if not (sentence.joined(place) or after_comma):
        return last
    bare = sentence.norm(place) not in _PREPOSITIONS
    if bare and not (anchor.kind is Kind.PROCEDURE or sentence.norm(place) in SIDES):
        return last
    start = place
    while place not in blocked and (place == start or sentence.joined(place)):
        word = sentence.norm(place)
        if word in SITES:
            last = place + 1
        elif not (word in PLACE_WORDS or word in _DETERMINERS or word == "of" or place == start):
            break
        place += 1
    # In "cough, left knee pain" the site belongs to what follows it.
    return anchor.last if last in blocked and sentence.joined(last) and last > start else last


def _is_qualified(sentence: Sentence, anchor: Anchor, first: int, last: int) -> bool:
    around = {*sentence.norms[first : anchor.first], *sentence.norms[anchor.last : last]}
    return bool(around - DEGREES - SIDES - POSITIONS - {"acute", "chronic"})


def _sharing_a_site(sentence: Sentence, anchor: Anchor, before: Mention) -> list[Mention]:
    """The "tightness" of "chest pain or tightness"."""
    listed = sentence.norms[before.last : anchor.first] in (["and"], ["or"])
    leads = before.site and before.readings[0].casefold().startswith(before.site.casefold())
    if not (
        listed
        and leads
        and before.kind is anchor.kind
        and sentence.norm(anchor.first) in LOCAL_SIGNS
    ):
        return []
    mention = _mention(sentence, anchor, range(anchor.first, anchor.last))
    return [replace(mention, readings=(f"{before.site} {anchor.readings[0]}",), site=before.site)]


def _coordinated(
    sentence: Sentence, anchor: Anchor, first: int, last: int, blocked: set[int]
) -> list[Mention]:
    """The "left wrist" of "left wrist and hand pain"."""
    shared = [n for n in range(anchor.first, anchor.last) if sentence.norm(n) not in _NOT_SHARED]
    if sentence.norm(first - 1) not in ("and", "or") or not _is_modifier(sentence, first):
        return []
    start = first - 1
    while start - 1 not in blocked and _is_modifier(sentence, start - 1) and sentence.joined(start):
        start -= 1
    is_site = sentence.norm(first - 2) in SITES
    if not (is_site or sentence.norm(first - 2) in PAIRED) or start == first - 1 or not shared:
        return []
    blocked.update(range(start, first))
    reading = " ".join(sentence.words[place].text for place in shared)
    mention = _mention(sentence, replace(anchor, readings=(reading,)), range(start, last))
    conjunct = sentence.text(start, first - 1)
    site = conjunct if is_site else None
    return [replace(mention, readings=(f"{conjunct} {reading}",), site=site)]


def _mention(sentence: Sentence, anchor: Anchor, places: range) -> Mention:
    before = sentence.text(places.start, anchor.first) if places.start < anchor.first else ""
    after = sentence.text(anchor.last, places.stop) if anchor.last < places.stop else ""
    after = re.sub(r"(?i)^(?:\w+ (?:palpation|percussion)|scans?|images?|imaging)\b", "", after)
    readings = tuple(" ".join(f"{before} {reading} {after}".split()) for reading in anchor.readings)
    located = [place for place in places if sentence.norm(place) in PLACE_WORDS]
    site = None
    if any(sentence.norm(place) in SITES for place in located):
        site = " ".join(sentence.words[place].text for place in located)
    head = norm_tokens(anchor.readings[0]) if len(anchor.readings) == 1 else frozenset()
    head -= norm_tokens_of(sentence.norm(place) for place in located)
    return Mention(
        anchor.kind,
        sentence,
        places.start,
        places.stop,
        readings,
        head,
        site=site,
        doubts=(Doubt.AMBIGUOUS,) if len(readings) > 1 else (),
    )


def _whole_diagnosis_line(sentence: Sentence, taken: set[int]) -> list[Mention]:
    """A short line under "Assessment" with a rare word in it is a diagnosis that we don't know."""
    count = len(sentence.words)
    if sentence.section is not Section.ASSESSMENT or taken or count > 6:
        return []
    if not any(word.isalpha() and word not in everyday_words() for word in sentence.norms):
        return []
    if HEALTHY & set(sentence.norms) or not all(map(sentence.joined, range(1, count))):
        return []
    anchor = Anchor(Kind.PROBLEM, 0, count, (sentence.text(0, count),))
    return [_mention(sentence, anchor, range(count))]
