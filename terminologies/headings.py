"""What the columns of a user's table hold, by their headings."""

from collections.abc import Sequence
from typing import NamedTuple

from notecoder.terminologies.systems import known_system
from notecoder.terminologies.tables import heading
from notecoder.terminologies.wordlists import WordLists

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
    for ending, role in {"": CODE, **_AFTER_SYSTEM}.items():
        if name.endswith(ending) and (system := known_system(name.removesuffix(ending))):
            # A row that says "LOINC" or gives an OID in its system column is no header.
            return None if "/" in cell or name[:1].isdigit() else Column(role, system)
    return None


def header_score(cells: Sequence[str]) -> int:
    """A header has a column of codes. A row that holds a code, or other data, is not one."""
    columns = [column for column in map(column_of, cells) if column]
    has_data = any(sum(map(str.isdigit, cell)) * 2 >= len(cell.strip()) > 0 for cell in cells)
    plain = sum(column.system is None for column in columns)
    if not any(column.role == CODE for column in columns) or (has_data and not plain):
        return 0
    return len(columns) + plain
