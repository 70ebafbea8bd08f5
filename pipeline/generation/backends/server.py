"""Which server runs the model, and whether text may leave this machine for it."""

import math
import os
import re
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from notecoder.common.errors import NotecoderError
from notecoder.common.http import is_loopback
from notecoder.generation.backends.efforts import EFFORTS

KEY_VARIABLE = "NOTECODER_API_KEY"


class ServerError(NotecoderError):
    """The message gives a status and a cause. It never quotes a reply, which may quote a note."""


class PassingError(ServerError):
    """The server was down or busy, so a later try may work."""


class _Usual(NamedTuple):
    url: str
    key_variable: str | None = None
    #: Whether it can sign in through its maker's library, with no key.
    is_cloud: bool = False
    #: The fields of `Server` that it cannot do without.
    needs: tuple[str, ...] = ()


BACKENDS = {
    "llama.cpp": _Usual("http://127.0.0.1:8080/v1"),
    "vllm": _Usual("http://127.0.0.1:8000/v1"),
    "sglang": _Usual("http://127.0.0.1:30000/v1"),
    "ollama": _Usual("http://127.0.0.1:11434/v1"),
    "openai": _Usual("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "mistral": _Usual("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "anthropic": _Usual("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "gemini": _Usual("https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY"),
    "azure": _Usual(
        "https://RESOURCE.openai.azure.com/openai", "AZURE_OPENAI_API_KEY", True, ("url",)
    ),
    "bedrock": _Usual(
        "https://bedrock-runtime.{}.amazonaws.com", "AWS_BEARER_TOKEN_BEDROCK", True, ("region",)
    ),
    "vertex": _Usual("https://{}-aiplatform.googleapis.com/v1", None, True, ("region", "project")),
}
_VERTEX_WIDE = {
    "global": "https://aiplatform.googleapis.com/v1",
    "us": "https://aiplatform.us.rep.googleapis.com/v1",
    "eu": "https://aiplatform.eu.rep.googleapis.com/v1",
}
#: These go into the URL, so none may hold what could change its host or its path.
_PARTS = {
    "region": (("bedrock", "vertex"), r"[a-z][a-z0-9-]*"),
    "project": (("vertex",), r"[a-z0-9][a-z0-9.:-]*"),
    "api_version": (("azure",), r"\d{4}-\d\d-\d\d(-preview)?"),
}


@dataclass(frozen=True)
class Server:
    """Raises `NotecoderError` for a host other than this machine, unless `allow_remote` is set."""

    #: llama.cpp, vllm, sglang, ollama, openai, mistral, anthropic, gemini,
    #: azure, bedrock or vertex.
    backend: str
    #: The API's base. It defaults to the back end's usual one.
    url: str | None = None
    _: KW_ONLY
    allow_remote: bool = False
    #: It defaults to NOTECODER_API_KEY or, at a provider's own host, that provider's variable.
    api_key: str | None = field(default=None, repr=False)
    #: Seconds to wait for one answer.
    timeout: float = 300.0
    #: How long the model thinks: none, minimal, low, medium or high. By default, its own.
    effort: str | None = None
    #: For bedrock and vertex. It picks where notes go, so the environment cannot set it.
    region: str | None = None
    #: For vertex: the Google Cloud project's id.
    project: str | None = None
    #: For azure, such as 2024-10-21. Without it the v1 API is used.
    api_version: str | None = None

    def __post_init__(self) -> None:
        if self.backend not in BACKENDS:
            raise ServerError(f"The back end must be one of: {', '.join(BACKENDS)}.")
        if not 0 < self.timeout < math.inf:
            raise ServerError("The time-out must be a number of seconds above 0.")
        if self.effort not in (None, *EFFORTS):
            raise ServerError(f"The effort must be one of: {', '.join(EFFORTS)}.")
        _check_parts(self)
        if is_local(self):
            return
        if not self.allow_remote:
            raise needs_leave(f"{urlsplit(base_of(self)).hostname} is not this machine")
        if BACKENDS[self.backend].is_cloud and not base_of(self).startswith("https:"):
            raise ServerError(f"{self.backend} needs an https URL, as it is sent credentials.")


def _check_parts(server: Server) -> None:
    def named(name: str) -> str:
        flag = "server" if name == "url" else name.replace("_", "-")
        return f"--{flag} (in Python, {name}=)"

    for name in BACKENDS[server.backend].needs:
        if not getattr(server, name):
            raise ServerError(f"{server.backend} needs {named(name)}.")
    for name, (backends, pattern) in _PARTS.items():
        if (value := getattr(server, name)) is None:
            continue
        if server.backend not in backends:
            raise ServerError(f"{named(name)} is only for {' and '.join(backends)}.")
        if not re.fullmatch(pattern, value):
            raise ServerError(f"{named(name)} is not of a form that {server.backend} uses.")


def needs_leave(cause: str) -> ServerError:
    return ServerError(
        f"{cause}, and notes are patient data. "
        "To send them there, pass --allow-remote (in Python, allow_remote=True)."
    )


def _usual_url(server: Server) -> str:
    if server.backend == "vertex" and server.region in _VERTEX_WIDE:
        return _VERTEX_WIDE[server.region]
    return BACKENDS[server.backend].url.format(server.region)


def base_of(server: Server) -> str:
    usual = _usual_url(server)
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
    path = parts.path.rstrip("/") or urlsplit(usual).path
    if server.backend == "azure":
        path = path.removesuffix("/v1")  # Azure shows it, but its dated API stands beside it
    return f"{parts.scheme}://{parts.netloc}{path}"


def is_local(server: Server) -> bool:
    return is_loopback(urlsplit(base_of(server)).hostname or "")


def key_of(server: Server) -> str:
    usual = BACKENDS[server.backend]
    # Azure has no host but the one that its user names.
    is_own = "url" in usual.needs or base_of(server) == _usual_url(server)
    own = usual.key_variable if is_own else None
    key = (server.api_key or os.environ.get(KEY_VARIABLE) or os.environ.get(own or "", "")).strip()
    if own and not (key or usual.is_cloud):
        raise ServerError(f"{server.backend} needs a key. Set {own}.")
    if not (key.isascii() and key.isprintable()):
        raise ServerError("The API key holds characters that no key has.")
    return key
