"""Posts JSON to a model's server, and tries again where that may help."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from urllib.parse import urlsplit

import httpx
import simplejson
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from notecoder.common.json import Json
from notecoder.common.retries import asked_wait, backoff
from notecoder.generation.backends.credentials import auth_of
from notecoder.generation.backends.server import (
    KEY_VARIABLE,
    PassingError,
    Server,
    ServerError,
    base_of,
    is_local,
)

ATTEMPTS, FIRST_WAIT, LONGEST_WAIT = 5, 0.5, 120.0
_CONNECT_SECONDS = 10.0
_PASSING = (408, 409, 429)
_HINTS = {
    400: "It may not know this model, or the prompt may be too long for it.",
    401: f"Check the key, in {KEY_VARIABLE} or the provider's own variable, or the sign-in.",
    403: "The key or the account may not use this model.",
    404: "Check the model's name and the server's URL.",
    413: "The prompt is too large.",
    429: "A rate limit or a quota was reached.",
}
_LABEL = re.compile(r"[A-Za-z]+(?:[_.][A-Za-z]+){0,6}")


class RejectedError(ServerError):
    def __init__(self, message: str, parameter: object, code: object) -> None:
        super().__init__(message)
        #: The request's parameter that the server blames.
        self.parameter = parameter
        self.code = code


class _TryAgainError(PassingError):
    def __init__(self, message: str, asked_wait: float = 0.0) -> None:
        super().__init__(message)
        self.asked_wait = asked_wait


class Transport:
    def __init__(self, server: Server) -> None:
        self._base, self._timeout = base_of(server), server.timeout
        self.name = f"{server.backend} at {urlsplit(self._base).netloc}"
        self._client = httpx.Client(
            auth=auth_of(server),
            timeout=httpx.Timeout(server.timeout, connect=_CONNECT_SECONDS),
            # A proxy from the environment cannot read TLS. It could read anything else.
            trust_env=self._base.startswith("https:") and not is_local(server),
            follow_redirects=False,
        )

    def post(self, path: str, headers: Mapping[str, str], body: Json) -> Json:
        content, timeouts = simplejson.dumps(body), count(1)
        headers = {"Content-Type": "application/json", **headers}
        retrying = Retrying(
            retry=retry_if_exception_type(_TryAgainError),
            stop=stop_after_attempt(ATTEMPTS),
            wait=_wait,
            reraise=True,
        )
        return retrying(self._attempt, path, headers, content, timeouts)

    def _attempt(
        self, path: str, headers: Mapping[str, str], content: str, timeouts: Iterator[int]
    ) -> Json:
        try:
            reply = self._client.post(self._base + path, content=content, headers=headers)
        except httpx.ReadTimeout:
            kind = _TryAgainError if next(timeouts) == 1 else PassingError
            raise kind(f"{self.name} gave no answer in {self._timeout:g} seconds.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = type(error).__name__
            raise _TryAgainError(f"{self.name} cannot be reached ({cause}).") from None
        if not reply.is_success:
            raise self._fault(reply)
        return _parsed(reply)

    def _fault(self, reply: httpx.Response) -> ServerError:
        error = _error_of(reply)
        of_aws = reply.headers.get("x-amzn-errortype", "").partition(":")[0]
        labels = (*(error.get(key) for key in ("code", "status", "type")), of_aws)
        label = next((f" ({x})" for x in labels if isinstance(x, str) and _LABEL.fullmatch(x)), "")
        hint = "Redirects are not followed." if reply.is_redirect else _HINTS.get(reply.status_code)
        message = f"{self.name} answered {reply.status_code}{label}. {hint or ''}"
        if not _may_pass(reply):
            return RejectedError(message.strip(), error.get("param"), error.get("code"))
        if (asked := asked_wait(reply) or 0.0) > LONGEST_WAIT:
            return PassingError(message.strip())
        return _TryAgainError(message.strip(), asked)


def _wait(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return getattr(error, "asked_wait", 0.0) or backoff(FIRST_WAIT)(state)


def _parsed(reply: httpx.Response) -> Json:
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return None


def _error_of(reply: httpx.Response) -> dict[str, Json]:
    body = _parsed(reply)
    error = body.get("error", body) if isinstance(body, dict) else None
    return error if isinstance(error, dict) else {}


def _may_pass(reply: httpx.Response) -> bool:
    if (told := reply.headers.get("x-should-retry")) in ("true", "false"):
        return bool(told == "true")
    is_unpaid = _error_of(reply).get("code") == "insufficient_quota"
    return not is_unpaid and (reply.status_code in _PASSING or reply.is_server_error)
