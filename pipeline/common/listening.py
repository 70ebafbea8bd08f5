"""Runs a web application on a port. It logs no request, since one can hold patient data."""

import socket
from collections.abc import Callable

import uvicorn
from starlette.applications import Starlette

from notecoder.common.errors import NotecoderError


def listen(application: Starlette, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Runs until it is stopped. `ready` gets the base URL."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise NotecoderError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    with listener:
        # Without this, each answer's body waits for the client to acknowledge its header.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        config = uvicorn.Config(application, access_log=False, log_level="critical")
        uvicorn.Server(config).run([listener])
