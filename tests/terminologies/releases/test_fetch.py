import io
import threading
import zipfile
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.releases.fetch import urls_of
from support import rrf_row
from support.commands import run


def release(name):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("Readme_Full_Prescribe_01052026.txt", "-" * 3000)
        archive.writestr("rrf/RXNCONSO.RRF", rrf_row(1, "IN", name))
    return content.getvalue()


class Publisher(BaseHTTPRequestHandler):
    """Serves one file, and breaks off each answer after `server.limit` bytes."""

    def do_GET(self):
        server, start = self.server, 0
        tag = f'"{hash(server.content)}"'
        if self.path != "/release.zip":
            return self.send_error(404)
        if self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        server.starts.append(start)
        size = len(server.content)
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(size - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.end_headers()
        return self.wfile.write(server.content[start:][: server.limit])

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.content, server.limit, server.starts = release("first"), 500, []
        server.url = f"http://127.0.0.1:{server.server_port}/release.zip"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("later", "start"), [("first", 1500), ("second", 0)])
def test_a_broken_download_resumes_unless_the_file_has_changed(new_home, publisher, later, start):
    broken = run(new_home, "terms", "fetch", "rxnorm", "--url", publisher.url)
    assert (broken.exit_code, "go on where it stopped" in broken.stderr) == (2, True)
    assert Catalog(new_home).store("rxnorm").release.shipped
    publisher.content = publisher.content if later == "first" else release(later)
    publisher.limit = None
    assert run(new_home, "terms", "fetch", "rxnorm", "--url", publisher.url).exit_code == 0
    assert publisher.starts == [0, 500, 1000, start]
    store = Catalog(new_home).store("rxnorm")
    assert (store.lookup("1").display, store.release.version) == (later, "01052026")
    assert list((new_home / "cache" / "downloads").rglob("release.zip")) == []


def test_refusals(new_home, publisher):
    moved = run(new_home, "terms", "fetch", "cvx", "--url", publisher.url + "x")
    assert (moved.exit_code, "404" in moved.stderr, "--url" in moved.stderr) == (2, True, True)
    assert (
        "need no account"
        in run(new_home, "terms", "fetch", "snomed", "--url", publisher.url).stderr
    )


def test_the_fiscal_year_turns_in_october():
    assert urls_of("icd10cm", date(2026, 9, 30))[0].endswith("-2026.zip")
    assert urls_of("icd10cm", date(2026, 10, 1))[0].endswith("-2027.zip")
