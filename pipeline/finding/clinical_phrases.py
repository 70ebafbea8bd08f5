"""Finds problems and procedures: a known term or head word, grown to its whole phrase."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from notecoder.finding.abbreviations import expansion_at
from notecoder.finding.lexicon import Lexicon
from notecoder.finding.mention import Kind, Mention
from notecoder.finding.phrases import Phrases, word_set
from notecoder.finding.sentences import Section, Sentence
from notecoder.terminologies.shipped import everyday_words
from notecoder.terminologies.value_set import Match
from notecoder.terminologies.wordlists import WordLists
from notecoder.terminologies.words import meaning_of, words_of

_LISTS = WordLists(__file__)
SITES = word_set(_LISTS.entries("sites"))
SIDES = word_set(_LISTS.entries("sides"))
POSITIONS = word_set(_LISTS.entries("positions"))
DEGREES = word_set(_LISTS.entries("degrees"))
KINDS_OF = word_set(_LISTS.entries("kinds of"))
_PAIRED = word_set(_LISTS.entries("often paired"))
_HARMS = word_set(_LISTS.entries("harms, before a site"))
_PLACE_WORDS = SITES | SIDES | POSITIONS
PROBLEM_HEADS = word_set(_LISTS.entries("problem heads"))
VAGUE_HEADS = word_set(_LISTS.entries("heads that need a qualifier"))
_PROCEDURE_HEADS = word_set(_LISTS.entries("procedure heads"))
_HEALTHY = word_set(_LISTS.entries("not a problem"))
_IDIOMS = Phrases(dict.fromkeys(_LISTS.entries("not a mention"), True))
_PROBLEM_ENDING = re.compile(rf".{{3,}}(?:{'|'.join(_LISTS.entries('problem endings'))})")
_PROCEDURE_ENDING = re.compile(rf".{{2,}}(?:{'|'.join(_LISTS.entries('procedure endings'))})")
_PREPOSITIONS = {"of", "in", "to", "at", "over", "on", "along", "around"}
_DETERMINERS = {"the", "his", "her", "their", "my"}
_EXAM_MOVES = {"palpation", "percussion"}
_STAGES = {"type", "stage"}
_STAGE_NUMBER = re.compile(r"\d|i{1,3}|iv|v")
_MOST_MODIFIERS = 6
_LONGEST_REWORDED = 5
_JOINERS = {"a", "and", "or", "with", "for", "by"}
_COMPOUNDS = word_set(_LISTS.entries("ends a compound"))


@dataclass(frozen=True, slots=True)
class _Anchor:
    kind: Kind
    first: int
    last: int
    readings: tuple[str, ...]
    #: A bare word such as "disease", which names nothing until something qualifies it.
    vague: bool = False


def find_clinical_phrases(sentence: Sentence, taken: set[int], lexicon: Lexicon) -> list[Mention]:
    anchors = list(_anchors(sentence, taken, lexicon))
    blocked = taken | {place for anchor in anchors for place in range(anchor.first, anchor.last)}
    mentions: list[Mention] = []
    for anchor in anchors:
        first = _grow_left(sentence, anchor, blocked)
        last = _grow_right(sentence, anchor, blocked)
        if anchor.vague and not _is_qualified(sentence, anchor, first, last):
            continue
        blocked.update(range(first, last))
        mentions += _coordinated(sentence, anchor, first, last, blocked)
        mentions.append(_mention(sentence, anchor, range(first, last)))
    return mentions or _whole_diagnosis_line(sentence, taken)


def _anchors(sentence: Sentence, taken: set[int], lexicon: Lexicon) -> Iterator[_Anchor]:
    place = 0
    previous: _Anchor | None = None
    while place < len(sentence.words):
        run = sentence.run(place)
        free = next((n for n in range(len(run)) if place + n in taken), len(run))
        anchor = _anchor_at(sentence, place, run[:free], lexicon) if free else None
        idiom = _IDIOMS.starting(run)
        if idiom and (anchor is None or idiom[0] >= anchor.last - place):
            place += idiom[0]
            continue
        place = anchor.last if anchor else place + 1
        if anchor and previous and _is_compound(sentence, previous, anchor):
            readings = tuple(f"{previous.readings[0]} {reading}" for reading in anchor.readings)
            previous = _Anchor(anchor.kind, previous.first, anchor.last, readings)
        elif anchor:
            yield from [previous] if previous else []
            previous = anchor
    yield from [previous] if previous else []


def _is_compound(sentence: Sentence, left: _Anchor, right: _Anchor) -> bool:
    """ "Asthma exacerbation" and "hernia repair" are one thing each; "fever chills" are two."""
    if left.last != right.first or not sentence.joined(right.first):
        return False
    return right.vague or right.kind is Kind.PROCEDURE or sentence.norm(right.first) in _COMPOUNDS


def _anchor_at(sentence: Sentence, place: int, run: list[str], lexicon: Lexicon) -> _Anchor | None:
    found: list[tuple[int, Kind]] = []
    for length, matches in lexicon.procedures.starting(run):
        if any(map(_is_procedure_word, run[:length])) and matches:
            found.append((length, Kind.PROCEDURE))
    for length, matches in lexicon.problems.starting(run):
        if any(_is_problem(match, run[:length]) for match in matches):
            found.append((length, Kind.PROBLEM))
    # "Blood in her stools" and "drop foot" are known terms in other words or another order.
    for length in range(2, min(len(run), _LONGEST_REWORDED) + 1):
        words = run[:length]
        if meaning_of(words[:1]) and meaning_of(words[-1:]) and not _JOINERS & set(words[:-1]):
            matches = lexicon.problems.meaning(meaning_of(words))
            if any(match.concept.rank > 0 and _is_problem(match, words) for match in matches):
                found.append((length, Kind.PROBLEM))
    for length, _ in lexicon.diagnosis_names.starting(run):
        if not set(run[:length]) <= everyday_words() | _PLACE_WORDS and len(run[0]) > 4:
            found.append((length, Kind.PROBLEM))
    if _is_procedure_word(run[0]):
        found.append((1, Kind.PROCEDURE))
    elif run[0] in PROBLEM_HEADS | VAGUE_HEADS or _PROBLEM_ENDING.fullmatch(run[0]):
        found.append((1, Kind.PROBLEM))
    if run[0] in _HARMS:
        places = list(takewhile(_PLACE_WORDS.__contains__, run[1:]))
        found += [(n + 2, Kind.PROBLEM) for n, word in enumerate(places) if word in SITES]
    if run[:2] == ["x", "ray"]:
        found.append((2, Kind.PROCEDURE))
    length, kind = max(found, key=lambda option: option[0], default=(0, Kind.PROBLEM))
    expansion = expansion_at(sentence, place)
    if expansion and expansion[0] >= length:
        length, readings = expansion
        words = words_of(readings[0])
        is_procedure = any(map(_is_procedure_word, words)) or bool(
            lexicon.procedures.meaning(meaning_of(words))
        )
        return _Anchor(
            Kind.PROCEDURE if is_procedure else Kind.PROBLEM, place, place + length, readings
        )
    if not length:
        return None
    vague = length == 1 and run[0] in VAGUE_HEADS
    return _Anchor(kind, place, place + length, (sentence.text(place, place + length),), vague)


def _is_procedure_word(word: str) -> bool:
    return word in _PROCEDURE_HEADS or bool(_PROCEDURE_ENDING.fullmatch(word))


def _is_problem(match: Match, words: list[str]) -> bool:
    """SNOMED CT's findings include "Employed" and "Regular heart rate"."""
    if _HEALTHY & set(words) or len("".join(words)) < 4 or set(words) <= _PLACE_WORDS:
        return False
    if match.concept.kind == "disorder" or match.concept.rank > 0:
        return True
    return bool(set(words) & (PROBLEM_HEADS | VAGUE_HEADS) or set(words) - everyday_words() - SITES)


