"""Which server runs the model, and whether text may leave this machine for it."""

import math
import os
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from notecoder.common.errors import NotecoderError
from notecoder.common.http import is_loopback

KEY_VARIABLE = "NOTECODER_API_KEY"


class ServerError(NotecoderError):
    """The message gives a status and a cause. It never quotes a reply, which may quote a note."""


class PassingError(ServerError):
    """The server was down or busy, so a later try may work."""


class _Usual(NamedTuple):
    url: str
    key_variable: str | None = None


BACKENDS = {
    "llama.cpp": _Usual("http://127.0.0.1:8080/v1"),
    "vllm": _Usual("http://127.0.0.1:8000/v1"),
    "sglang": _Usual("http://127.0.0.1:30000/v1"),
    "ollama": _Usual("http://127.0.0.1:11434/v1"),
    "openai": _Usual("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "mistral": _Usual("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "anthropic": _Usual("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "gemini": _Usual("https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY"),
}


@dataclass(frozen=True)
class Server:
    """Raises `NotecoderError` for a host other than this machine, unless `allow_remote` is set."""

    #: llama.cpp, vllm, sglang, ollama, openai, mistral, anthropic or gemini.
    backend: str
    #: The API's base. It defaults to the back end's usual one.
    url: str | None = None
    _: KW_ONLY
    allow_remote: bool = False
    #: It defaults to NOTECODER_API_KEY or, at a provider's own host, that provider's variable.
    api_key: str | None = field(default=None, repr=False)
    #: Seconds to wait for one answer.
    timeout: float = 300.0

    def __post_init__(self) -> None:
        if self.backend not in BACKENDS:
            raise ServerError(f"The back end must be one of: {', '.join(BACKENDS)}.")
        if not 0 < self.timeout < math.inf:
            raise ServerError("The time-out must be a number of seconds above 0.")
        if not (is_local(self) or self.allow_remote):
            raise needs_leave(f"{urlsplit(base_of(self)).hostname} is not this machine")


def needs_leave(cause: str) -> ServerError:
    return ServerError(
        f"{cause}, and notes are patient data. "
        "To send them there, pass --allow-remote (in Python, allow_remote=True)."
    )


def base_of(server: Server) -> str:
    usual = BACKENDS[server.backend].url
    try:
        parts = urlsplit(server.url or usual)
        is_plain = parts.port != 0 and not (parts.query or parts.fragment or "@" in parts.netloc)
    except ValueError:
        is_plain = False
    if not (is_plain and parts.scheme in ("http", "https") and parts.hostname):
        raise ServerError(
            f"Give the server as a URL such as {usual}, with no password or query. "
            f"A key goes in {KEY_VARIABLE}."
        )
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/') or urlsplit(usual).path}"


def is_local(server: Server) -> bool:
    return is_loopback(urlsplit(base_of(server)).hostname or "")


def key_of(server: Server) -> str:
    usual = BACKENDS[server.backend]
    own = usual.key_variable if base_of(server) == usual.url else None
    key = (server.api_key or os.environ.get(KEY_VARIABLE) or os.environ.get(own or "", "")).strip()
    if own and not key:
        raise ServerError(f"{server.backend} needs a key. Set {own}.")
    if not (key.isascii() and key.isprintable()):
        raise ServerError("The API key holds characters that no key has.")
    return key
