"""Fits the weights of `pipeline/coding/confidence.txt` to the visit notes that are for tuning."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import visits

from notecoder import coder
from notecoder.coding import confidence
from notecoder.evaluation.run import evaluate

_PENALTY, _STEPS = 0.5, 25


def _examples(setting):
    assessed = []

    def assess(drafts):
        assessed.append((drafts, confidence.traits_of(drafts)))

    notes = visits.labelled(replace(setting, tuning=True))
    with patch.object(coder, "assess", assess):
        result = evaluate(notes, lambda note: setting.coder.code(note.text), setting.catalog)
    for (drafts, traits), (_, pairs) in zip(assessed, result.pairs, strict=True):
        right = {(p.found.resource_type, p.found.spans[0]): p.right for p in pairs if p.found}
        for draft, own in zip(drafts, traits, strict=True):
            yield own, right[draft.decision.resource_type, draft.mention.span]


def run(setting):
    traits, right = zip(*_examples(setting), strict=True)
    names = sorted({name for own in traits for name in own})
    table = np.array([[name in own for name in names] for own in traits], float)
    penalty = np.diag([0.0 if name == "any fact" else _PENALTY for name in names])
    weights = np.zeros(len(names))
    for _ in range(_STEPS):
        chance = 1 / (1 + np.exp(-table @ weights))
        curvature = (table.T * chance * (1 - chance)) @ table + penalty
        weights += np.linalg.solve(curvature, table.T @ (right - chance) - penalty @ weights)
    lines = [f"{name} = {weight:.2f}" for name, weight in zip(names, weights, strict=True)]
    head = "# Written by: python benchmarks/accuracy calibrate\n[weights]\n"
    Path(confidence.__file__).resolve().with_suffix(".txt").write_text(
        head + "\n".join(lines) + "\n"
    )
    print(f"{len(names)} weights from {len(right):,} facts")
