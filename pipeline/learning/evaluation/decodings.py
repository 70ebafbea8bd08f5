"""Scores one coder under several ways of decoding."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import mean

from notecoder.coder import Coder
from notecoder.common.errors import NotecoderError
from notecoder.fhir.coded_note import CodedNote
from notecoder.generation.decoding.settings import Decoding
from notecoder.learning.evaluation.claims import LabelledNote
from notecoder.learning.evaluation.run import evaluate
from notecoder.learning.evaluation.scores import Score
from notecoder.terminologies.catalog import Catalog

BEAMS, SCRATCHPAD, TEMPERATURES = 4, 32, (0.0, 0.3, 0.7)


@dataclass(frozen=True)
class Row:
    decoding: str
    constrained: bool
    samples: int
    #: Of code and context. This and the rest are means over the samples.
    f1: float
    #: The first sample's 95% interval, over notes.
    f1_interval: tuple[float, float]
    #: The lowest and the highest sample.
    f1_range: tuple[float, float]
    right_if_unmarked: float
    #: Invalid resources and codes, and terms that name no code.
    format_errors: float
    failed_notes: float
    seconds_a_note: float


def compare(
    notes: Sequence[LabelledNote],
    coder: Coder,
    catalog: Catalog,
    samples: int,
    progress: Callable[[str, int, int], None],
) -> Iterator[Row]:
    """Ways that the coder's back end lacks are left out."""
    coder.code(notes[0].text)  # so that no row pays for the first use
    for constrained, (name, decoding, count) in product((True, False), _ways(coder, samples)):
        runs = []
        for sample in range(count):
            progress(name + ", unconstrained" * (not constrained), sample, count)
            seeded = replace(decoding, seed=decoding.seed + sample * bool(decoding.temperature))
            if run := _run(notes, coder, catalog, seeded, constrained):
                runs.append(run)
        if runs:
            f1s, *others = zip(*runs, strict=True)
            values = [each.value for each in f1s]
            spread = (f1s[0].low, f1s[0].high), (min(values), max(values))
            yield Row(name, constrained, count, mean(values), *spread, *map(mean, others))


def _ways(coder: Coder, samples: int) -> Iterator[tuple[str, Decoding, int]]:
    given = coder.decoding
    plain = replace(given, temperature=0.0, top_k=None, top_p=1.0, beams=1, scratchpad=0)
    thinking = given.scratchpad or SCRATCHPAD
    for beams, scratchpad in product((1, given.beams if given.beams > 1 else BEAMS), (0, thinking)):
        name = "greedy" if beams == 1 else f"{beams} beams"
        name += f", scratchpad of {scratchpad}" * bool(scratchpad)
        yield name, replace(plain, beams=beams, scratchpad=scratchpad), 1
    for temperature in TEMPERATURES:
        yield f"temperature {temperature:g}", replace(plain, temperature=temperature), samples


def _run(
    notes: Sequence[LabelledNote],
    coder: Coder,
    catalog: Catalog,
    decoding: Decoding,
    constrained: bool,
) -> tuple[Score, float, float, float, float] | None:
    free = None
    if not constrained:
        model = getattr(coder.stages.chooser, "model", None)
        if model is None or coder.versions()["mode"] != "mentions":
            return None
        from notecoder.learning.evaluation.unconstrained import Unconstrained

        free = Unconstrained(model, decoding)
    try:
        variant = coder.using(decoding=decoding, chooser=free)
    except NotecoderError:
        return None
    seconds = []

    def code(note: LabelledNote) -> CodedNote:
        started = time.perf_counter()
        try:
            return variant.code(note.text, note_id=note.id)
        finally:
            seconds.append(time.perf_counter() - started)

    result = evaluate(notes, code, catalog)
    nothing = Score(0.0, 0.0, 0.0, 0)
    return (
        result.scores.get("code and context", {}).get("F1", nothing),
        result.scores.get("not marked for review", {}).get("right", nothing).value,
        result.format_errors.total() + (free.made_up if free else 0),
        len(result.failures),
        mean(seconds),
    )
