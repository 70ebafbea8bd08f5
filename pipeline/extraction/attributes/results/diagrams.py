"""Reads the diagrams of the chemistry panel and the blood count, where a value's place names it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from notecoder.extraction.attributes.results.annotations import read_flag
from notecoder.extraction.attributes.results.checks import measured
from notecoder.extraction.attributes.results.page import Page
from notecoder.extraction.attributes.values import Reading, read_number
from notecoder.extraction.mention import Mention
from notecoder.extraction.reasons import Doubt

_NUMBER = r"(?<![\d.])(?:\d{1,4}(?:\.\d{1,2})?|\.\d{1,2})(?![\d.]\d)"
_LINE = re.compile(
    rf"(?P<label>[^:\n]{{1,40}}:|\s*(?:BMP|CBC|Chem ?7)\b)?(?P<drawn>(?:[-\s|/\\<>+_=─│┼—()*]"
    rf"|{_NUMBER}(?: ?\(?[HL]\b)?)++)"
    r"(?:(?:drawn|collected|on|from) (?P<day>[\d/-]{3,10})\)?\s*)?"
)
_DATE = re.compile(r"[\s(]*1?\d/[1-3]?\d(?:/\d+)?[\s)]*")
_STROKES = re.compile(r"[-_─—=]{3}|\\|\d ?>[^<]*<|\|[^|]*\|[^<]*<")
_CHEMISTRY, _COUNT = ("Na", "Cl", "BUN", "K", "CO2", "Cr", "Glu"), ("WBC", "Hgb", "Hct", "Plt")
#: Outside these, the diagram is more likely drawn in another order.
_USUAL = {
    "Na": (105, 180), "Cl": (65, 140), "BUN": (1, 250), "K": (1.5, 9.5), "CO2": (3, 55),
    "Cr": (0.1, 25), "Glu": (15, 2000), "WBC": (0, 500), "Hgb": (2, 24), "Hct": (8, 72),
    "Plt": (1, 2500),
}  # fmt: skip
_MOST_LINES, _MOST_NUMBERS = 7, 16


class _Number(NamedTuple):
    column: int
    line: int
    start: int
    end: int
    value: float


def read_diagrams(page: Page, taken: set[int]) -> Iterator[tuple[int, list[Mention]]]:
    """For each line that is a diagram's, its number and its results."""
    drawn = [
        None if at in taken else _LINE.fullmatch(page.note, *line)
        for at, line in enumerate(page.lines)
    ]
    blocks, block = [], 0
    for found in drawn:
        is_drawn = found and found["drawn"].strip() and not _DATE.fullmatch(found["drawn"])
        block += not is_drawn or bool(found and found["label"])
        blocks.append(block if is_drawn else -1)
    for key, group in groupby(range(len(drawn)), key=blocks.__getitem__):
        lines = {at: found for at in group if (found := drawn[at])}
        if (
            key < 0
            or len(lines) > _MOST_LINES
            or not any(_STROKES.search(e["drawn"]) for e in lines.values())
        ):
            continue
        numbers = [
            _Number(each.start() - found.start(), at, *each.span(), float(each[0]))
            for at, found in lines.items()
            for each in re.compile(_NUMBER).finditer(page.note, *found.span("drawn"))
        ]
        names = _named(numbers) if len(numbers) <= _MOST_NUMBERS else {}
        fits = [
            _USUAL[name][0] <= number.value <= _USUAL[name][1] for number, name in names.items()
        ]
        if sum(fits) * 3 < len(fits) * 2 or not names:
            if len(numbers) > 2 and any("\\" in each["drawn"] for each in lines.values()):
                yield from _unread(page, numbers)
            continue
        days = (page.calendar.read(page.note, *e.span("day")) for e in lines.values() if e["day"])
        when = next((timed[0] for timed in days if timed), None)
        doubt = (
            Doubt.NUMBER_LEFT if len(names) < len(numbers) else None if all(fits) else Doubt.UNNAMED
        )
        for at in lines:
            own = (
                unnamed(page, name, n.start, n.end, doubt)
                for n, name in names.items()
                if n.line == at
            )
            yield at, [replace(each, when=when) for each in own if each]


def _unread(page: Page, numbers: list[_Number]) -> Iterator[tuple[int, list[Mention]]]:
    """A diagram in no order that we know is kept as text."""
    first, end = numbers[0], numbers[-1].end
    if test := page.test(first.start, first.end, "Laboratory diagram"):
        words = " ".join(page.note[first.start : end].split())
        reading = Reading(first.start, end, words=words, doubt=Doubt.VALUE_UNREAD)
        yield first.line, [measured(test, reading)]


def unnamed(page: Page, name: str, start: int, end: int, doubt: Doubt | None) -> Mention | None:
    """The result of a test that the value's place names."""
    test, reading = page.test(start, end, name), read_number(page.note, start, end)
    flag = read_flag(page.note, end + (page.note[end : end + 1] == " "), end + 5)
    if not (test and reading):
        return None
    return measured(test, replace(reading, flag=flag[0] if flag else None, doubt=doubt))


def _named(numbers: list[_Number]) -> dict[_Number, str]:
    rows = [list(row) for _, row in groupby(numbers, key=lambda each: each.line)]
    if len(rows) == 1:
        return _in_one_line(numbers)
    names: dict[_Number, str] = {}
    upper, lower = _three(rows, _CHEMISTRY[:3]), _three(rows[::-1], _CHEMISTRY[3:6])
    if len(numbers) >= 6 and not (upper and lower) and len(rows[0]) >= 3 <= len(rows[-1]):
        upper, lower = rows[0][:3], rows[-1][:3]
    if upper and lower and upper[0].line < lower[0].line:
        names = dict(zip([*upper, *lower], _CHEMISTRY, strict=False))
        edge = min(upper[2].column, lower[2].column)
        right = sorted(each for each in numbers if each not in names and each.column > edge)
        # Three or four more numbers may be a blood count beside it.
        left = [each for each in numbers if each not in names]
        is_beside = len(left) == 3 or (len(left) == 4 and len(right) > 1)
        if len(left) == 1 or (right and not is_beside):
            names[(right or left)[0]] = _CHEMISTRY[6]
    rest = sorted(each for each in numbers if each not in names)
    if len(rest) in (3, 4) and len({each.line for each in rest}) > 1:
        middle = sorted(rest[1:-1], key=lambda each: each.line)
        names |= {rest[0]: "WBC", rest[-1]: "Plt", **dict(zip(middle, _COUNT[1:3], strict=False))}
    return names


def _in_one_line(numbers: list[_Number]) -> dict[_Number, str]:
    by_pairs = ("Na", "K", "Cl", "CO2", "BUN", "Cr", "Glu")
    orders = {
        3: ("WBC", "Hgb", "Plt"),
        4: _COUNT,
        7: by_pairs if numbers[1:] and numbers[1].value < 10 else _CHEMISTRY,
    }
    return dict(zip(numbers, orders.get(len(numbers), ()), strict=False))


def _three(rows: list[list[_Number]], names: tuple[str, ...]) -> list[_Number] | None:
    runs = (row[at : at + 3] for row in rows for at in range(len(row) - 2))
    fitting = (
        run
        for run in runs
        if all(_USUAL[n][0] <= e.value <= _USUAL[n][1] for e, n in zip(run, names, strict=True))
    )
    return next(fitting, None)
