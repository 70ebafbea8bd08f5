"""Encounters' ICD-10-CM lists against model-labelled ones, and the weights that choose them."""

import json
from collections import Counter
from pathlib import Path

import corpus
import numpy as np
from corpora import records, row

from notecoder.batches.outputs.records import Record
from notecoder.icd10cm import reporting
from notecoder.icd10cm.entries import entries_of
from notecoder.icd10cm.listing import diagnoses_of
from notecoder.icd10cm.tabular import Tabular, among
from notecoder.learning.evaluation.lists import LabelledList, score_lists

DATA = Path(__file__).parents[2] / "data/diagnoses"
#: Codes that the rules between codes turn into others.
_BECOMES = {"I10": "I11-I13 O10", "D64": "D63", "F03": "F02", "J18": "J12", "G81": "I69"}
_BECOMES |= {
    "Z86.7": "I69",
    "B96": "A41",
    "B95": "A41",
    "Z21": "B20",
    "R73": "E08-E13",
    "G62": "E08-E13",
}
_STEPS, _RATE, _FEWEST = 300, 0.3, 3


def _files(part):
    texts = {note.id: note.text for note in corpus.written("written")}
    texts |= {
        each["id"]: each["text"] for half in (True, False) for each in records("aci-bench", half)
    }
    for path in sorted((DATA / part).glob("*.jsonl")):
        rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        yield path.stem, [LabelledList(**{"text": texts.get(each["id"]), **each}) for each in rows]


def _coded(labelled, coder):
    coded = coder.code(labelled.text)
    return Record(note=labelled.id, status="final", facts=coded.facts, evidence=coded.evidence)


def run(setting):
    store = setting.catalog.store("icd10cm")
    for number, (name, lists) in enumerate(_files("development" if setting.tuning else "test")):
        pairs = [(e, diagnoses_of([_coded(e, setting.coder)], e.setting, store)) for e in lists]
        scores, not_billable, unmarked = score_lists(pairs, store)
        if not number:
            row("file", "lists", *scores, "not billable", "unmarked Excludes1 pairs")
        row(name, len(lists), *scores.values(), not_billable, unmarked)
        for labelled, found in pairs:
            if (codes := [each.code for each in found]) != labelled.codes:
                setting.error(labelled.id, *labelled.codes, "<-", *codes)


def run_fit(setting):
    lists = [each for _, some in _files("development") for each in some]
    fit([(each, _coded(each, setting.coder)) for each in lists], setting.catalog.store("icd10cm"))
    write()


def fit(coded, store):
    """Some features turn on which diseases are reported, so the fit is made a few times over."""
    tabular = Tabular(store)
    notes = [(each, entries_of([record], each.setting, tabular)) for each, record in coded]
    for _ in range(3):
        weighed = [(each, list(reporting.weighed(e, each.setting))) for each, e in notes]
        reported = [[(f, _is_in(e.code, each.codes))] for each, rows in weighed for e, f in rows]
        reporting.WEIGHTS["reported"] = _fitted(reported, has_none=True, penalty=12)
    # The last features are the chapter and the category, which say little about the order.
    first = [
        [(f[:-2], _is_in(e.code, each.codes[:1])) for e, f in rows if _is_in(e.code, each.codes)]
        for each, rows in weighed
    ]
    first = [group for group in first if any(is_first for _, is_first in group)]
    reporting.WEIGHTS["first"] = _fitted(first, has_none=False, penalty=15)


def write():
    lines = ["# Written by `benchmarks/accuracy fit-diagnoses`."]
    for model, weights in reporting.WEIGHTS.items():
        lines += ["", f"[{model}]", *(f"{name} = {each}" for name, each in sorted(weights.items()))]
    reporting.WEIGHTS_FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _is_in(code, gold):
    start = code[: 5 if code[0] == "Z" and code[:3] not in ("Z00", "Z68") else 3]
    return any(among(each, f"{start} {_BECOMES.get(start, '')}") for each in gold)


def _fitted(groups, has_none, penalty):
    """A softmax over each group. With a further choice of none, that is logistic regression."""
    rows = [(number, *each) for number, group in enumerate(groups) for each in group]
    counts = Counter(name for _, features, _ in rows for name in features)
    names = {name: at for at, name in enumerate(n for n in counts if counts[n] >= _FEWEST)}
    at, column = np.array(
        [(r, names[n]) for r, (_, f, _) in enumerate(rows) for n in f if n in names]
    ).T
    group, right = (np.array([each[place] for each in rows]) for place in (0, 2))
    wanted = right / np.maximum(np.bincount(group, right), 1)[group]
    weights, squares = np.zeros(len(names)), np.full(len(names), 1e-6)
    for _ in range(_STEPS):
        odds = np.exp(np.bincount(at, weights[column], len(rows)))
        chances = odds / (np.bincount(group, odds) + has_none)[group]
        slope = np.bincount(column, (chances - wanted)[at], len(names)) + penalty * weights
        squares += slope**2
        weights -= _RATE * slope / np.sqrt(squares)
    return {
        name: round(float(weights[at]), 2) for name, at in names.items() if abs(weights[at]) > 0.04
    }
