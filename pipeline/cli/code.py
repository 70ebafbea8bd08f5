"""`notecoder code`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from notecoder.cli.console import SOME_FAILED, clear_errors, new_table, rich_console, say, tell
from notecoder.cli.options import with_coder_options
from notecoder.defaults import default_home

if TYPE_CHECKING:
    from notecoder.outputs.report import Report

_FAILURES_SHOWN = 20
_PROGRESS_LINES = 10


@with_coder_options
def code(
    settings: dict[str, Any],
    notes: Annotated[
        list[Path], typer.Argument(help="Text files, or folders of them.", readable=False)
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write to.")],
) -> None:
    """Code notes into one FHIR R4 Bundle each.

    Exit status: 0 if all were coded, 1 if some failed, 2 if the job could not run.
    """
    from rich.progress import MofNCompleteColumn, Progress

    from notecoder.flows.job import run_job

    messages = rich_console(stderr=True)
    bar = Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=messages, transient=True
    )
    task = bar.add_task("Coding notes")

    def show(done: int, total: int) -> None:
        if messages.is_terminal:
            bar.start()
            bar.update(task, completed=done, total=total)
        elif done == total or done % max(1, total // _PROGRESS_LINES) == 0:
            say(f"Coding notes: {done}/{total}")

    with clear_errors():
        first_run = "indexes" if settings["server"] else "downloads it and indexes"
        say(f"Loading {settings['model']}. A first run also {first_run} the terminologies.")
        try:
            report = run_job(notes, out, default_home(), show, settings)
        finally:
            if messages.is_terminal:
                bar.stop()
    _summarize(report, out)
    if report.failures:
        raise typer.Exit(SOME_FAILED)


def _summarize(report: "Report", out: Path) -> None:
    table = new_table("resource")
    for heading in ("facts", "coded", "to review"):
        table.add_column(heading, justify="right")
    for name, counts in [*sorted(report.by_resource_type.items()), ("all", report.totals)]:
        table.add_row(name, *map(str, (counts.facts, counts.coded, counts.needs_review)))
    rich_console().print(table)
    tell(f"Coded {report.notes_coded} of {report.notes_seen} notes into {out}.")
    for failure in report.failures[:_FAILURES_SHOWN]:
        say(f"failed: {failure.file}: {failure.cause}")
    for warning, count in report.warnings.items():
        say(f"warning, in {count} of the notes: {warning}")
    for count, what in (
        (len(report.versions["not_enforced"]), "Parts of the profiles that could not be enforced"),
        (len(report.failures[_FAILURES_SHOWN:]), "More failures"),
        (len(report.passed_over), "Files passed over, as their suffix is not that of text"),
        (len(report.earlier_bundles), "Bundles left in the folder by an earlier run"),
    ):
        if count:
            say(f"{what}: {count}. See report.json.")
    drugs = [counts for name, counts in report.by_resource_type.items() if "Medication" in name]
    if uncoded := sum(counts.facts - counts.coded for counts in drugs):
        tell(f"Drugs with no code: {uncoded}. {_more_rxnorm(report)}")


def _more_rxnorm(report: "Report") -> str:
    [rxnorm] = [store for store in report.versions["terminologies"] if store["name"] == "rxnorm"]
    if not rxnorm["shipped"]:
        return "They are drug classes, misspelt, or not in the RxNorm release that you imported."
    return (
        "The shipped RxNorm is a small starter set. For the current prescribable release, "
        "which needs no account, run: notecoder terms fetch rxnorm. "
        "With no network, download it elsewhere and run: notecoder terms import PATH"
    )
