"""Posts JSON to a model's server, and tries again where that may help."""

import email.utils
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import simplejson

from notecoder.profiles.grammar import Json
from notecoder.remote.server import (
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
    401: f"Check the key, in {KEY_VARIABLE} or the provider's own variable.",
    403: "The key may not use this model.",
    404: "Check the model's name and the server's URL.",
    413: "The prompt is too large.",
    429: "A rate limit or a quota was reached.",
}
_LABEL = re.compile(r"[A-Za-z]+(?:[_.][A-Za-z]+){0,6}")


class RejectedError(ServerError):
    def __init__(self, message: str, parameter: object) -> None:
        super().__init__(message)
        #: The request's parameter that the server blames.
        self.parameter = parameter


class Transport:
    def __init__(self, server: Server) -> None:
        self._base, self._timeout = base_of(server), server.timeout
        self.name = f"{server.backend} at {urlsplit(self._base).netloc}"
        self._client = httpx.Client(
            timeout=httpx.Timeout(server.timeout, connect=_CONNECT_SECONDS),
            # A proxy from the environment cannot read TLS. It could read anything else.
            trust_env=self._base.startswith("https:") and not is_local(server),
            follow_redirects=False,
        )

    def post(self, path: str, headers: Mapping[str, str], body: Json) -> Json:
        content, timeouts = simplejson.dumps(body), 0
        headers = {"Content-Type": "application/json", **headers}
        for attempt in range(1, ATTEMPTS + 1):
            wait: float | None = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.75, 1)
            try:
                reply = self._client.post(self._base + path, content=content, headers=headers)
            except httpx.ReadTimeout:
                fault: ServerError = PassingError(
                    f"{self.name} gave no answer in {self._timeout:g} seconds."
                )
                timeouts += 1
                wait = wait if timeouts < 2 else None
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                fault = PassingError(f"{self.name} cannot be reached ({type(error).__name__}).")
            else:
                if reply.is_success:
                    return _parsed(reply)
                fault = self._fault(reply)
                wait = (asked_wait(reply) or wait) if _may_pass(reply) else None
            if wait is None or wait > LONGEST_WAIT or attempt == ATTEMPTS:
                break
            time.sleep(wait)
        raise fault

    def _fault(self, reply: httpx.Response) -> ServerError:
        error = _error_of(reply)
        labels = (error.get(key) for key in ("code", "status", "type"))
        label = next((f" ({x})" for x in labels if isinstance(x, str) and _LABEL.fullmatch(x)), "")
        hint = "Redirects are not followed." if reply.is_redirect else _HINTS.get(reply.status_code)
        message = f"{self.name} answered {reply.status_code}{label}. {hint or ''}"
        if _may_pass(reply):
            return PassingError(message.strip())
        return RejectedError(message.strip(), error.get("param"))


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


def asked_wait(reply: httpx.Response) -> float | None:
    """From Retry-After, as seconds or a date, or from Gemini's RetryInfo."""
    after = reply.headers.get("retry-after", "")
    if delay := re.search(r'"retryDelay"\s*:\s*"([\d.]+)s"', reply.text):
        after = after or delay[1]
    if re.fullmatch(r"\d+(\.\d+)?", after):
        return float(after)
    with suppress(ValueError):
        return max(0.0, email.utils.parsedate_to_datetime(after).timestamp() - time.time())
    return None
