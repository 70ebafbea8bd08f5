"""The main job: notes in, an output folder out."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from notecoder.batches.runs import worker
from notecoder.batches.runs.batch import Batch, Outcome, batch_of
from notecoder.batches.runs.options import Options
from notecoder.common.errors import NotecoderError
from notecoder.flows.settings import isolate_prefect


def run_job(
    paths: Sequence[str],
    out: Path,
    options: Options,
    prefect_url: str | None,
    progress: Callable[[int, int], None],
) -> Outcome:
    """`progress` gets the number of notes done and their total, from when the model is loaded."""
    if options.cluster and not prefect_url:
        raise NotecoderError("--cluster needs --prefect: a Prefect server that its workers reach.")
    with ExitStack() as stack:
        if prefect_url:
            # First, since a source's secret may be one of its blocks.
            stack.enter_context(_using(prefect_url))
        batch = stack.enter_context(batch_of(paths, out, options))
        batch.progress = progress
        if not prefect_url:
            stack.enter_context(_using(_temporary_server(batch)))
        from notecoder.flows.coding import code_open_batch

        code_open_batch(batch)
        return batch.finish()


def _using(api_url: str) -> AbstractContextManager[None]:
    isolate_prefect(api_url)
    from notecoder.flows.servers import using

    return using(api_url)


def _temporary_server(batch: Batch) -> str:
    isolate_prefect()
    # Imported before the thread starts: Python 3.11 can fail when two threads parse source at once.
    from notecoder.flows.temporary_server import start_server

    with ThreadPoolExecutor() as background:
        server = background.submit(start_server)
        if batch.options.workers == 1:
            worker.load(batch.work)
    return server.result()
