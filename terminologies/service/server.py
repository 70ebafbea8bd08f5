"""The terminology service over HTTP. It logs no request, since one can hold patient data."""

import hmac
import json
from collections.abc import Callable, Mapping

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.routing import Route

from notecoder.common.errors import NotecoderError
from notecoder.common.http import is_loopback
from notecoder.common.json import Json
from notecoder.common.listening import listen
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.service import capabilities
from notecoder.terminologies.service.expand import BarredVersionError, TooCostlyError
from notecoder.terminologies.service.request import BadRequestError, Request, pairs_of
from notecoder.terminologies.validation.findings import TX_ISSUE_TYPE
from notecoder.terminologies.value_sets import faults

MAX_BODY_BYTES = 50 << 20
SHORTEST_TOKEN = 16
#: Operations on the whole server, by name: from a body, its media type and a query, to JSON.
Others = Mapping[str, Callable[[bytes, str, Mapping[str, str]], str]]
#: For each fault, the narrowest first: the HTTP status, FHIR's issue type, and HL7's finer one.
_FAULTS: dict[type[NotecoderError], tuple[int, str, str | None]] = {
    BadRequestError: (400, "invalid", None),
    BarredVersionError: (422, "exception", "version-error"),
    TooCostlyError: (422, "too-costly", None),
    faults.NotFoundError: (404, "not-found", "not-found"),
    faults.CircularSetError: (422, "processing", "vs-invalid"),
    faults.InvalidSetError: (422, "invalid", "vs-invalid"),
    faults.UnsupportedError: (422, "not-supported", None),
    NotecoderError: (500, "exception", None),
}


def serve(
    catalog: Catalog,
    host: str,
    port: int,
    token: str | None,
    ready: Callable[[str], None],
    others: Others,
) -> None:
    """Runs until it is stopped. `ready` gets the base URL."""
    if token is None and not is_loopback(host):
        raise NotecoderError(
            f"Listening on {host} needs a token. Set NOTECODER_TOKEN, or give --token-file."
        )
    if token is not None and len(token) < SHORTEST_TOKEN:
        raise NotecoderError(f"The token must have at least {SHORTEST_TOKEN} characters.")
    listen(_application(catalog, token, others), host, port, ready)


def _application(catalog: Catalog, token: str | None, others: Others) -> Starlette:
    async def handle(request: HttpRequest) -> Response:
        if refusal := _refusal(request, token):
            return refusal
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                return _outcome(
                    413, "too-long", f"A body may have up to {MAX_BODY_BYTES >> 20} MB."
                )
        return await run_in_threadpool(_respond, catalog, others, request, bytes(body))

    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    return Starlette(routes=[Route("/{path:path}", handle, methods=methods)])


def _refusal(request: HttpRequest, token: str | None) -> Response | None:
    if token is None:
        # A web page could reach loopback through a host name of its own.
        host = request.headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        return (
            None if is_loopback(name) else _outcome(403, "forbidden", "The Host is not loopback.")
        )
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode()):
        return None
    response = _outcome(401, "login", "Send the token as: Authorization: Bearer TOKEN")
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _respond(catalog: Catalog, others: Others, request: HttpRequest, body: bytes) -> Response:
    if request.method not in ("GET", "HEAD", "POST"):
        return _outcome(405, "not-supported", "This server only reads.")
    try:
        path = request.path_params["path"].strip("/")
        if path.startswith("$") and (operation := others.get(path[1:])):
            if request.method != "POST":
                return _outcome(405, "not-supported", "This operation takes POST.")
            media_type = request.headers.get("content-type", "")
            return _json(200, operation(body, media_type, request.query_params))
        return _resource(200, _answer(catalog, list(others), request, body))
    except NotecoderError as error:
        status, issue_type, detail = next(
            v for kind, v in _FAULTS.items() if isinstance(error, kind)
        )
        return _outcome(status, issue_type, str(error), detail)
    except Exception as error:  # its text could quote the request
        return _outcome(500, "exception", f"Notecoder failed ({type(error).__name__}).")


def _answer(catalog: Catalog, others: list[str], request: HttpRequest, body: bytes) -> Json:
    resource_type, *rest = request.path_params["path"].strip("/").split("/")
    if resource_type == "metadata" and not rest:
        if request.query_params.get("mode") == "terminology":
            return capabilities.terminology_capabilities(catalog)
        return capabilities.capability_statement(others)
    operations = capabilities.OPERATIONS.get(resource_type, {})
    if len(rest) not in (1, 2) or rest[-1][:1] != "$" or rest[-1][1:] not in operations:
        raise faults.NotFoundError("There is no such operation. /metadata lists them.")
    pairs: list[tuple[str, Json]] = list(request.query_params.multi_items())
    if body:
        try:
            document = json.loads(body)
            # A lone surrogate is valid JSON, and no text.
            json.dumps(document, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            raise BadRequestError("The body is not JSON. This server reads no XML.") from None
        pairs += pairs_of(document)
    resource_id = rest[0] if len(rest) == 2 else None
    language = request.headers.get("accept-language")
    return operations[rest[-1][1:]](Request(catalog, pairs, resource_id, language))


def _resource(status: int, resource: Json) -> Response:
    return _json(status, json.dumps(resource))


def _json(status: int, text: str) -> Response:
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
    return Response(text, status, headers, capabilities.FHIR_JSON)


def _outcome(status: int, issue_type: str, message: str, detail: str | None = None) -> Response:
    coding = {"coding": [{"system": TX_ISSUE_TYPE, "code": detail}]} if detail else {}
    issue = {"severity": "error", "code": issue_type, "details": {**coding, "text": message}}
    return _resource(status, {"resourceType": "OperationOutcome", "issue": [issue]})