def _is_modifier(sentence: Sentence, place: int) -> bool:
    word = sentence.norm(place)
    if word in _PLACE_WORDS or word in DEGREES or word in KINDS_OF:
        return True
    # A word that everyday English lacks is likely to be an eponym or a Latin qualifier.
    rare = len(word) > 4 and word not in everyday_words() and word.isalpha()
    return rare and not word.endswith(("ly", "ed")) and word not in _HEALTHY


def _grow_left(sentence: Sentence, anchor: _Anchor, blocked: set[int]) -> int:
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


def _grow_right(sentence: Sentence, anchor: _Anchor, blocked: set[int]) -> int:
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
        elif not (word in _PLACE_WORDS or word in _DETERMINERS or word == "of" or place == start):
            break
        place += 1
    # In "cough, left knee pain" the site belongs to what follows it.
    return anchor.last if last in blocked and sentence.joined(last) and last > start else last


def _is_qualified(sentence: Sentence, anchor: _Anchor, first: int, last: int) -> bool:
    around = {*sentence.norms[first : anchor.first], *sentence.norms[anchor.last : last]}
    return bool(around - DEGREES - SIDES - POSITIONS - {"acute", "chronic"})


def _coordinated(
    sentence: Sentence, anchor: _Anchor, first: int, last: int, blocked: set[int]
) -> list[Mention]:
    """The "left wrist" of "left wrist and hand pain"."""
    shared = [
        n
        for n in range(anchor.first, anchor.last)
        if sentence.norm(n) not in _PLACE_WORDS | _PAIRED
    ]
    if sentence.norm(first - 1) not in ("and", "or") or not _is_modifier(sentence, first):
        return []
    start = first - 1
    while start - 1 not in blocked and _is_modifier(sentence, start - 1) and sentence.joined(start):
        start -= 1
    is_site = sentence.norm(first - 2) in SITES
    if not (is_site or sentence.norm(first - 2) in _PAIRED) or start == first - 1 or not shared:
        return []
    blocked.update(range(start, first))
    reading = " ".join(sentence.words[place].text for place in shared)
    mention = _mention(sentence, replace(anchor, readings=(reading,)), range(start, last))
    conjunct = sentence.text(start, first - 1)
    mention.readings, mention.site = (f"{conjunct} {reading}",), conjunct if is_site else None
    return [mention]


