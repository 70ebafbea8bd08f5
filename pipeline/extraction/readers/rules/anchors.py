"""Finds the core of each problem and procedure: a known term, an abbreviation or a head word."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from notecoder.common.wordlists import WordLists
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.mention import Kind
from notecoder.extraction.readers.rules.abbreviations import expansion_at
from notecoder.extraction.word_classes import (
    COMPOUNDS,
    HARMS,
    HEALTHY,
    IDIOMS,
    PLACE_WORDS,
    PROBLEM_ENDING,
    PROBLEM_HEADS,
    PROCEDURE_ENDING,
    PROCEDURE_HEADS,
    SITES,
    VAGUE_HEADS,
)
from notecoder.terminologies.stores.shipped import everyday_words
from notecoder.terminologies.stores.words import norm_tokens_of, words_of
from notecoder.terminologies.value_sets.value_set import Match

_LISTS = WordLists(__file__)
_LONGEST_REWORDED = 5
#: "Three views of the knee" is an x-ray.
_VIEW_COUNTS = frozenset(_LISTS.entries("view counts"))
_JOINERS = frozenset(_LISTS.entries("joiners"))


@dataclass(frozen=True, slots=True)
class Anchor:
    kind: Kind
    first: int
    last: int
    readings: tuple[str, ...]
    #: A bare word such as "disease", which names nothing until something qualifies it.
    vague: bool = False


def find_anchors(sentence: Sentence, taken: set[int], lexicon: Lexicon) -> Iterator[Anchor]:
    place = 0
    previous: Anchor | None = None
    while place < len(sentence.words):
        run = sentence.run(place)
        free = next((n for n in range(len(run)) if place + n in taken), len(run))
        # In "scalp pain Musculoskeletal:" a heading has run on from the line before.
        free -= free == len(run) > 1 and _is_heading(sentence, place + free - 1)
        anchor = _anchor_at(sentence, place, run[:free], lexicon) if free else None
        idiom = IDIOMS.starting(run)
        if idiom and (anchor is None or idiom[0] >= anchor.last - place):
            place += idiom[0]
            continue
        place = anchor.last if anchor else place + 1
        if anchor and previous and _is_compound(sentence, previous, anchor):
            readings = tuple(f"{previous.readings[0]} {reading}" for reading in anchor.readings)
            previous = Anchor(anchor.kind, previous.first, anchor.last, readings)
        elif anchor:
            yield from [previous] if previous else []
            previous = anchor
    yield from [previous] if previous else []


def _is_heading(sentence: Sentence, place: int) -> bool:
    capitalized = sentence.words[place].text.istitle() and sentence.words[place - 1].text.islower()
    return capitalized and sentence.gap(place + 1) == ":"


def _is_compound(sentence: Sentence, left: Anchor, right: Anchor) -> bool:
    """ "Asthma exacerbation" and "hernia repair" are one thing each; "fever chills" are two."""
    if left.last != right.first or not sentence.joined(right.first):
        return False
    return right.vague or right.kind is Kind.PROCEDURE or sentence.norm(right.first) in COMPOUNDS


def _anchor_at(sentence: Sentence, place: int, run: list[str], lexicon: Lexicon) -> Anchor | None:
    procedure = max(_procedure_lengths(run, lexicon), default=0)
    length = max(procedure, *_problem_lengths(run, lexicon), 0)
    if run[0] in _VIEW_COUNTS and run[1:3] == ["view", "of"] and SITES & set(run[3:6]):
        return Anchor(Kind.PROCEDURE, place, place + 2, ("x-ray",))
    expansion = expansion_at(sentence, place)
    if expansion and expansion[0] >= length:
        length, readings = expansion
        words = words_of(readings[0])
        is_procedure = any(map(_is_procedure_word, words)) or lexicon.procedures.with_tokens(
            norm_tokens_of(words)
        )
        return Anchor(
            Kind.PROCEDURE if is_procedure else Kind.PROBLEM, place, place + length, readings
        )
    if not length:
        return None
    if (
        length == 1
        and sentence.norm(place - 1) == "to"
        and sentence.norm(place + 1) in ("his", "her", "the")
    ):
        return None  # a verb, as in "to strain his urine"
    kind = Kind.PROCEDURE if length == procedure else Kind.PROBLEM
    vague = length == 1 and run[0] in VAGUE_HEADS
    return Anchor(kind, place, place + length, (sentence.text(place, place + length),), vague)


def _procedure_lengths(run: list[str], lexicon: Lexicon) -> Iterator[int]:
    for length, _ in lexicon.procedures.starting(run):
        if any(map(_is_procedure_word, run[:length])):
            yield length
    if _is_procedure_word(run[0]):
        yield 1
    if run[:2] == ["x", "ray"]:
        yield 2


def _problem_lengths(run: list[str], lexicon: Lexicon) -> Iterator[int]:
    known = [
        n
        for n, matches in lexicon.problems.starting(run)
        if any(_is_problem(m, run[:n]) for m in matches)
    ]
    # "Nausea and vomiting" has a code, but each half can be denied or resolve alone.
    yield from (n for n in known if not any(run[half] == "and" for half in known if half < n))
    yield from _reworded_lengths(run, lexicon)
    for length, _ in lexicon.diagnosis_names.starting(run):
        if len(run[0]) > 4 and set(run[:length]) - everyday_words() - PLACE_WORDS:
            yield length
    if run[0] in PROBLEM_HEADS or run[0] in VAGUE_HEADS or PROBLEM_ENDING.fullmatch(run[0]):
        yield 1
    if run[0] in ("difficulty", "trouble") and run[1:] and run[1].endswith("ing"):
        yield 2
    if run[0] in HARMS:
        places = takewhile((PLACE_WORDS | {"his", "her"}).__contains__, run[1:])
        yield from (length for length, word in enumerate(places, 2) if word in SITES)


def _reworded_lengths(run: list[str], lexicon: Lexicon) -> Iterator[int]:
    """Known terms in other words or another order, such as "blood in her stools"."""
    for length in range(2, min(len(run), _LONGEST_REWORDED) + 1):
        words = run[:length]
        if norm_tokens_of(words[:1]) and norm_tokens_of(words[-1:]) and not _JOINERS & set(words):
            matches = lexicon.problems.with_tokens(norm_tokens_of(words))
            if any(match.concept.rank > 0 and _is_problem(match, words) for match in matches):
                yield length


def _is_procedure_word(word: str) -> bool:
    return word in PROCEDURE_HEADS or bool(PROCEDURE_ENDING.fullmatch(word))


def _is_problem(match: Match, words: list[str]) -> bool:
    """SNOMED CT's findings include "Employed" and "Regular heart rate"."""
    if HEALTHY & set(words) or len("".join(words)) < 4 or set(words) <= PLACE_WORDS:
        return False
    if match.concept.kind == "disorder" or match.concept.rank > 0:
        return True
    return bool(set(words) & (PROBLEM_HEADS | VAGUE_HEADS) or set(words) - everyday_words() - SITES)
