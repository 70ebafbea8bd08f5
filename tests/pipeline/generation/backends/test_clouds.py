"""Each cloud's own library signs in with made-up credentials, against servers on loopback."""

import datetime
import hashlib
import hmac
import ipaddress
import json
import logging
import os
import re
import socket
import ssl
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from joserfc import jwt
from joserfc.jwk import RSAKey

from notecoder import NotecoderError
from notecoder.batches.runs.options import Coding
from notecoder.cli.options import _settings
from notecoder.generation import Engine, Server
from notecoder.generation.backends.server import base_of, key_of
from support import EXAMPLES
from support.commands import run
from support.scripted import Reply, completion, scripted

NOTE = "Zebedee takes aspirin."
ANSWER = json.dumps({"answer": True})
CONVERSED = Reply(
    {"output": {"message": {"content": [{"text": ANSWER}]}}, "stopReason": "end_turn"}
)
CLAUDE = Reply({"content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"})
PLACES = {
    "azure": {},
    "bedrock": {"region": "eu-west-2"},
    "vertex": {"region": "europe-west4", "project": "ward-7"},
}


@pytest.fixture(autouse=True)
def sealed(monkeypatch, tmp_path, caplog):
    """No chain can find this machine's credentials, or reach anything but loopback."""
    for name in os.environ.copy():
        if re.match(r"AWS_|AZURE_|GOOGLE_|GCE_|MSAL_|NOTECODER_API_KEY|\w+_PROXY", name.upper()):
            monkeypatch.delenv(name)
    absent = str(tmp_path / "absent")
    files = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG")
    settings = dict.fromkeys((*files, "GOOGLE_APPLICATION_CREDENTIALS"), absent) | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
        "NO_GCE_CHECK": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    others, look_up = [], socket.getaddrinfo

    def only_loopback(host, *more, **named):
        if host != "127.0.0.1":
            others.append(host)
            raise OSError("Only loopback may be reached.")
        return look_up(host, *more, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr("time.sleep", lambda _: None)
    caplog.set_level(logging.DEBUG)
    yield
    assert not others
    assert not any("Zebedee" in each.getMessage() for each in caplog.get_records("call"))


@pytest.fixture(scope="module")
def private_key():
    return rsa.generate_private_key(65537, 2048)


def pem_of(key):
    form, plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, form, plain).decode()


@pytest.fixture
def tls(private_key, tmp_path, monkeypatch):
    """Microsoft's library signs in only over https."""
    name, now = x509.Name.from_rfc4514_string("CN=loopback"), datetime.datetime.now(datetime.UTC)
    day, host = datetime.timedelta(1), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, private_key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([host]), critical=False)
        .sign(private_key, hashes.SHA256())
    )
    file = tmp_path / "loopback.pem"
    file.write_text(
        certificate.public_bytes(serialization.Encoding.PEM).decode() + pem_of(private_key)
    )
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(file))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


@contextmanager
def issuer(lifetime=3600, status=200, tls=None):
    """An OAuth server. Yields its URL and the forms that it got. Its tokens are numbered."""
    forms = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer({"authorization_endpoint": f"{url}/in", "token_endpoint": f"{url}/token"})

        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"])).decode()
            forms.append(dict(parse_qsl(form)))
            token = {"access_token": f"token-{len(forms)}", "expires_in": lifetime}
            refusal = {"error": "invalid_grant", "error_description": "made-up-secret"}
            self.answer(token | {"token_type": "Bearer"} if status == 200 else refusal, status)

        def answer(self, body, status=200):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content := json.dumps(body).encode())))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield url, forms
        finally:
            server.shutdown()


@pytest.fixture
def ask_twice(home):
    def ask(backend, model, *replies, **options):
        with scripted(*replies) as (url, seen):
            server = Server(backend, url, **PLACES[backend], **options)
            engine = Engine(model, server=server, home=home)
            assert [engine.generate(NOTE, bool) for _ in range(2)] == [True, True]
        return seen

    return ask


