"""A list that reviewers changed still has only billable codes, and no unmarked Excludes1 pair."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from notecoder.batches.corrections.lists import Line
from notecoder.extraction.reasons import Doubt
from notecoder.icd10cm.diagnosis_codes import _covers, _excluded_by
from notecoder.terminologies.stores.store import Store

_NOT_BILLABLE = "this release of ICD-10-CM has no such billable code"


def is_billable(store: Store, code: str) -> bool:
    row = store.row(code)
    return row is not None and bool(store.selectable[row] and store.active[row])


def clashes_of(code: str, others: Sequence[str], store: Store) -> Iterator[str]:
    for other in (each for each in others if each != code):
        for first, second in ((code, other), (other, code)):
            if any(_covers(each, second) for each in _excluded_by(store, first)):
                yield Doubt.EXCLUDED.format(first=first, second=second)
                break


def checked_lines(lines: Sequence[Line], store: Store) -> list[Line]:
    """The rules have checked the codes that no reviewer touched."""
    listed = [line.diagnosis.code for line in lines if not line.is_removed]

    def checked(line: Line) -> Line:
        each, decided = line.diagnosis, line.event and line.event.diagnosis
        if line.is_removed or not decided:
            return line
        if not is_billable(store, each.code):
            return Line(each.model_copy(update={"review_reasons": (_NOT_BILLABLE,)}), None, True)
        unseen = [
            e for e in clashes_of(each.code, listed, store) if e not in decided.review_reasons
        ]
        reasons = tuple(dict.fromkeys((*each.review_reasons, *unseen)))
        return replace(line, diagnosis=each.model_copy(update={"review_reasons": reasons}))

    return sorted(map(checked, lines), key=lambda line: line.is_removed)
