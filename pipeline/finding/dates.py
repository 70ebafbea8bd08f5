"""Reads when something happened from the words right after its mention."""

import calendar
import datetime
import re

from notecoder.finding.mention import When

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_YEAR = r"(?:19|20)[0-9]{2}"
_WHEN = re.compile(
    r"(?:[\s,:(-]|\b(?:in|on|from|dated|was|were|done|performed|obtained|given|taken|back)\b){1,20}?"
    rf"(?P<text>(?P<iso>{_YEAR}-[0-9]{{2}}-[0-9]{{2}})"
    rf"|(?:(?P<first>[0-9]{{1,2}})/(?:(?P<second>[0-9]{{1,2}})/)?"
    rf"|(?P<month>{'|'.join(_MONTHS)})[a-z]*\.? "
    rf"(?:(?P<day>[0-9]{{1,2}}),? |of )?)?(?P<year>{_YEAR})"
    r"|(?:about |approximately |over )?(?:[0-9]+|an?|one|two|three|four|five|six|ten|several|a few)"
    r" (?:day|week|month|year)s? ago|last (?:week|month|year)|yesterday|today)"
    r"\b(?!\s*(?:mg|mcg|units?|iu|ml)\b)",
    re.IGNORECASE,
)


def read_when(note: str, start: int, end: int) -> When | None:
    found = _WHEN.match(note, start, end)
    return When(" ".join(found["text"].split()), _date(found)) if found else None


def _date(found: re.Match[str]) -> str | None:
    """As much of the date as is certain. 03/04/2021 is March or April, so only its year is."""
    if found["iso"]:
        year, month, day = map(int, found["iso"].split("-"))
    elif not found["year"]:
        return None
    elif found["month"]:
        year, month = int(found["year"]), _MONTHS.index(found["month"].casefold()) + 1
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