def test_azure_takes_a_key_and_a_dated_api(ask_twice, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up")
    monkeypatch.setitem(sys.modules, "azure.identity", None)
    (path, headers, _), _ = ask_twice("azure", "a b", completion(True), api_version="2024-10-21")
    assert path == "/openai/deployments/a%20b/chat/completions?api-version=2024-10-21"
    assert (headers["api-key"], "authorization" in headers) == ("made-up", False)


def test_azure_signs_in_to_entra_once(ask_twice, monkeypatch, tls):
    with issuer(tls=tls) as (url, forms):
        # For this tenant alone, the library does not ask Microsoft whether it knows the host.
        monkeypatch.setenv("AZURE_TENANT_ID", "adfs")
        monkeypatch.setenv("AZURE_AUTHORITY_HOST", url)
        monkeypatch.setenv("AZURE_CLIENT_ID", "coder")
        monkeypatch.setenv("AZURE_CLIENT_SECRET", "made-up-secret")
        seen = ask_twice("azure", "m", completion(True))
    [form] = forms
    assert (form["client_id"], form["client_secret"]) == ("coder", "made-up-secret")
    assert form["scope"] == "https://cognitiveservices.azure.com/.default"
    assert [each.headers["authorization"] for each in seen] == ["Bearer token-1"] * 2


def signature_of(request, scope, names, secret):
    """By AWS's description of SigV4, and not by botocore."""
    path, headers, body = request
    lines = [f"{name}:{headers[name]}" for name in names.split(";")]
    content = hashlib.sha256(json.dumps(body).encode()).hexdigest()
    canonical = "\n".join(["POST", quote(path), "", *lines, "", names, content])
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in (
        *scope.split("/"),
        f"AWS4-HMAC-SHA256\n{headers['x-amz-date']}\n{scope}\n{digest}",
    ):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize("model", ["eu.anthropic.claude-v1:0", "arn:aws:bedrock:eu:1:profile/a"])
def test_bedrock_signs_each_attempt(ask_twice, monkeypatch, model):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUP")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "made-up-token")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    seen = ask_twice("bedrock", model, Reply({}, 429), CONVERSED)
    assert len(seen) == 3
    for request in seen:
        scope, names, signature = re.fullmatch(
            r"AWS4-HMAC-SHA256 Credential=MADEUP/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
            request.headers["authorization"],
        ).groups()
        assert scope.endswith("/eu-west-2/bedrock/aws4_request")
        assert {"host", "x-amz-security-token"} <= set(names.split(";"))
        assert signature == signature_of(request, scope, names, "made-up-secret")


def test_bedrocks_request_fits_the_api_that_botocore_describes(home):
    from botocore.session import Session
    from botocore.validate import validate_parameters

    chat = [{"role": "system", "content": "Code it."}, {"role": "user", "content": NOTE}]
    with scripted(CONVERSED) as (url, seen):
        for effort in ("none", "low"):
            server = Server("bedrock", url, api_key="k", region="eu-west-2", effort=effort)
            Engine("m", server=server, home=home).generate(chat, bool)
    converse = Session().get_service_model("bedrock-runtime").operation_model("Converse")
    for each in seen:
        validate_parameters(each.body | {"modelId": "m"}, converse.input_shape)
        assert each.body["system"] == [{"text": "Code it."}]


@pytest.fixture
def service_account(private_key, tmp_path, monkeypatch):
    def write(url):
        account = {
            "type": "service_account",
            "project_id": "another",
            "client_email": "coder@example.invalid",
            "private_key": pem_of(private_key),
            "token_uri": f"{url}/token",
        }
        (file := tmp_path / "account.json").write_text(json.dumps(account))
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(file))

    return write


@pytest.mark.parametrize(("lifetime", "tokens"), [(3600, [1, 1]), (1, [2, 3])])
def test_vertex_renews_a_token_only_when_it_runs_out(
    ask_twice, service_account, private_key, lifetime, tokens
):
    with issuer(lifetime) as (url, forms):
        service_account(url)
        seen = ask_twice("vertex", "claude-x@1", CLAUDE)
    claims = jwt.decode(forms[0]["assertion"], RSAKey.import_key(pem_of(private_key))).claims
    assert claims["iss"] == "coder@example.invalid"
    assert claims["scope"] == "https://www.googleapis.com/auth/cloud-platform"
    assert [each.headers["authorization"] for each in seen] == [f"Bearer token-{n}" for n in tokens]
    path, _, body = seen[0]
    place = "/v1/projects/ward-7/locations/europe-west4"
    assert path == f"{place}/publishers/anthropic/models/claude-x@1:rawPredict"
    assert (body["anthropic_version"], "model" in body) == ("vertex-2023-10-16", False)


