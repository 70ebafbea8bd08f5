"""Finds the result of each test that a reader says has one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from notecoder.extraction.attributes.measurements import BLOOD_PRESSURE, measured, named
from notecoder.extraction.attributes.values import (
    OUTCOMES_BEFORE,
    Reading,
    read_list,
    read_outcome,
    read_value_before,
    read_values,
    words_of_result,
)
from notecoder.extraction.context import Action
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt

_CELL = re.compile(r"[^\s|]*\d[^\s|]*(?: (?![^\s|]*\d)[^\s|]+)?")
_NEXT_LINE = re.compile(r"[ \t|]*\n[ \t|]*(\d[^\n]*)")
_BETWEEN_NAMES = re.compile(r"[\s,/&|]*(?:and\s+)?", re.IGNORECASE)


def with_results(mentions: Sequence[Mention]) -> list[Mention]:
    """Of one sentence. A test with several results becomes several mentions."""
    found: list[Mention] = []
    at = 0
    while at < len(mentions):
        tests = _listed_tests(mentions, at)
        at += len(tests) or 1
        if not tests:
            other = mentions[at - 1]
            found.append(named(other, has_result=False) if other.kind is Kind.TEST else other)
            continue
        sentence = tests[-1].sentence
        end = mentions[at].span[0] if at < len(mentions) else sentence.end
        start = found[-1].span[1] if found else sentence.start
        found += _of_list(list(map(named, tests)), start, max(end, tests[-1].span[1]))
    return found


def _listed_tests(mentions: Sequence[Mention], at: int) -> list[Mention]:
    """Names with nothing between them, which share what follows: "AST/ALT 45/62"."""
    tests: list[Mention] = []
    for mention in mentions[at:]:
        note = mention.sentence.note
        is_next = not tests or _BETWEEN_NAMES.fullmatch(note, tests[-1].span[1], mention.span[0])
        if not (is_next and mention.kind is Kind.TEST and mention.context.action is Action.DONE):
            break
        tests.append(mention)
    return tests


def _of_list(tests: list[Mention], start: int, end: int) -> list[Mention]:
    last = tests[-1]
    note, after = last.sentence.note, last.span[1]
    if len(tests) == 1:
        return result_of(last, start, end)
    # The slash of a blood pressure parts no two results.
    has_pair = any(each.readings[0] == BLOOD_PRESSURE for each in tests)
    readings = _row_below(tests) or ([] if has_pair else read_list(note, after, end))
    if len(readings) == len(tests):
        pairs = zip(tests, readings, strict=True)
        return [measured(test, reading) or _unread(test, end) for test, reading in pairs]
    has_number = any(map(str.isdigit, note[after:end]))
    shared = _in_words(last, after, end) or (None if has_number else _word_before(tests[0], start))
    if shared and shared.outcome:
        return [_with_outcome(each, shared.outcome, shared.span) for each in tests]
    doubt = Doubt.SEVERAL_NUMBERS if len(readings) > 1 else None
    first = [m for each in tests[:-1] for m in result_of(each, start, each.span[1])]
    return first + [each.doubted(doubt) for each in result_of(last, last.span[0], end)]


def _row_below(tests: Sequence[Mention]) -> list[Reading]:
    """Values in one line, each under its name in the line above."""
    note = tests[0].sentence.note
    row = _NEXT_LINE.match(note, tests[-1].span[1])
    cells = list(_CELL.finditer(note, *row.span(1))) if row else []
    values = (
        read_values(note, *cell.span(), pair=test.readings[0] == BLOOD_PRESSURE)[:1]
        for test, cell in zip(tests, cells, strict=False)
    )
    return [reading for each in values for reading in each] if len(cells) == len(tests) else []


def result_of(test: Mention, start: int, end: int) -> list[Mention]:
    """By the words between two offsets. What cannot be read is kept as text, for review."""
    sentence, (first, after) = test.sentence, test.name_span
    readings = read_values(sentence.note, after, sentence.end, test.readings[0] == BLOOD_PRESSURE)
    valued = [each for each in takewhile(bool, (measured(test, r) for r in readings)) if each]
    before = read_value_before(sentence.note, start, first)
    mention = before and measured(test, Reading(before[:1], after))
    leads = sentence.norm(test.first - 1) in ("in", "of")
    if before and mention and (leads or not valued):
        return [replace(mention, quote_span=(before[1], after))]
    if valued:
        return valued
    has_number = bool(re.match(r"\W{0,3}\d", sentence.note[after:end]))
    before_it = None if has_number else _word_before(test, start)
    return [_in_words(test, after, end) or before_it or _unread(test, end)]


def _in_words(test: Mention, start: int, end: int) -> Mention | None:
    outcome = read_outcome(test.sentence.note, start, end)
    return _with_outcome(test, outcome[0], (start, outcome[1])) if outcome else None


def _word_before(test: Mention, earliest: int) -> Mention | None:
    """What stands before the offset `earliest` is another mention's."""
    sentence = test.sentence
    place = test.first - 1 - (sentence.norm(test.first - 1) == "for")
    if sentence.norm(place) not in OUTCOMES_BEFORE or not sentence.joined(place + 1):
        return None
    word = sentence.words[place]
    is_free = word.start >= earliest
    return _with_outcome(test, word.text, (word.start, word.end)) if is_free else None


def _unread(test: Mention, end: int) -> Mention:
    words = words_of_result(test.sentence.note, test.span[1], end)
    mention = _with_outcome(test, words[0], (test.span[1], words[1])) if words else test
    return mention.doubted(Doubt.VALUE_UNREAD)


def _with_outcome(test: Mention, outcome: str, span: tuple[int, int]) -> Mention:
    quote = min(span[0], test.span[0]), max(span[1], test.span[1])
    # FHIR's vital signs take no result in words.
    if test.kind is Kind.VITAL_SIGN:
        return replace(test, quote_span=quote).doubted(Doubt.VALUE_UNREAD)
    return replace(test, outcome=outcome, quote_span=quote)
