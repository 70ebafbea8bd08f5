"""The last check: where something that looks like a result gave none, its neighbour is marked."""

import re
from collections.abc import Iterator, Sequence

from notecoder.extraction.attributes.results.annotations import (
    read_limits,
    skip_aside,
    skip_other_amount,
)
from notecoder.extraction.attributes.results.labels import is_of_a_lab
from notecoder.extraction.attributes.results.listed import CONDITIONS, REACH
from notecoder.extraction.attributes.results.page import Page, Span
from notecoder.extraction.attributes.values import read_number
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt

_START = re.compile(r"(?<![\w./:-])[\w<>]|[(\[]")
_IN_WORDS = re.compile(
    r"(?i)(?:(?<=[:.|] )|(?<=  )|(?<=\t))(?:neg(?:ative)?|pos(?:itive)?|reactive"
    r"|(?P<of_a_lab>non-?reactive|(?:not )?detected|none seen|no growth))(?= ?(?:[,.;(|]|$))"
)
_NO_RESULT = re.compile(
    rf"(?i)\b(?:{'|'.join(CONDITIONS)}|by|ref\w*|normal|range)\b(?:[^.;()]|\.\d)*$"
)
#: Words in a line that is a row of its own.
_MOST_IN_A_ROW = 8


def doubted_for_unclaimed(
    page: Page, lines: Sequence[list[Mention]], drawn: set[int]
) -> list[list[Mention]]:
    """`lines` has the tests of each line. A table or a diagram accounts for its own numbers."""
    results = [[each for each in tests if each.is_observed] for tests in lines]
    doubts: dict[tuple[Span, Span], Doubt] = {}
    for at, line in enumerate(page.lines):
        is_a_row = len(page.text(line).split()) <= _MOST_IN_A_ROW
        around = [each for near in results[max(0, at - 1) : at + 2] for each in near]
        if at in drawn or not (results[at] or (is_a_row and around)):
            continue
        spans = sorted(each.span for each in around)
        if (place := next(_unclaimed(page, line, spans), None)) is not None:
            nearest = min(results[at] or around, key=lambda each: abs(each.span[1] - place))
            doubts[nearest.name_span, nearest.span] = Doubt.RESULT_LEFT
    return [[e.doubted(doubts.get((e.name_span, e.span))) for e in tests] for tests in lines]


def _unclaimed(page: Page, line: Span, spans: list[Span]) -> Iterator[int]:
    note, end, reached, pending = page.note, line[1], line[0], spans[::-1]
    for found in _START.finditer(note, *line):
        at = found.start()
        while pending and pending[-1][0] <= at:
            reached = max(reached, pending.pop()[1])
        if at < reached:
            continue
        other = page.calendar.read(note, at, end) or read_limits(note, at, end, False)
        if stop := other[1] if other else skip_aside(note, at, end):
            reached = stop
        elif _is_a_value(page, at, line):
            yield at


def _is_a_value(page: Page, at: int, line: Span) -> bool:
    note, start = page.note, max(line[0], at - REACH)
    if number := read_number(note, at, line[1]):
        amount = number.amounts[0]
        is_like_one = is_of_a_lab(number) or (
            (amount.ucum == "%" or (amount.value % 1 and not amount.unit))
            and not skip_other_amount(note, at, line[1])
        )
    else:
        word = _IN_WORDS.match(note, at, line[1])
        if word and word["of_a_lab"]:
            return True
        is_like_one = bool(word)
    if not is_like_one or _NO_RESULT.search(note, start, at):
        return False
    # The number may be a drug's strength, and the word a denial or the finding of a scan.
    clause = start + max(note[start:at].rfind(each) for each in (", ", "; ", ". ")) + 1
    return all(each.kind is Kind.TEST for each in page.within(min(clause, at - 12), at + 1))