def test_a_refused_sign_in_is_not_quoted(ask_twice, service_account):
    with issuer(status=400) as (url, _), pytest.raises(NotecoderError, match="Refresh") as caught:
        service_account(url)
        ask_twice("vertex", "m", CLAUDE)
    assert "made-up-secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("backend", "module"),
    [("azure", "azure.identity"), ("bedrock", "botocore.auth"), ("vertex", "google.auth")],
)
def test_no_credentials_or_no_extra_is_told_at_the_start(monkeypatch, backend, module):
    with scripted(CLAUDE) as (url, _):
        server = Server(backend, url, **PLACES[backend])
        with pytest.raises(NotecoderError, match=rf"Signing in to {backend} failed .* Set "):
            Engine("m", server=server)
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(NotecoderError, match=rf"pip install 'notecoder\[{backend}\]'"):
            Engine("m", server=server)


@pytest.mark.parametrize(
    ("backend", "options", "base"),
    [
        ("azure", {"url": "https://a.invalid/"}, "https://a.invalid/openai"),
        ("azure", {"url": "https://a.invalid/openai/v1/"}, "https://a.invalid/openai"),
        ("bedrock", {}, "https://bedrock-runtime.eu-west-2.amazonaws.com"),
        ("vertex", {}, "https://europe-west4-aiplatform.googleapis.com/v1"),
        ("vertex", {"region": "global"}, "https://aiplatform.googleapis.com/v1"),
    ],
)
def test_a_clouds_host_is_the_one_named_and_needs_leave(backend, options, base):
    options = PLACES[backend] | options
    assert base_of(Server(backend, allow_remote=True, **options)) == base
    with pytest.raises(NotecoderError, match="--allow-remote"):
        Server(backend, **options)


def test_bedrocks_own_key_goes_only_to_bedrock(monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "theirs")
    assert key_of(Server("bedrock", region="eu-west-2", allow_remote=True)) == "theirs"
    assert key_of(Server("bedrock", "https://a.invalid", region="a", allow_remote=True)) == ""


@pytest.mark.parametrize(
    ("backend", "options", "cause"),
    [
        ("azure", {}, "needs --server"),
        ("azure", {"url": "http://a.invalid"}, "needs an https URL"),
        ("azure", {"url": "https://a.invalid", "api_version": "1&a=b"}, "--api-version .* form"),
        ("bedrock", {}, "needs --region"),
        ("bedrock", {"region": "a.invalid/"}, "--region .* form"),
        ("vertex", {"region": "eu"}, "needs --project"),
        ("vertex", {"region": "eu", "project": "../a"}, "--project .* form"),
        ("openai", {"region": "eu"}, "only for bedrock and vertex"),
        ("openai", {"effort": "some"}, "none, minimal"),
    ],
)
def test_a_server_that_cannot_work_is_refused(backend, options, cause):
    with pytest.raises(NotecoderError, match=cause):
        Server(backend, allow_remote=True, **options)


def test_the_commands_options_reach_a_worker():
    place = PLACES["vertex"] | {"allow_remote": True}
    coding = Coding.of(_settings("m", backend="Vertex", effort="LOW", **place))
    assert coding.arguments()["server"] == Server("vertex", effort="low", **place)


@pytest.mark.parametrize("flag", ["--effort", "--region", "--project", "--api-version"])
def test_a_servers_flag_is_not_dropped_without_one(tmp_path, home, flag):
    result = run(home, "code", EXAMPLES, "-o", tmp_path / "out", flag, "low")
    assert (result.exit_code, f"{flag} needs --backend" in result.stderr) == (2, True)
