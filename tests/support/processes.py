"""Servers in processes of their own, on loopback."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, log, **options):
    """It is killed at the end, with all that it started."""
    with log.open("w") as file:
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=file,
            stderr=file,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            **options,
        )
        process.log = log
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def until(condition, *processes, patience=600):
    """The patience only keeps a broken test from hanging."""
    deadline = time.monotonic() + patience
    while True:
        with suppress(httpx.TransportError):
            if result := condition():
                return result
        for process in processes:
            assert process.poll() is None, process.log.read_text()[-3000:]
        assert time.monotonic() < deadline
        time.sleep(0.05)
