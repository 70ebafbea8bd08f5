"""HTTP with retries. It tells a request that surely did nothing from one that may have."""

import logging
import ssl
import time
from collections.abc import Callable, Mapping
from typing import Any

import httpx
import simplejson
from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt

from notecoder.common.errors import NotecoderError
from notecoder.common.http import is_loopback
from notecoder.common.json import Json
from notecoder.common.retries import asked_wait, backoff
from notecoder.ehr.access import Access, AccessError

ATTEMPTS, FIRST_WAIT, LONGEST_WAIT = 8, 0.1, 900.0
MAX_REPLY_BYTES = 256 << 20
_TURNED_AWAY = (408, 429)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)

# It logs each URL, and a search's URL names the patient.
logging.getLogger("httpx").setLevel(logging.WARNING)


class UnavailableError(NotecoderError):
    """Every attempt failed, and none changed anything."""


class UnsureError(NotecoderError):
    """A write may or may not have been made."""

    def __init__(self, cause: str, is_over: bool) -> None:
        super().__init__(cause)
        #: Whether the server itself answered, so that it is not still working on it.
        self.is_over = is_over


class Wire:
    def __init__(self, base: str, access: Access) -> None:
        url = httpx.URL(base)
        try:
            trust = ssl.create_default_context(cafile=access.ca_file) if access.ca_file else True
        except OSError:
            raise AccessError(f"{access.ca_file}: not a file of PEM certificates.") from None
        self._client = httpx.Client(
            timeout=access.timeout,
            verify=trust,
            # A proxy from the environment cannot read TLS. It could read anything else.
            trust_env=url.scheme == "https" and not is_loopback(url.host),
            follow_redirects=False,
        )
        self._not_before, self._origin = 0.0, origin_of(url)

    def close(self) -> None:
        self._client.close()

    def request(
        self, method: str, url: str, headers: Mapping[str, str], **body: Any
    ) -> httpx.Request:
        return self._client.build_request(method, url, headers=headers, **body)

    def read(self, make: Callable[[], httpx.Request]) -> httpx.Response:
        """For a request that is harmless to repeat."""
        return self._attempts(make, is_repeatable=True)

    def write(self, make: Callable[[], httpx.Request]) -> httpx.Response:
        """Repeats a request only where it was turned away unread."""
        return self._attempts(make, is_repeatable=False)

    def _attempts(self, make: Callable[[], httpx.Request], is_repeatable: bool) -> httpx.Response:
        again = (UnavailableError, UnsureError) if is_repeatable else (UnavailableError,)
        retrying = Retrying(
            retry=retry_if_result(lambda outcome: isinstance(outcome, again)),
            stop=stop_after_attempt(ATTEMPTS),
            wait=backoff(FIRST_WAIT),
            retry_error_callback=self._give_up,
        )
        outcome = retrying(self._attempt, make)
        if isinstance(outcome, NotecoderError):
            raise outcome
        return outcome

    def _give_up(self, state: RetryCallState) -> NotecoderError:
        cause = state.outcome and state.outcome.result()
        return UnavailableError(f"{self._origin} {cause}, {ATTEMPTS} times")

    def _attempt(self, make: Callable[[], httpx.Request]) -> httpx.Response | NotecoderError:
        # A wait that the server asked for holds for every request, not just the one it refused.
        time.sleep(max(0.0, self._not_before - time.monotonic()))
        request = make()
        self._origin = origin_of(request.url)
        try:
            reply = self._exchange(request)
        except _NEVER_SENT as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise AccessError(
                    f"The certificate of {self._origin} cannot be verified. "
                    "If your own authority signed it, name that with --ca-file."
                ) from None
            return UnavailableError("cannot be reached")
        except httpx.HTTPError as error:
            return UnsureError(f"gave no answer ({type(error).__name__})", is_over=False)
        status = reply.status_code
        if status not in _TURNED_AWAY and (not reply.is_server_error or status == 501):
            return reply
        wait = asked_wait(reply) or 0.0
        if wait > LONGEST_WAIT and status in _TURNED_AWAY:
            raise AccessError(f"The server asks for a wait of {wait:.0f} seconds. Run again then.")
        self._not_before = time.monotonic() + min(wait, LONGEST_WAIT)
        if status in _TURNED_AWAY:
            return UnavailableError(f"answered {status}")
        # Any other status of this class comes from a gateway, behind which work may go on.
        return UnsureError(f"answered {status}", is_over=status == 500)

    def _exchange(self, request: httpx.Request) -> httpx.Response:
        reply, content = self._client.send(request, stream=True), bytearray()
        try:
            for chunk in reply.iter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise httpx.DecodingError("too long")
        finally:
            reply.close()
        reply.headers.pop("content-encoding", None)
        return httpx.Response(
            reply.status_code, headers=reply.headers, content=bytes(content), request=request
        )


def origin_of(url: httpx.URL | str) -> str:
    parsed = httpx.URL(url)
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def json_of(reply: httpx.Response) -> dict[str, Json]:
    try:
        body = simplejson.loads(reply.content, use_decimal=True)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}
