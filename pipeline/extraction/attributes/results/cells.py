"""Reads the cells of a table: the values, and the unit, range, flag and date beside them."""

import re
from dataclasses import replace
from decimal import Decimal

from notecoder.extraction.amount import Amount
from notecoder.extraction.attributes.measurements import scale_of
from notecoder.extraction.attributes.results.annotations import FLAGS, in_unit, read_limits
from notecoder.extraction.attributes.results.checks import measured
from notecoder.extraction.attributes.results.headings import NO_RESULT
from notecoder.extraction.attributes.results.page import Page, Span
from notecoder.extraction.attributes.results.series import Series
from notecoder.extraction.attributes.values import Reading, Scale, read_number, read_unit
from notecoder.extraction.mention import Limits, Mention, When
from notecoder.extraction.reasons import Doubt


def shared_in(page: Page, cells: dict[str, Span], shared: Series) -> Reading | None:
    """What a row's other cells say of its values. None if they do not hold what they should."""
    note, limits, doubt = page.note, shared.limits, None
    cells = {role: cell for role, cell in cells.items() if not _is_blank(page.text(cell))}
    if cell := cells.get("range"):
        found = read_limits(note, *cell, True)
        limits = found[0] if found else Limits(page.text(cell))
    elif "low" in cells and "high" in cells:
        bounds = (read_number(note, *cells[each]) for each in ("low", "high"))
        low, high = (each.amounts[0] if each else None for each in bounds)
        limits = Limits(f"{low.value}-{high.value}", low, high) if low and high else limits
    if cell := cells.get("unit"):
        if re.fullmatch(r"[<>]?[\d.]+(?: ?- ?[\d.]+)?", page.text(cell)):
            return None
        _, ucum, stop = read_unit(note, *cell, Scale.AMOUNT)
        shared.unit = Amount(Decimal(1), page.text(cell), ucum if stop == cell[1] else None)
    elif cell := cells.get("range"):
        unit, ucum, _ = read_unit(note, *cell)
        shared.unit = shared.unit or (Amount(Decimal(1), unit, ucum) if unit else None)
    when = shared.when
    if cell := cells.get("date") or cells.get("time"):
        timed = page.calendar.read(note, *cell)
        when = timed[0] if timed else When(page.text(cell))
        doubt = Doubt.DATE_UNCLEAR if "date" in cells and not timed else None
        if "date" in cells and "time" in cells:
            when = replace(when, text=f"{when.text} {page.text(cells['time'])}")
    written = page.text(cells["flag"]).casefold() if "flag" in cells else ""
    flag = FLAGS.get(written) or FLAGS.get(written.strip("()[]*"))
    return Reading(0, 0, flag=flag, limits=limits, when=when, doubt=doubt)


def _is_blank(text: str) -> bool:
    return not text.strip("-–—_. ") or text.casefold() in NO_RESULT


def read_cell(
    page: Page, test: Mention, cell: Span, row: Reading, *units: Amount | None
) -> list[Mention]:
    text = page.text(cell)
    if _is_blank(text):
        return []
    scale = scale_of(test)
    readings = Series(page.note, page.calendar, scale).read(*cell)
    if re.fullmatch(r"[<>]?[1-9]\d{0,2}(?: \d{3})+", text):
        number = Decimal(re.sub(r"\D", "", text))
        readings = [
            Reading(*cell, (Amount(number, comparator=text[0] if text[0] in "<>" else None),))
        ]
    is_cut = (
        readings[:1]
        and readings[0].words
        and re.search(r"[^\W\d]{2}", page.note[cell[0] : readings[0].start])
    )
    if not readings or (is_cut and scale is not Scale.CULTURE):
        is_plain = len(text.split()) <= 4 and not re.search(r"(?<!\w)\d", text)
        readings = [Reading(*cell, words=text, doubt=None if is_plain else Doubt.VALUE_UNREAD)]
    found = []
    for reading in readings:
        for unit in (*units, row.limits.either if row.limits else None):
            reading = in_unit(reading, unit)
        details = {
            name: getattr(reading, name) or getattr(row, name)
            for name in ("flag", "limits", "when", "doubt")
        }
        found.append(measured(test, replace(reading, **details)))
    return found
