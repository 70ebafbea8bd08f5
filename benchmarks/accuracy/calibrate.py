"""Fits the weights of the confidence to the visit notes that are for tuning."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import visits

from notecoder.common.progress import Stopwatch
from notecoder.extraction import confidence
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.scope import Scope
from notecoder.learning.evaluation.run import evaluate

_PENALTY, _STEPS = 0.5, 25


def _examples(setting):
    notes = visits.labelled(replace(setting, tuning=True))
    result = evaluate(notes, lambda note: setting.coder.code(note.text), setting.catalog)
    for note, pairs in result.pairs:
        facts = setting.coder.stages.extract(lay_out(note.text), Scope((), ()), Stopwatch()).facts
        right = {(p.found.resource_type, p.found.spans[0]): p.right for p in pairs if p.found}
        for fact, own in zip(facts, confidence.traits_of(facts), strict=True):
            yield own, right[fact.decision.resource_type, fact.mention.span]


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
