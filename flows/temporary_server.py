"""Prefect's temporary server, for a command that names none."""

import signal
import subprocess
import sys

from prefect.server.api.server import SubprocessASGIServer

#: Ends a process once its own input closes, as it does when we are killed.
_REAPER = "import os, sys; sys.stdin.read(); os.kill(int(sys.argv[1]), 15)"


class _Server(SubprocessASGIServer):
    def _run_uvicorn_command(self) -> subprocess.Popen[bytes]:
        process = super()._run_uvicorn_command()
        command = [sys.executable, "-I", "-S", "-c", _REAPER, str(process.pid)]
        self.reaper = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        return process


def start_server() -> str:
    """Start it on loopback, for as long as this process lasts.

    Call it in a thread of its own: the server inherits that thread's blocked signals.
    """
    if sys.platform != "win32":
        # Ctrl-C must not stop the server first, or the flow retries for minutes to report its end.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    server = _Server()
    server.start()
    return server.api_url
