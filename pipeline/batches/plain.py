"""A batch in this process, with no Prefect: for the few notes of one patient."""

from contextlib import suppress

from notecoder.batches import worker
from notecoder.batches.batch import Batch, Outcome


def code_in_a_loop(batch: Batch) -> Outcome:
    batch.plan(worker.load(batch.work).versions)
    for number in batch.shards(1):
        with suppress(worker.TransientError):  # its result has the causes
            worker.code_shard(batch.work, number, batch.advance)
        batch.collect(number)
    return batch.finish()
