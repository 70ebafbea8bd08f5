"""The Prefect server of a command: the user's own, or a temporary one."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings

from notecoder.common.errors import NotecoderError
from notecoder.sources.walk import shown

#: Ends a process once its own input closes, as it does when we are killed.
_REAPER = "import os, sys; sys.stdin.read(); os.kill(int(sys.argv[1]), 15)"


def start_server() -> str:
    """Start Prefect's temporary server on loopback, for as long as this process lasts.

    Call it in a thread of its own: the server inherits that thread's blocked signals.
    """
    from prefect.server.api.server import SubprocessASGIServer

    class Server(SubprocessASGIServer):
        def _run_uvicorn_command(self) -> subprocess.Popen[bytes]:
            process = super()._run_uvicorn_command()
            command = [sys.executable, "-I", "-S", "-c", _REAPER, str(process.pid)]
            self.reaper = subprocess.Popen(
                command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            return process

    if sys.platform != "win32":
        # Ctrl-C must not stop the server first, or the flow retries for minutes to report its end.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    server = Server()
    server.start()
    return server.api_url


@contextmanager
def using(api_url: str) -> Iterator[None]:
    with temporary_settings({PREFECT_API_URL: api_url}):
        with get_client(sync_client=True) as client:
            try:
                client.hello().raise_for_status()
            except (httpx.HTTPError, httpx.InvalidURL):
                raise NotecoderError(
                    f"{shown(api_url)}: no Prefect server answers there, or it needs "
                    "PREFECT_API_KEY or PREFECT_API_AUTH_STRING. Its URL ends in /api."
                ) from None
        yield
