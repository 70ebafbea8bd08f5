"""Writes an evaluation's scores, its errors and its plot."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from notecoder.batches.outputs.tables import as_text
from notecoder.common.files import write_whole
from notecoder.learning.evaluation.claims import Claim
from notecoder.learning.evaluation.decodings import Row
from notecoder.learning.evaluation.plot import plot
from notecoder.learning.evaluation.run import Evaluation
from notecoder.learning.evaluation.scores import calibration, calibration_error, coverage_curve

FORMAT = 1
_SIDE = ("resource_type", "context", "codes")


def write(result: Evaluation, versions: dict[str, object], out: Path) -> None:
    bins, curve = calibration(result.confidences), list(coverage_curve(result.confidences))
    summary = {
        "format": FORMAT,
        "notes": len(result.pairs),
        "failures": result.failures,
        "format_errors": result.format_errors,
        "scores": {
            title: {name: score._asdict() for name, score in scores.items()}
            for title, scores in result.scores.items()
        },
        "calibration_error": calibration_error(bins),
        "calibration": [point._asdict() for point in bins],
        "precision_against_coverage": [point._asdict() for point in curve],
        "versions": versions,
    }
    unmarked = result.scores.get("not marked for review", {})
    point = (
        (unmarked["share of facts"].value, unmarked["right"].value) if "right" in unmarked else None
    )
    table = io.StringIO()
    csv.writer(table).writerows([list(map(as_text, row)) for row in _errors(result)])
    out.mkdir(parents=True, exist_ok=True)
    write_whole(out / "scores.json", json.dumps(summary, indent=2) + "\n")
    write_whole(out / "precision.svg", plot(curve, bins, point))
    # The mark tells Excel that the file is UTF-8.
    write_whole(out / "errors.csv", "\ufeff" + table.getvalue())


def write_comparison(
    rows: Sequence[Row], notes: int, versions: dict[str, object], out: Path
) -> None:
    table = {
        "format": FORMAT,
        "notes": notes,
        "rows": list(map(asdict, rows)),
        "versions": versions,
    }
    out.mkdir(parents=True, exist_ok=True)
    write_whole(out / "decoding.json", json.dumps(table, indent=2) + "\n")


def _errors(result: Evaluation) -> Iterator[tuple[object, ...]]:
    sides = [f"{side}_{name}" for side in ("labelled", "found") for name in _SIDE]
    yield "note", "error", "quote", "start", "end", *sides, "needs_review"
    for note, pairs in result.pairs:
        for pair in (pair for pair in pairs if not pair.right):
            error = "wrong context" if pair.concept_right else "wrong concept"
            error = "missed" if not pair.found else error if pair.gold else "not labelled"
            spans = [span for claim in (pair.found, pair.gold) if claim for span in claim.spans]
            place = (note.text[slice(*spans[0])], *spans[0]) if spans else ("", "", "")
            review = str(pair.found.needs_review).lower() if pair.found else ""
            yield note.id, error, *place, *_cells(pair.gold), *_cells(pair.found), review


def _cells(claim: Claim | None) -> tuple[str, ...]:
    if claim is None:
        return ("",) * len(_SIDE)
    return claim.resource_type, claim.context, " ".join(code for _, code in claim.codes or ())
