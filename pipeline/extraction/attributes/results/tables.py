"""Reads a table by its headings: a row for each test, or a column for each."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from notecoder.extraction.amount import Amount
from notecoder.extraction.attributes.results.annotations import FLAGS, read_limits
from notecoder.extraction.attributes.results.cells import read_cell, shared_in
from notecoder.extraction.attributes.results.checks import can_be
from notecoder.extraction.attributes.results.headings import Column, columns_of
from notecoder.extraction.attributes.results.listed import known_end
from notecoder.extraction.attributes.results.page import Page, Span
from notecoder.extraction.attributes.results.rows import Row, row_of
from notecoder.extraction.attributes.results.series import Series
from notecoder.extraction.attributes.values import Reading, Scale, read_unit, read_value
from notecoder.extraction.context import Certainty, Context
from notecoder.extraction.mention import Kind, Mention, When
from notecoder.extraction.reasons import Doubt

_RULE = re.compile(r"[\s|:+=_─┼-]*[-=_─]{3}[\s|:+=_─┼-]*+")
_TIMES = re.compile(r"(?i)(?:[\s|]|[0-2]?\d:[0-5]\d(?: [ap]m)?|[0-2]\d[0-5]\d(?![\d/.-]))++")
_NAME_END = re.compile(
    r" ?[(\[](?=[<>\d.]|[^()]*[/%]|\w{1,4}\)$)|,? (?=\S+/\S+$|%$|[\d.]+ ?- ?\d)|:$"
)


def read_tables(page: Page) -> Iterator[tuple[int, list[Mention]]]:
    """For each line that is a table's, its number and its results."""
    columns: list[Column] | None = None
    heading, misses, units = 0, 0, dict[Column, Span]()
    for number, line in enumerate(page.lines):
        text = page.text(line)
        if _RULE.fullmatch(text):
            continue
        # Epic prints the time under each date, and may go on with the next date after it.
        if columns and columns[-1].when and (times := _TIMES.match(page.note, *line)):
            timed = page.calendar.read(page.note, times.end(), line[1])
            if (timed[1] if timed else times.end()) == line[1] and text.strip():
                columns += [Column(line, "value", timed[0])] if timed else []
                continue
        is_turned = bool(columns) and any(each.role == "test" for each in columns or ())
        row = row_of(page, columns, line, page.lines[heading]) if columns and text.strip() else None
        found = (
            (_of_columns(page, row, units, number) if is_turned else _of_row(page, row))
            if row
            else None
        )
        if not any(map(_is_read, found or ())) and (new := columns_of(page, line)):
            columns, heading, misses, units = new, number, 0, {}
            if {"name", "value"} <= {each.role for each in new} and not any(e.when for e in new):
                yield number, []  # even if its rows are read as plain lines
        elif found is not None:
            yield heading, []
            yield number, found
            misses = 0
        elif (
            row
            and is_turned
            and not re.search(r"\d(?![\^*e]?\d?/)", re.sub(r"10[\^*e]\d+|m2|mm3", "", text))
        ):
            units = dict(row)
        else:
            # A panel's name, or a comment, may stand between two rows.
            misses += 1
            columns = columns if misses < 3 and (text.strip() or misses < 2) else None


def _is_read(test: Mention) -> bool:
    """Whether its value shows that the line is no new row of headings."""
    words = test.outcome or ""
    reading = read_value(words, 0, len(words), Scale.NUMBER)
    return bool(test.values or (reading and reading.words and words.casefold() not in FLAGS))


