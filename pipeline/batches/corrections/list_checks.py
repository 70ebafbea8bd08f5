"""A list that reviewers changed still has only billable codes, and no unmarked Excludes1 pair."""

from collections.abc import Sequence
from dataclasses import replace

from notecoder.batches.corrections.lists import Line
from notecoder.icd10cm.listing import exclusions_of
from notecoder.icd10cm.tabular import Tabular
from notecoder.terminologies.stores.store import Store

_NOT_BILLABLE = "this release of ICD-10-CM has no such billable code"


def checked_lines(lines: Sequence[Line], store: Store) -> list[Line]:
    listed = [line.diagnosis.code for line in lines if not line.is_removed]
    removed = [line.diagnosis.code for line in lines if line.is_removed]
    tabular = Tabular(store)

    def checked(line: Line) -> Line:
        each, decided = line.diagnosis, line.event and line.event.diagnosis
        if line.is_removed:
            return line
        if not tabular.is_billable(each.code):
            return Line(each.model_copy(update={"review_reasons": (_NOT_BILLABLE,)}), None, True)
        seen = decided.review_reasons if decided else ()
        unseen = [e for e in exclusions_of(each.code, listed, store) if e not in seen]
        settled = exclusions_of(each.code, removed, store)
        reasons = dict.fromkeys(e for e in (*each.review_reasons, *unseen) if e not in settled)
        return replace(line, diagnosis=each.model_copy(update={"review_reasons": tuple(reasons)}))

    return sorted(map(checked, lines), key=lambda line: line.is_removed)
