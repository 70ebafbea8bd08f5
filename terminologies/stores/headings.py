"""What the columns of a user's table hold, by their headings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from notecoder.common.tables import heading
from notecoder.common.wordlists import WordLists
from notecoder.terminologies.stores.systems import known_system

_LISTS = WordLists(__file__)
_ROLES = _LISTS.table("columns")
_AFTER_SYSTEM = _LISTS.table("after a system's name")
#: What a status column may say, and whether that means active.
STATUSES = dict.fromkeys(_LISTS.entries("in use"), True) | dict.fromkeys(
    _LISTS.entries("out of use"), False
)
CODE, SYSTEM, DISPLAY = "code", "system", "display"


class Column(NamedTuple):
    role: str
    #: The system that the heading names, as "LOINC code" does.
    system: str | None = None


def column_of(cell: str) -> Column | None:
    name = heading(cell[:80])
    if name in _ROLES:
        return Column(_ROLES[name])
    # "LOINC 2" is a second column of LOINC codes.
    for spelling in dict.fromkeys((name, re.sub(r"(?<=[a-z]) ?\d$", "", name))):
        if column := _of_system(spelling):
            # A row that says "LOINC" or gives an OID in its system column is no header.
            return None if "/" in cell or name[:1].isdigit() else column
    return None


def _of_system(name: str) -> Column | None:
    """Words may stand before the system's name, as in "Primary ICD-10-CM code"."""
    words = name.split()
    for start in range(len(words)):
        for ending, role in {"": CODE, **_AFTER_SYSTEM}.items():
            rest = " ".join(words[start:])
            if rest.endswith(ending) and (system := known_system(rest.removesuffix(ending))):
                return Column(role, system)
    return None


def may_hold_codes(cell: str) -> bool:
    words = heading(cell[:80]).split()
    return any(word in ("code", "codes", "dx") or known_system(word) for word in words)


def header_score(cells: Sequence[str]) -> int:
    """A header has a column of codes. A row that holds a code, or other data, is not one."""
    columns = [column for column in map(column_of, cells) if column]
    has_data = any(sum(map(str.isdigit, cell)) * 2 >= len(cell.strip()) > 0 for cell in cells)
    plain = sum(column.system is None for column in columns)
    if not any(column.role == CODE for column in columns) or (has_data and not plain):
        return 0
    # A title can name a system too, but has fewer cells than the header below it.
    return len(columns) + plain + sum(bool(cell.strip()) for cell in cells)
