"""Reads, searches and writes on one FHIR server. No request leaves its host."""

from collections.abc import Callable, Iterator, Mapping
from typing import Self
from urllib.parse import quote, urlencode, urljoin, urlsplit

import httpx
import simplejson

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.ehr.access import Access, AccessError, checked_url
from notecoder.ehr.auth import Tokens
from notecoder.ehr.wire import Wire, json_of, origin_of

FHIR_JSON = "application/fhir+json"
READING, WRITING = "system/*.read", "system/*.read system/*.write"
_MOST_REDIRECTS = 5


class RefusedError(NotecoderError):
    """The message gives a status alone. `issues` are the server's words, and may quote a note."""

    def __init__(self, reply: httpx.Response, what: str) -> None:
        super().__init__(f"the server answered {reply.status_code} to {what}")
        self.status = reply.status_code
        self.issues = issues_of(json_of(reply))


class ElsewhereError(NotecoderError):
    """The server points at another host."""


class Client:
    def __init__(self, base: str, access: Access, scope: str) -> None:
        self.base = checked_url(base, access)
        if urlsplit(self.base).query:
            raise AccessError("Give the server's base URL, with no query.")
        self.timeout = access.timeout
        self._wire = Wire(self.base, access)
        self._tokens = Tokens(self.base, access, self._wire, scope)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._wire.close()

    def get(self, url: str, accept: str = FHIR_JSON) -> httpx.Response:
        # A server that caches searches would hide what was just written.
        headers = {"Accept": accept, "Cache-Control": "no-cache"}
        for _ in range(_MOST_REDIRECTS):
            url = self._own(url)
            reply = self._authorized(self._wire.read, "GET", url, headers)
            if not reply.has_redirect_location:
                break
            url = urljoin(url, reply.headers["location"])
        return reply

    def read(self, reference: str) -> Json:
        """None if the server has no such resource."""
        reply = self.get(reference)
        if reply.status_code in (404, 410):
            return None
        return _resource(reply, reference.partition("/")[0], "a read")

    def search(self, resource_type: str, query: Mapping[str, str] | str) -> Iterator[Json]:
        """The matches on every page. A server may ignore a parameter, so check each of them."""
        text = query if isinstance(query, str) else urlencode(query, quote_via=quote)
        url: str | None = f"{resource_type}?{text}".rstrip("?")
        seen = set()
        while url:
            seen.add(hash(url))
            reply = self.get(url)
            page = _resource(reply, "Bundle", f"a search for {resource_type}")
            for entry in page.get("entry") or []:
                if (entry.get("resource") or {}).get("resourceType") == resource_type:
                    yield entry["resource"]
            links = (each for each in page.get("link") or [] if each.get("relation") == "next")
            url = next((urljoin(str(reply.url), each["url"]) for each in links), None)
            if hash(url) in seen:
                raise AccessError("The server's pages of results go round in a circle.")

    def write(
        self, method: str, path: str, resource: Json, conditions: Mapping[str, str]
    ) -> httpx.Response:
        """Raises `UnsureError` where the outcome is not known, and never repeats such a write."""
        headers = {
            "Accept": FHIR_JSON,
            "Content-Type": FHIR_JSON,
            "Prefer": "return=representation",
            **conditions,
        }
        url = f"{self.base}/{path}" if path else self.base
        body = simplejson.dumps(resource, ensure_ascii=False).encode()
        reply = self._authorized(self._wire.write, method, url, headers, body)
        if not reply.is_success:
            raise RefusedError(reply, "a write")
        return reply

    def _own(self, url: str) -> str:
        try:
            url = urljoin(f"{self.base}/", url)
            if origin_of(url) == origin_of(self.base) and not httpx.URL(url).userinfo:
                return url
            named = origin_of(url)
        except (httpx.InvalidURL, ValueError):
            named = "a malformed URL"
        raise ElsewhereError(
            f"the server points at {named}, which is not {origin_of(self.base)} and is not followed"
        )

    def _authorized(
        self,
        send: Callable[[Callable[[], httpx.Request]], httpx.Response],
        method: str,
        url: str,
        headers: Mapping[str, str],
        content: bytes | None = None,
    ) -> httpx.Response:
        def make() -> httpx.Request:
            all_headers = {**headers, **self._tokens.headers()}
            return self._wire.request(method, url, all_headers, content=content)

        reply = send(make)
        if reply.status_code == 401 and self._tokens.discard():
            reply = send(make)
        if reply.status_code == 401:
            raise AccessError(
                f"{origin_of(url)} answered 401. Give a valid --token, "
                "or --client-id with --private-key or --client-secret."
            )
        return reply


def issues_of(outcome: Json) -> str:
    """An OperationOutcome's warnings and errors, in one line."""
    if not isinstance(outcome, dict) or outcome.get("resourceType") != "OperationOutcome":
        return ""
    lines = []
    for issue in outcome.get("issue") or []:
        if isinstance(issue, dict) and issue.get("severity") != "information":
            text = (issue.get("details") or {}).get("text")
            parts = (
                issue.get("code"),
                *issue.get("expression", []),
                text,
                issue.get("diagnostics"),
            )
            lines.append(f"{issue.get('severity')}: {', '.join(str(x) for x in parts if x)}")
    return "; ".join(lines)


def _resource(reply: httpx.Response, resource_type: str, what: str) -> Json:
    if not reply.is_success or (body := json_of(reply)).get("resourceType") != resource_type:
        raise RefusedError(reply, what if not reply.is_success else f"{what}, but not in FHIR JSON")
    return body
