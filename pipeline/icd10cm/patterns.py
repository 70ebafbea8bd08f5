"""Regular expressions that are kept in word lists."""

import re
from collections.abc import Iterable

from notecoder.common.wordlists import WordLists

_NOT_SO = re.compile(
    r"(?i)\b(?:no|not|never|denie[sd]|without|non|negative for|declin\w+|if|due for|will"
    r"|consider\w*|recommend\w*|schedul\w+|discuss\w*|plan\w* (?:for|to)|next|needs?|risk of"
    r"|refer\w*|(?:mo|fa|bro)ther|sister|wife|husband|partner|son|daughter)\b"
    r"(?:(?! caused | due to | but | who |, an? | and (?:is|has) )[^.;:]){0,40}$"
)


def pattern_of(lines: Iterable[str]) -> re.Pattern[str]:
    """Any of the lines, as whole words, in any letter case."""
    return re.compile(rf"(?<!\w)(?:{'|'.join(lines)})(?!\w)", re.IGNORECASE)


def rows_of(lists: WordLists, section: str) -> list[tuple[str, str]]:
    """Of lines that read `this = that`."""
    return [line.rpartition(" = ")[::2] for line in lists.lines(section)]


def affirmed(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """The first match that is not denied, only planned, or said of someone else."""
    found = pattern.finditer(text)
    return next((e for e in found if is_affirmed(text[max(0, e.start() - 60) : e.start()])), None)


def is_affirmed(before: str) -> bool:
    return _NOT_SO.search(before) is None
