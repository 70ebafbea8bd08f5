"""What a release offers, every later one must. Each folder here was written by its release."""

import json
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from notecoder.apps.review.web import application
from notecoder.batches.outputs.tables import COLUMNS
from support.commands import serving
from support.interface import breaks, interface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.json"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def released(release, name):
    return json.loads((release / name).read_text())


def test_names_parameters_fields_commands_and_flags_stay(release):
    assert list(breaks(released(release, "interface.json"), interface())) == []


def test_the_guard_sees_each_kind_of_break(release):
    now = interface()
    del now["notecoder.Quote"]
    now["notecoder.Fact"]["attributes"].remove("icd10cm")
    now["notecoder.flows.code_notes"]["ordered"].reverse()
    now["$ notecoder code"]["named"].remove("--force")
    now["$ notecoder send"]["required"].append("--token")
    assert list(breaks(released(release, "interface.json"), now)) == [
        "notecoder.Fact lost icd10cm",
        "notecoder.Quote is gone",
        "notecoder.flows.code_notes takes its arguments in another order",
        "$ notecoder code lost --force",
        "$ notecoder send now requires --token",
    ]


def test_new_columns_come_last(release):
    columns = (release / "codes.csv").read_text(encoding="utf-8-sig").strip().split(",")
    assert list(COLUMNS[: len(columns)]) == columns


@pytest.mark.slow
def test_the_server_keeps_its_routes(release, home):
    with serving(home, HF_HUB_DISABLE_PROGRESS_BARS="1") as client:
        assert client.post("/CodeSystem/$never").status_code == 404
        for route in released(release, "routes.json")["serve"]:
            # With no parameters, an operation that exists says what it lacks.
            assert client.request(*route.split()).status_code in (200, 400), route


def test_the_review_page_keeps_its_routes(release, tmp_path, home, monkeypatch):
    monkeypatch.setenv("NOTECODER_HOME", str(home))
    (tmp_path / "records").mkdir()
    served = application(tmp_path, 0, "coder-1", "token")
    client = TestClient(served, "http://localhost", headers={"Authorization": "Bearer token"})
    unknown = client.post("/api/never").json()
    for route in released(release, "routes.json")["review"]:
        reply = client.request(*route.split(), json={})
        assert reply.is_success or reply.json() != unknown, route
