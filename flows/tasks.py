"""The tasks of a batch. They get a folder and a number, and no error of theirs quotes a note."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun

from notecoder.batches.runs import worker
from notecoder.common.errors import NotecoderError
from notecoder.flows import in_process

RETRY_SECONDS = [2.0, 20.0]


@contextmanager
def without_content() -> Iterator[None]:
    """Prefect stores and logs an error's text, and that of each error behind it."""
    try:
        yield
        return
    except Exception as error:
        clean: Exception
        if isinstance(error, OSError) and error.errno:
            clean = OSError(error.errno, error.strerror)
        else:
            kind = (
                worker.TransientError
                if isinstance(error, worker.TransientError)
                else NotecoderError
            )
            clean = kind(worker.cause_of(error))
    try:
        raise clean from None
    finally:
        clean.__context__ = None


def _is_transient(_: Task[..., Any], __: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), worker.TransientError)


@task(name="load-model", cache_policy=NO_CACHE, persist_result=False, log_prints=False)
def load_model(work: str) -> dict[str, Any]:
    with without_content():
        return worker.load(Path(work)).versions


@task(
    name="code-shard",
    cache_policy=NO_CACHE,
    persist_result=False,
    log_prints=False,
    retries=len(RETRY_SECONDS),
    retry_delay_seconds=RETRY_SECONDS,
    retry_condition_fn=_is_transient,
)
def code_shard(work: str, number: int) -> None:
    with without_content():
        worker.code_shard(Path(work), number, in_process.WATCHERS.get(work, lambda: None))
