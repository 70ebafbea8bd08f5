"""Scores encounters' lists of diagnoses against labelled ones."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from notecoder.batches.outputs.records import Record
from notecoder.batches.outputs.tables import spreadsheet
from notecoder.common.errors import NotecoderError
from notecoder.fhir.coded_note import CodedNote
from notecoder.icd10cm.evidence import Setting
from notecoder.icd10cm.listing import Diagnosis, diagnoses_of, exclusions_of
from notecoder.learning.evaluation.scores import Resampled, Score
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import dotted


class LabelledList(BaseModel, frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True):
    id: str
    setting: Setting = "outpatient"
    text: str = Field(repr=False)
    #: The first is the first-listed or principal diagnosis.
    diagnoses: tuple[str, ...]

    @property
    def codes(self) -> list[str]:
        return [dotted(code.strip().upper().replace(".", "")) for code in self.diagnoses]


class ListScores(NamedTuple):
    scores: dict[str, Score]
    not_billable: int
    unmarked_excludes1: int


def read_lists(path: Path) -> list[LabelledList] | None:
    """None unless it is a JSONL file whose first line has `diagnoses`."""
    try:
        lines = path.read_text("utf-8-sig").split("\n") if path.suffix == ".jsonl" else []
        if "diagnoses" not in json.loads(next(filter(str.strip, lines), "{}")):
            return None
    except (OSError, ValueError, TypeError, RecursionError):
        return None
    labelled = []
    for number, line in enumerate(lines, 1):
        try:
            labelled += [LabelledList.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join([*map(str, fault["loc"]), fault["msg"]])
            raise NotecoderError(f"{path}, line {number}: {cause}.") from None
    return labelled


def list_of(coded: CodedNote, setting: Setting, store: Store) -> list[Diagnosis]:
    record = Record(note=coded.note_id, status="final", facts=coded.facts, evidence=coded.evidence)
    return diagnoses_of([record], setting, store)


def score_lists(
    pairs: Sequence[tuple[LabelledList, Sequence[Diagnosis]]], store: Store
) -> ListScores:
    counts = [_counts(labelled.codes, found, store) for labelled, found in pairs]
    sample, totals = Resampled(counts), sum(counts, Counter[str]())
    scores = {
        **sample.of_group("codes"),
        "F1 of categories": sample.of_group("categories")["F1"],
        "first code right": sample.share("first", "lists"),
        "lists exactly right": sample.share("exact", "lists"),
    }
    known = {name: score for name, score in scores.items() if score}
    return ListScores(known, totals["not billable"], totals["unmarked"])


def write_lists(
    pairs: Sequence[tuple[LabelledList, Sequence[Diagnosis]]], result: ListScores, out: Path
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    scores = {name: score._asdict() for name, score in result.scores.items()}
    (out / "scores.json").write_text(json.dumps(result._asdict() | {"scores": scores}, indent=2))
    with spreadsheet(out / "errors.csv", ("note", "labelled", "found")) as add_row:
        for labelled, found in pairs:
            if (codes := [each.code for each in found]) != labelled.codes:
                add_row(labelled.id, " ".join(labelled.codes), " ".join(codes))


def _counts(gold: Sequence[str], found: Sequence[Diagnosis], store: Store) -> Counter[str]:
    codes = [each.code for each in found]
    counts = Counter(lists=1, first=int(codes[:1] == gold[:1]), exact=int({*codes} == {*gold}))
    for group, length in (("codes", None), ("categories", 3)):
        ours, theirs = ({code[:length] for code in each} for each in (codes, gold))
        counts[f"{group} found"], counts[f"{group} gold"] = len(ours), len(theirs)
        counts[f"{group} found right"] = counts[f"{group} gold right"] = len(ours & theirs)
    counts["not billable"] = sum(not (c and c.selectable) for c in map(store.lookup, codes))
    counts["unmarked"] = sum(
        bool(exclusions_of(a.code, [b.code], store)) and not (a.needs_review and b.needs_review)
        for a, b in combinations(found, 2)
    )
    return counts
