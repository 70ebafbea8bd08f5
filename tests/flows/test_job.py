"""The command as users run it, with a real Prefect server."""

import csv
import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from notecoder.flows.batch import Batch
from notecoder.notes.files import NoteFile
from notecoder.outputs.folder import open_output
from support import rrf_row

MARKER = "zebraquaggaitis"
COMMAND = Path(sys.executable).with_name("notecoder")


def run(command, folder, home, **environment):
    environment = os.environ | {"NOTECODER_HOME": str(home)} | environment
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )


@pytest.fixture(scope="module")
def job(tmp_path_factory, home, coder):
    """Run with the hub, and the user's own Prefect server, pointed at a port that we watch."""
    folder = tmp_path_factory.mktemp("job")
    (folder / "notes").mkdir()
    for name, content in {
        "=good.txt": f"Has asthma and {MARKER}. Takes Tylenol. Mild Lisfranc fracture.".encode(
            "utf-16"
        ),
        "empty.txt": b"",
        "binary.txt": MARKER.encode() + bytes(range(8)),
        "scan.pdf": b"%PDF-",
    }.items():
        (folder / "notes" / name).write_bytes(content)
    with socket.create_server(("127.0.0.1", 0)) as trap:
        url = f"http://127.0.0.1:{trap.getsockname()[1]}"
        (folder / "prefect.toml").write_text(f'[api]\nurl = "{url}/api"\n')
        result = run(
            [COMMAND, "code", "notes", "-o", "out"],
            folder,
            home,
            PREFECT_API_URL=f"{url}/api",
            HF_ENDPOINT=url,
        )
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()
    return SimpleNamespace(result=result, out=folder / "out")


def test_bad_notes_fail_alone(job):
    assert job.result.returncode == 1, job.result.stderr
    report = json.loads((job.out / "report.json").read_text())
    assert (report["notes_seen"], report["notes_coded"]) == (3, 1)
    assert {each["note"]: each["cause"].split(":")[0] for each in report["failures"]} == {
        "empty": "empty",
        "binary": "not text",
    }
    assert report["passed_over"] == ["notes/scan.pdf"]
    assert len(report["versions"]["model"]["revision"]) == 40
    assert {"read", "find", "link", "fill", "assemble", "check"} <= report["seconds"].keys()
    assert [file.name for file in (job.out / "bundles").iterdir()] == ["=good.json"]
    assert "notes/empty.txt: empty" in job.result.stderr
    assert "ERROR" not in job.result.stderr
    assert "notecoder terms import" in job.result.stdout


def test_the_table_keeps_text_as_text(job):
    with (job.out / "codes.csv").open(encoding="utf-8-sig", newline="") as table:
        asthma, unknown, *_ = csv.DictReader(table)
    assert (asthma["note"], asthma["quote"], asthma["start"], asthma["needs_review"]) == (
        "'=good",
        "asthma",
        "4",
        "false",
    )
    assert (unknown["code"], unknown["quote"], unknown["needs_review"]) == ("", MARKER, "true")


def test_prefect_ran_the_flow_and_saw_no_text(job, home):
    with sqlite3.connect(home / "prefect" / "prefect.db") as database:
        assert database.execute("select state_type from flow_run").fetchall() == [("COMPLETED",)]
    assert (
        MARKER not in job.result.stdout + job.result.stderr + (job.out / "report.json").read_text()
    )
    assert [
        file for file in home.rglob("*") if file.is_file() and MARKER.encode() in file.read_bytes()
    ] == []


def test_telemetry_is_off_whatever_the_environment_says(tmp_path):
    script = """
import sys, pathlib, notecoder, notecoder.cli
assert not {"torch", "prefect"} & set(sys.modules)
from notecoder.flows.settings import isolate_prefect
isolate_prefect(pathlib.Path.cwd())
from prefect.settings import get_current_settings
settings = get_current_settings()
print(settings.server.analytics_enabled, settings.cloud.enable_orchestration_telemetry,
      settings.telemetry.enable_resource_metrics, settings.results.persist_by_default,
      settings.home)
"""
    result = run(
        [sys.executable, "-c", script], tmp_path, tmp_path, PREFECT_SERVER_ANALYTICS_ENABLED="true"
    )
    assert result.stdout.split() == ["False"] * 4 + [str(tmp_path / "prefect")], result.stderr


def test_an_unexpected_error_does_not_quote_the_note(tmp_path):
    def crash(text, note_id):
        raise ValueError(text)

    (tmp_path / "a.txt").write_text(MARKER)
    with open_output(tmp_path / "out") as output:
        Batch(
            [NoteFile(path=tmp_path / "a.txt")], SimpleNamespace(code=crash), output, lambda: None
        ).code_shard(0)
    report = (tmp_path / "out" / "report.json").read_text()
    assert "ValueError" in report
    assert MARKER not in report


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["code", "missing.txt", "-o", "out"], "missing.txt: no such file"),
        (["code", ".", "-o", "out"], "no text files"),
        (["terms", "import", "."], "holds no RXNCONSO.RRF"),
    ],
)
def test_a_job_that_cannot_run_says_why(tmp_path, arguments, message):
    result = run([COMMAND, *arguments], tmp_path, tmp_path / ".home")
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (
        2,
        True,
        False,
    )


def test_two_runs_do_not_share_a_folder(tmp_path):
    (tmp_path / "a.txt").write_text("Has asthma.")
    with open_output(tmp_path / "out"):
        result = run([COMMAND, "code", "a.txt", "-o", "out"], tmp_path, tmp_path / ".home")
    assert (result.returncode, "another run" in result.stderr) == (2, True)


def test_import_then_list(tmp_path):
    (tmp_path / "RXNCONSO.RRF").write_text(rrf_row(1, "IN", "examplamine"))
    imported = run(
        [COMMAND, "terms", "import", "RXNCONSO.RRF", "--version", "v7"], tmp_path, tmp_path
    )
    assert "1 concepts" in imported.stdout
    listed = run([COMMAND, "terms", "list"], tmp_path, tmp_path)
    assert ["rxnorm", "v7", "1"] in [line.split()[:3] for line in listed.stdout.splitlines()]


def test_ctrl_c_keeps_the_finished_notes(job, home, tmp_path):
    for number in range(300):
        (tmp_path / f"{number}.txt").write_text("Has gout and a Lisfranc fracture.")
    process = subprocess.Popen(
        [COMMAND, "code", ".", "-o", "out"],
        cwd=tmp_path,
        env=os.environ | {"NOTECODER_HOME": str(home)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        next(line for line in process.stderr if "30/300" in line)
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=120)[1]
    finally:
        process.kill()
    assert process.returncode == 130
    assert 30 <= json.loads((tmp_path / "out" / "report.json").read_text())["notes_coded"] < 300
