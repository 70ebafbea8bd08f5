"""Puts an encounter's codes in order: by the model's score, then by the rules of sequence."""

from collections.abc import Sequence

from notecoder.common.wordlists import WordLists
from notecoder.icd10cm.entries import Entry
from notecoder.icd10cm.patterns import rows_of
from notecoder.icd10cm.tabular import Tabular, among
from notecoder.terminologies.releases.icd10cm import CODE_FIRST, USE_ADDITIONAL

_LISTS = WordLists(__file__)
FIRST, BEFORE = _LISTS.lines("first"), rows_of(_LISTS, "before")
NEVER_FIRST = " ".join(_LISTS.lines("never first"))


def ordered(entries: Sequence[Entry], tabular: Tabular) -> list[Entry]:
    pending = sorted(entries, key=lambda each: (_rank(each), -round(each.priority, 3), each.place))
    placed: list[Entry] = []

    def place(entry: Entry) -> None:
        pending.remove(entry)
        while earlier := next((e for e in pending if _precedes(e, entry, tabular)), None):
            place(earlier)
        placed.append(entry)

    while pending:
        place(pending[0])
    return placed


def _rank(entry: Entry) -> int:
    if among(entry.code, NEVER_FIRST) or ("harm" in entry.traits and entry.code[0] == "T"):
        return len(FIRST) + 1
    if "poisoning" in entry.traits or ({"for pain"} & entry.traits and entry.code[:3] == "G89"):
        return len(FIRST) - 1
    if "reason" in entry.traits and not entry.traits & {"opening", "complaint", "brief"}:
        return len(FIRST)
    return next((at for at, codes in enumerate(FIRST) if among(entry.code, codes)), len(FIRST))


def _precedes(one: Entry, other: Entry, tabular: Tabular) -> bool:
    if _rank(one) > _rank(other):
        return False
    if any(among(one.code, first) and among(other.code, then) for first, then in BEFORE):
        return "later" not in one.traits or "admitted" in one.traits
    # Most such notes say "if applicable". They bind where the title itself points elsewhere.
    is_manifestation = any(each in tabular.title(other.code) for each in (" elsewhere", " in "))
    if among(one.code, tabular.referred(other.code, CODE_FIRST)):
        return is_manifestation or among(other.code, tabular.referred(one.code, USE_ADDITIONAL))
    return False
