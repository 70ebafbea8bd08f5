"""Codes a batch's shards one after another, in this process."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from notecoder.batches.runs import worker
from notecoder.batches.runs.batch import Batch, Outcome


def code_shards(
    batch: Batch, versions: Mapping[str, Any], code_shard: Callable[[int], None]
) -> None:
    """A flow passes its tasks' results and calls here, so that Prefect sees and retries them."""
    batch.plan(versions)
    for number in batch.shards(1):
        with suppress(worker.TransientError):  # its result has the causes
            code_shard(number)
        batch.collect(number)


def code_in_a_loop(batch: Batch) -> Outcome:
    """With no Prefect, for the few notes of one patient."""
    work = batch.work
    code_shards(
        batch, worker.load(work).versions, lambda n: worker.code_shard(work, n, batch.advance)
    )
    return batch.finish()
