"""The main job: notes in, an output folder out."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from notecoder.batches import worker
from notecoder.batches.batch import Outcome, batch_of
from notecoder.batches.options import Options
from notecoder.flows.settings import isolate_prefect
from notecoder.terminologies.errors import NotecoderError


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
    with batch_of(paths, out, options) as batch:
        batch.progress = progress
        isolate_prefect(prefect_url)
        from notecoder.flows.coding import code_open_batch
        from notecoder.flows.servers import start_server, using

        if prefect_url is None:
            with ThreadPoolExecutor() as background:
                server = background.submit(start_server)
                if options.workers == 1:
                    worker.load(batch.work)
            prefect_url = server.result()
        with using(prefect_url):
            code_open_batch(batch)
        return batch.finish()