def _mention(sentence: Sentence, anchor: _Anchor, places: range) -> Mention:
    before = sentence.text(places.start, anchor.first) if places.start < anchor.first else ""
    after = sentence.text(anchor.last, places.stop) if anchor.last < places.stop else ""
    after = re.sub(r"(?i)^(?:\w+ (?:palpation|percussion)|scans?|images?|imaging)\b", "", after)
    readings = tuple(" ".join(f"{before} {reading} {after}".split()) for reading in anchor.readings)
    located = [place for place in places if sentence.norm(place) in _PLACE_WORDS]
    site = None
    if any(sentence.norm(place) in SITES for place in located):
        site = " ".join(sentence.words[place].text for place in located)
    head = meaning_of(words_of(anchor.readings[0])) if len(anchor.readings) == 1 else frozenset()
    head -= meaning_of(sentence.norm(place) for place in located)
    return Mention(anchor.kind, sentence, places.start, places.stop, readings, head, site=site)


def _whole_diagnosis_line(sentence: Sentence, taken: set[int]) -> list[Mention]:
    """A short line under "Assessment" with a rare word in it is a diagnosis that we don't know."""
    count = len(sentence.words)
    if sentence.section is not Section.ASSESSMENT or taken or count > 6:
        return []
    if not any(word.isalpha() and word not in everyday_words() for word in sentence.norms):
        return []
    if _HEALTHY & set(sentence.norms) or not all(map(sentence.joined, range(1, count))):
        return []
    anchor = _Anchor(Kind.PROBLEM, 0, count, (sentence.text(0, count),))
    return [_mention(sentence, anchor, range(count))]
