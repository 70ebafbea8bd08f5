"""Says who asks: by a key, or by what a cloud's own library finds."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import Any, TypeAlias

import httpx

from notecoder.generation.backends.server import Server, ServerError, key_of

_Headers: TypeAlias = Callable[[httpx.Request], Mapping[str, str]]
_KEY_HEADERS = {"anthropic": "x-api-key", "gemini": "x-goog-api-key", "azure": "api-key"}


def auth_of(server: Server) -> Callable[[httpx.Request], httpx.Request]:
    """httpx calls it at each attempt, so a token or a signature is never stale."""
    key, backend, lock = key_of(server), server.backend, Lock()
    if key or backend not in _CLOUDS:
        headers_of = _by_key(backend, key)
    else:
        with _signing_in(backend):
            headers_of = _CLOUDS[backend](server)

    def sign(request: httpx.Request) -> httpx.Request:
        # Requests that run together then share one refresh.
        with lock, _signing_in(backend):
            request.headers.update(headers_of(request))
        return request

    return sign


def _by_key(backend: str, key: str) -> _Headers:
    name = _KEY_HEADERS.get(backend)
    headers = {name: key} if name else {"Authorization": f"Bearer {key}"}
    return lambda _: headers if key else {}


def _by_entra(_: Server) -> _Headers:
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    scope = "https://cognitiveservices.azure.com/.default"
    token = get_bearer_token_provider(DefaultAzureCredential(), scope)
    token()  # so that a job with no credentials stops before its first note
    return lambda _: {"Authorization": f"Bearer {token()}"}


def _by_sigv4(server: Server) -> _Headers:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import NoCredentialsError
    from botocore.session import Session

    region = server.region
    assert region is not None
    if not (credentials := Session().get_credentials()):
        raise NoCredentialsError
    credentials.get_frozen_credentials()  # a role's are fetched only at their first use

    def headers_of(request: httpx.Request) -> Mapping[str, str]:
        kind = {"Content-Type": request.headers["Content-Type"]}
        signed = AWSRequest(request.method, str(request.url), kind, request.content)
        SigV4Auth(credentials.get_frozen_credentials(), "bedrock", region).add_auth(signed)
        return dict(signed.headers.items())

    return headers_of


def _by_google(_: Server) -> _Headers:
    import google.auth
    from google.auth.transport.requests import Request

    credentials: Any  # its methods have no annotations
    credentials, _project = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
    transport = Request()
    credentials.refresh(transport)

    def headers_of(_: httpx.Request) -> Mapping[str, str]:
        # `before_request` would do both steps, but may also call a further host of Google's.
        if not credentials.valid:
            credentials.refresh(transport)
        headers: dict[str, str] = {}
        credentials.apply(headers)
        return headers

    return headers_of


_CLOUDS = {"azure": _by_entra, "bedrock": _by_sigv4, "vertex": _by_google}
_HINTS = {
    "azure": "Set AZURE_OPENAI_API_KEY, or sign in to Entra ID, as with `az login`.",
    "bedrock": "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
    "vertex": "Set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`.",
}


@contextmanager
def _signing_in(backend: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise ServerError(
            f"Signing in to {backend} needs an extra: pip install 'notecoder[{backend}]'"
        ) from None
    except Exception as error:  # each library raises many kinds, whose text may quote a secret
        cause = f"Signing in to {backend} failed ({type(error).__name__})."
        raise ServerError(f"{cause} {_HINTS.get(backend, '')}".strip()) from None
