"""`notecoder eval`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from notecoder.cli.console import SOME_FAILED, clear_errors, progress_bar, say, show_table, tell
from notecoder.cli.options import Model, Profiles, ValueSets, value_sets_of
from notecoder.defaults import DEFAULT_MODEL, default_home

if TYPE_CHECKING:
    from notecoder.bundles.coded_note import CodedNote
    from notecoder.evaluation.claims import LabelledNote
    from notecoder.evaluation.run import Evaluation


def evaluate(
    gold: Annotated[
        Path, typer.Argument(help="Labels as JSONL, CSV, brat or Bundles, or their folder.")
    ],
    notes: Annotated[
        Path | None, typer.Option(help="The folder of the notes, if the labels lack their text.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="A folder for scores.json, errors.csv and precision.svg."),
    ] = None,
    model: Model = DEFAULT_MODEL,
    value_set: ValueSets = None,
    profile: Profiles = None,
) -> None:
    """Score a model and the terminologies in use against labelled notes.

    Exit status: 0 if all notes were coded, 1 if some failed, 2 if it could not run.
    """
    from notecoder.evaluation.gold import read_gold

    with clear_errors(), progress_bar() as progress:
        labelled = read_gold(gold, notes)
        from notecoder.coder import Coder
        from notecoder.evaluation import report, run
        from notecoder.terminologies.catalog import Catalog

        coder = Coder(model, value_sets=value_sets_of(value_set), profiles=profile or ())
        done = count()

        def code(note: "LabelledNote") -> "CodedNote":
            progress("Coding notes", next(done), len(labelled))
            return coder.code(note.text, note_id=note.id)

        result = run.evaluate(labelled, code, Catalog(default_home()))
        if out:
            report.write(result, coder.versions(), out)
    _summarize(result, coder.versions())
    if result.failures:
        raise typer.Exit(SOME_FAILED)


def _summarize(result: "Evaluation", versions: Any) -> None:
    from notecoder.evaluation.scores import calibration, calibration_error

    rows = (
        ("" if at else title, name, str(score), f"{score.size:,}")
        for title, scores in result.scores.items()
        for at, (name, score) in enumerate(scores.items())
    )
    show_table(("measure", "", "score (95% interval)", "of"), rows)
    tell(f"Calibration error: {calibration_error(calibration(result.confidences)):.2f}.")
    tell(
        "Format errors: "
        + ", ".join(f"{n} {name}" for name, n in result.format_errors.items())
        + "."
    )
    content = (
        f"{each['name']} ({'shipped' if each['shipped'] else each['source']})"
        for each in versions["terminologies"]
    )
    tell(f"Notes: {len(result.pairs):,}. Model: {versions['model']['name']}.")
    tell(f"Content: {', '.join(content)}.")
    for note_id, cause in result.failures.items():
        say(f"failed: {note_id}: {cause}")