def _of_row(page: Page, row: Row) -> list[Mention] | None:
    """None if it is no row of results."""
    cells = {column.role: cell for column, cell in reversed(row) if page.text(cell)}
    names = [cell for column, cell in row if column.role == "name" and page.text(cell)]
    valued = [(column, cell) for column, cell in row if column.role == "value"]
    if not (names and valued and (named := _test_in(page, names[-1]))):
        return None
    test, shared = named
    if not (base := shared_in(page, cells, shared)):
        return None
    found = []
    for place, (column, cell) in enumerate(valued, 1):
        # Of "Result", "Previous" and one flag, the flag is the first's.
        flag = base.flag if place == 1 or not column.when else None
        own = replace(base, when=column.when or base.when, flag=flag)
        read = read_cell(page, test, cell, own, column.unit, shared.unit)
        found += [replace(each, place=place) if valued[1:] else each for each in read]
    if not _are_results(page, names[-1], found):
        return None
    if re.fullmatch(r"[<>]?[\d.,/]+ ?\S*", page.text(cells.get("", (0, 0)))):
        found = [each.doubted(Doubt.NUMBER_LEFT) for each in found]  # under an unknown heading
    if base.when and "date" in cells:
        found = [replace(each, place=each.place or _minute(base.when)) for each in found]
    return found or [replace(test, kind=Kind.TEST, context=Context(Certainty.HYPOTHETICAL))]


def _test_in(page: Page, cell: Span) -> tuple[Mention, Series] | None:
    """The test that a cell names, and the unit and range that follow the name there."""
    note, text = page.note, page.text(cell)
    if not re.search(r"[^\W\d]", text) or re.match(r"\d+/\d", text) or len(text.split()) > 12:
        return None
    cut = _NAME_END.search(note, known_end(note, *cell) or cell[0] + 1, cell[1])
    end = cell[1]
    if cut and (
        re.match(r"[<>\d.]|$", note[cut.end() : end]) or read_unit(note, cut.end(), end)[0]
    ):
        end = cut.start()
    shared, test = Series(note, page.calendar, Scale.NUMBER), page.test(cell[0], end)
    if cut and end < cell[1] and (limits := read_limits(note, cut.end(), cell[1], True)):
        shared.limits = limits[0]
    elif shared.read(end, cell[1]):
        return None
    return (test, shared) if test else None


def _are_results(page: Page, name: Span, found: list[Mention]) -> bool:
    """A table may list imaging or drugs under the same headings."""
    kinds = {each.kind for each in page.within(*name)}
    if Kind.TEST in kinds or known_end(page.note, *name):
        return True
    if not any(each.values for each in found):
        return Kind.PROCEDURE not in kinds and not all(each.doubts for each in found)
    return not kinds or all(can_be(each, Reading(0, 0, each.values)) for each in found)


def _minute(when: When) -> int | None:
    """Two results of one day differ in their time."""
    clock = re.search(r" (\d\d?):?(\d\d)\b(?::\d\d)?( ?[pP])?", when.text[6:])
    return int(clock[1]) * 60 + int(clock[2]) + 720 * bool(clock[3]) + 1 if clock else None


def _of_columns(
    page: Page, row: Row, units: dict[Column, Span], number: int
) -> list[Mention] | None:
    """A row of one time, under the names of the tests."""
    cells = {column.role: cell for column, cell in reversed(row) if page.text(cell)}
    if (
        "date" not in cells
        and row[0][0].role != "test"
        and (key := next((c for _, c in row if page.text(c)), None))
    ):
        cells["date" if page.calendar.read(page.note, *key) else "time"] = key
    base = shared_in(
        page,
        {role: cells[role] for role in ("date", "time") if role in cells},
        Series(page.note, page.calendar, Scale.NUMBER),
    )
    tests = [
        (column, cell)
        for column, cell in row
        if column.role in ("test", "") and page.text(column.cell)
    ]
    is_ranges = re.match(
        r"(?i)\W*(?:ref|normal|range|goal|target)", page.text((row[0][1][0], row[-1][1][1]))
    )
    if is_ranges:
        return []
    found = []
    for column, cell in tests:
        if base and (test := page.test(*column.cell)):
            unit, ucum, _ = read_unit(page.note, *units[column]) if column in units else (None,) * 3
            read = read_cell(page, test, cell, base, column.unit, Amount(Decimal(1), unit, ucum))
            # The quote is the row, since the heading may be far above it.
            quote = (row[0][1][0], cell[1]) if base.when else None
            found += [
                replace(each, place=number, quote_span=quote or each.quote_span)
                for each in read
                if column.role or each.values
            ]
    is_named = any(known_end(page.note, *cell) for _, cell in tests)
    return (
        found
        if not is_named
        and any(each.values or (not each.doubts and base and base.when) for each in found)
        else None
    )
