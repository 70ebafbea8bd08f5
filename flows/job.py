"""The main job: files in, an output folder out."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from notecoder.flows.settings import isolate_prefect
from notecoder.notes.files import TEXT_SUFFIXES, find_notes, shown
from notecoder.outputs.folder import open_output
from notecoder.outputs.report import Report
from notecoder.terminologies.errors import NotecoderError


def run_job(
    paths: Sequence[Path],
    out: Path,
    home: Path,
    progress: Callable[[int, int], None],
    settings: Mapping[str, Any],
) -> Report:
    """`progress` gets the number of notes done and their total, from when the model is loaded.

    `settings` are the arguments of `Coder`.
    """
    started = time.perf_counter()
    files, passed_over = find_notes(paths, out)
    if not files:
        suffixes = ", ".join(filter(None, TEXT_SUFFIXES))
        raise NotecoderError(f"{', '.join(map(shown, paths))}: no text files ({suffixes}) found.")
    if len(files) == 1 and not files[0].path.exists():
        raise NotecoderError(f"{shown(files[0].path)}: no such file or folder.")
    with open_output(out) as output:
        isolate_prefect(home)
        from notecoder.flows.code_notes import run_flow, start_server

        with ThreadPoolExecutor() as background:
            server = background.submit(start_server)
            from notecoder.coder import Coder
            from notecoder.flows.batch import Batch

            coder = Coder(home=home, **settings)
        report = output.report
        report.notes_seen, report.passed_over = len(files), list(map(shown, passed_over))
        report.versions = coder.versions()
        report.add_time("start", time.perf_counter() - started)

        def show_progress() -> None:
            progress(report.notes_coded + len(report.failures), len(files))

        show_progress()
        run_flow(Batch(files, coder, output, show_progress), server.result())
        report.add_time("total", time.perf_counter() - started)
    return report
