"""Reads when something happened from the words right after its mention."""

import calendar
import datetime
import re

from notecoder.extraction.mention import When

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_COUNTS = {"a": 1, "an": 1} | {
    word: count
    for count, word in enumerate("one two three four five six seven eight nine ten".split(), 1)  # noqa: SIM905
}
_DAYS_IN = {"day": 1.0, "week": 7.0, "month": 30.44, "year": 365.25}
_LONGEST_LIFE = 120 * _DAYS_IN["year"]
_YEAR = r"(?:19|20)[0-9]{2}"
RELATIVE = (
    rf"(?P<rough>about |approximately |over )?(?P<count>[0-9]+|{'|'.join(_COUNTS)}|several|a few)"
    r" (?P<unit>day|week|month|year)s? ago|last (?P<last>week|month|year)|yesterday|today"
)
_WHEN = re.compile(
    r"(?:[\s,:(-]|\b(?:in|on|from|dated|was|were|done|performed|obtained|given|taken"
    r"|back)\b){1,20}?"
    rf"(?P<text>(?P<iso>{_YEAR}-[0-9]{{2}}-[0-9]{{2}})"
    rf"|(?:(?P<first>[0-9]{{1,2}})/(?:(?P<second>[0-9]{{1,2}})/)?"
    rf"|(?P<month>{'|'.join(MONTHS)})[a-z]*\.? "
    rf"(?:(?P<day>[0-9]{{1,2}}),? |of )?)?(?P<year>{_YEAR})"
    rf"|{RELATIVE})"
    r"\b(?!\s*(?:mg|mcg|units?|iu|ml)\b)",
    re.IGNORECASE,
)


def read_when(note: str, start: int, end: int, today: datetime.date | None = None) -> When | None:
    if not (found := _WHEN.match(note, start, end)):
        return None
    date = _date(found) or (relative_date(found, today) if today else None)
    return When(" ".join(found["text"].split()), date, found["text"].casefold() == "today")


def relative_date(found: re.Match[str], today: datetime.date) -> str | None:
    """The day, month or year that holds every day which the words may mean."""
    if not (window := _days_back(found, today)) or max(window) > _LONGEST_LIFE:
        return None
    first, last = ((today - datetime.timedelta(days)).isoformat() for days in window)
    return next((first[:size] for size in (10, 7, 4) if first[:size] == last[:size]), None)


def _days_back(found: re.Match[str], today: datetime.date) -> tuple[int, int] | None:
    if found["last"]:
        since = {"week": today.isoweekday(), "month": today.day, "year": today.timetuple().tm_yday}
        # Each ends the day before this one began. Any month has 28 days, and any year 365.
        length = {"week": 7, "month": 28, "year": 365}[found["last"].casefold()]
        return since[found["last"].casefold()], since[found["last"].casefold()] + length - 1
    if not found["unit"]:
        return (1, 1) if found["text"].casefold() == "yesterday" else (0, 0)
    count = _COUNTS.get(found["count"].casefold()) or (
        int(found["count"]) if found["count"].isdigit() and len(found["count"]) < 5 else None
    )
    if count is None or (found["rough"] or "").casefold() == "over ":
        return None
    days = _DAYS_IN[found["unit"].casefold()]
    slack = days if found["rough"] else (days - 1) / 2
    return round(count * days - slack), round(count * days + slack)


def _date(found: re.Match[str]) -> str | None:
    """As much of the date as is certain. 03/04/2021 is March or April, so only its year is."""
    if found["iso"]:
        year, month, day = map(int, found["iso"].split("-"))
    elif not found["year"]:
        return None
    elif found["month"]:
        year, month = int(found["year"]), MONTHS.index(found["month"].casefold()) + 1
        day = int(found["day"] or 0)
    else:
        year, month, day = (int(found[part] or 0) for part in ("year", "first", "second"))
        if month > 12 >= day:
            month, day = day, month
        elif 0 < day <= 12 and day != month:
            month = 0
    if not 1 <= month <= 12:
        return str(year)
    if not 1 <= day <= calendar.monthrange(year, month)[1]:
        return f"{year}-{month:02}"
    return datetime.date(year, month, day).isoformat()
