"""The Prefect flow of the main job. Import it only after `isolate_prefect`."""

import signal
import sys
import uuid
from typing import TYPE_CHECKING

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.server.api.server import SubprocessASGIServer
from prefect.settings import PREFECT_API_URL, temporary_settings

if TYPE_CHECKING:
    from notecoder.flows.batch import Batch

_BATCHES: dict[str, "Batch"] = {}


@task(name="code-shard", cache_policy=NO_CACHE, persist_result=False)
def code_shard(batch_id: str, shard: int) -> None:
    _BATCHES[batch_id].code_shard(shard)


@flow(name="code-notes", persist_result=False)
def code_notes(batch_id: str) -> None:
    for shard in _BATCHES[batch_id].shards:
        code_shard(batch_id, shard)


def start_server() -> str:
    """Start Prefect's temporary server on loopback, for as long as this process lasts.

    Call it in a thread of its own: the server inherits that thread's blocked signals.
    """
    if sys.platform != "win32":
        # Ctrl-C must not stop the server first, or the flow retries for minutes to report its end.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    server = SubprocessASGIServer()
    server.start()
    return server.api_url


def run_flow(batch: "Batch", api_url: str) -> None:
    batch_id = uuid.uuid4().hex
    _BATCHES[batch_id] = batch
    try:
        with temporary_settings({PREFECT_API_URL: api_url}):
            code_notes(batch_id)
    finally:
        del _BATCHES[batch_id]
