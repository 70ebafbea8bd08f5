"""Runs the `notecoder` command: in this process, or in its own."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
from typer.testing import CliRunner

from notecoder.cli import app

COMMAND = str(Path(sys.executable).with_name("notecoder"))


def run(home, *arguments):
    environment = {"NOTECODER_HOME": str(home)}
    return CliRunner().invoke(
        app, list(map(str, arguments)), env=environment, catch_exceptions=False
    )


@contextmanager
def serving(home, *arguments, **environment):
    """A client of `notecoder serve` on a free loopback port."""
    environment = os.environ | {"NOTECODER_HOME": str(home), **environment}
    command = [COMMAND, "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().removeprefix("Listening on ").strip()
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.terminate()
        assert server.stderr.read() == ""


def run_apart(home, *arguments):
    environment = os.environ | {"NOTECODER_HOME": str(home)}
    return subprocess.run([COMMAND, *arguments], env=environment, capture_output=True, text=True)
