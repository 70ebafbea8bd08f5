"""Code and context on the project's corpus, scored from the Bundles as `notecoder eval` does."""

import time
from collections import Counter

import reading
from corpora import row, share

from notecoder.learning.evaluation.claims import LabelledNote
from notecoder.learning.evaluation.run import evaluate
from notecoder.learning.evaluation.scores import calibration, calibration_error


def labelled(setting):
    notes = reading.notes_of(setting)[:: setting.every]
    return [LabelledNote(each["id"], each["text"], reading.gold_of(each)) for each in notes]


def _is_a_product(claim):
    return bool(claim and claim.codes) and claim.resource_type.startswith(("Medic", "Immun"))


def report(notes, coder, catalog):
    started = time.perf_counter()
    result = evaluate(notes, lambda note: coder.code(note.text), catalog)
    seconds = (time.perf_counter() - started) / len(notes)
    for title, scores in result.scores.items():
        for name, score in scores.items():
            row(title, name, f"{score.value:.3f}", score, score.size)
    counts = [Counter() for _ in result.pairs]
    for count, (_, pairs) in zip(counts, result.pairs, strict=True):
        for pair in (each for each in pairs if _is_a_product(each.gold)):
            count.update(all=1, right=pair.concept_right)
    row("drugs and vaccines", "labelled, with a right code", share(counts, "right", "all"))
    row("calibration error", f"{calibration_error(calibration(result.confidences)):.3f}")
    row("seconds a note", f"{seconds:.2f}", dict(result.format_errors), result.failures)


def run(setting):
    report(labelled(setting), setting.coder, setting.catalog)
