"""The flow that codes a batch."""

import uuid
from contextlib import suppress
from pathlib import Path

from prefect import flow

from notecoder.batches.batch import Batch, batch_of
from notecoder.batches.options import Options
from notecoder.batches.worker import TransientError
from notecoder.flows import in_process
from notecoder.flows.summary import publish_coding
from notecoder.flows.tasks import code_shard, load_model, without_content
from notecoder.outputs.report import Report


@flow(name="code-notes", persist_result=False, log_prints=False)
def code_notes(notes: list[str], out: str, options: Options | None = None) -> dict[str, int]:
    """Codes the notes at these paths or URLs into the folder `out`, and counts them."""
    with without_content(), batch_of(notes, Path(out), options or Options()) as batch:
        return counts_of(run(batch))


def code_open_batch(batch: Batch) -> None:
    """The same flow, for the command line: Prefect gets a random id in place of the paths."""
    batch_id = uuid.uuid4().hex
    in_process.BATCHES[batch_id] = batch
    try:
        _code_open_batch(batch_id)
    finally:
        del in_process.BATCHES[batch_id]


@flow(name="code-notes", persist_result=False, log_prints=False)
def _code_open_batch(batch_id: str) -> None:
    with without_content():
        run(in_process.BATCHES[batch_id])


def run(batch: Batch) -> Report:
    if batch.options.cluster or batch.options.workers > 1:
        from notecoder.flows.clusters import code_on_dask

        code_on_dask(batch)
    else:
        _code_here(batch)
    report = batch.finish().report
    publish_coding(report)
    return report


def counts_of(report: Report) -> dict[str, int]:
    return {
        "seen": report.notes_seen,
        "coded": report.notes_coded,
        "unchanged": report.notes_unchanged,
        "failed": report.notes_failed,
        "skipped": sum(report.notes_skipped.values()),
    }


def _code_here(batch: Batch) -> None:
    work = str(batch.work)
    batch.plan(load_model(work))
    in_process.WATCHERS[work] = batch.advance
    try:
        for number in batch.shards(1):
            with suppress(TransientError):  # its result has the causes
                code_shard(work, number)
            batch.collect(number)
    finally:
        del in_process.WATCHERS[work]
