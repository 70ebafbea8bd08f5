import io
import sys
import threading
import zipfile
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from notecoder.batches.outputs.report import Report
from notecoder.cli.more_drugs import fetched_when_offered
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.releases import fetch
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
        if self.path in server.pages:
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(server.pages[self.path].encode())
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
        server.pages = {}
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


@pytest.fixture
def publishers(publisher, monkeypatch):
    """The loopback server in place of all three. It has no CVX, and no ICD-10-CM."""
    base, publisher.limit = publisher.url.removesuffix("release.zip"), None
    urls = {
        "rxnorm": [publisher.url],
        "cvx": [f"{base}cvx.txt"],
        "icd10cm": [f"{base}2027/codes.zip", f"{base}2027/index.zip"],
    }
    monkeypatch.setattr(fetch, "urls_of", lambda name, _: urls[name])
    return publisher


def test_fetching_all_goes_on_past_a_failure(new_home, publishers):
    publishers.pages["/cvx.txt"] = (
        "88|influenza, unspecified formulation|||Inactive|False|2010/05/28"
    )
    result = run(new_home, "terms", "fetch", "all")
    assert (result.exit_code, "icd10cm was not fetched" in result.stderr) == (1, True)
    catalog = Catalog(new_home)
    assert [catalog.store(name).release.shipped for name in fetch.NAMES] == [False, True, False]
    assert catalog.store("cvx").lookup("88").active
    assert run(new_home, "terms", "fetch", "all", "--url", publishers.url).exit_code == 2


def test_the_cdcs_file_names_come_from_its_listing(publishers):
    files = ("Code%20Descriptions.zip", "table-index-addenda.zip", "table%20and%20index.zip")
    links = ["/other/a-descriptions.zip", *(f"/2027/{each}" for each in files)]
    usual = fetch.current_urls("icd10cm", date.today())
    publishers.pages["/2027/"] = "".join(f'<A HREF="{each}">file</A>' for each in links)
    listed = fetch.current_urls("icd10cm", date.today())
    names = [url.rpartition("/")[2] for url in (*usual, *listed)]
    assert names == ["codes.zip", "index.zip", files[0], files[2]]


class Stream(io.StringIO):
    is_a_terminal = True

    def isatty(self):
        return self.is_a_terminal


@pytest.mark.parametrize(
    ("answer", "at_a_terminal", "uniis", "shipped", "asked", "fetched"),
    [
        ("y\n", True, 1, True, True, True),
        ("\n", True, 1, True, True, False),
        ("", True, 1, True, True, False),
        ("y\n", False, 1, True, False, False),
        ("y\n", True, 0, True, False, False),
        ("y\n", True, 1, False, False, False),
    ],
)
def test_a_run_offers_to_fetch(
    new_home, publishers, monkeypatch, answer, at_a_terminal, uniis, shipped, asked, fetched
):
    monkeypatch.setenv("NOTECODER_HOME", str(new_home))
    for name, stream in {"stdin": Stream(answer), "stdout": Stream(), "stderr": Stream()}.items():
        monkeypatch.setattr(sys, name, stream)
    sys.stdin.is_a_terminal = at_a_terminal
    stores = [{"name": "rxnorm", "shipped": shipped}, {"name": "cvx", "shipped": False}]
    report = Report(drugs_with_a_unii=uniis, versions={"terminologies": stores})
    assert fetched_when_offered(report) is fetched
    said = sys.stderr.getvalue()
    assert ("[y/N]" in said, bool(publishers.starts), "cvx" in said.lower()) == (
        asked,
        fetched,
        False,
    )
