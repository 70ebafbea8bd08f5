"""Against a real Prefect server, and a Dask scheduler with two worker processes."""

import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from support.batches import code_batch, output_of, report_of, short_notes, write_notes
from support.commands import COMMAND
from support.fhir_server import sekmet
from support.processes import free_port, running, until

pytestmark = pytest.mark.slow

MARKER = "zebraquaggaitis"
BIN = Path(sys.executable).parent


@pytest.fixture(scope="module")
def site(tmp_path_factory, home, coder):
    """Every process logs at its usual level into one folder, which also holds Prefect's files."""
    folder, port = tmp_path_factory.mktemp("site"), free_port()
    coder.code(" ".join(each["text"] for each in short_notes(7)))
    environment = os.environ | {
        "NOTECODER_HOME": str(home),
        "PREFECT_HOME": str(folder / "prefect"),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_ENABLED": "false",
        "DO_NOT_TRACK": "1",
    }
    url = f"http://127.0.0.1:{port}/api"

    def start(name, *command, **options):
        return running(command, folder / f"{name}.log", env=environment, **options)

    with (
        start(
            "prefect", BIN / "prefect", "server", "start", "--host", "127.0.0.1", "--port", port
        ) as server,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as api,
    ):
        until(lambda: api.get("health").is_success, server)
        yield SimpleNamespace(url=url, api=api, start=start, folder=folder)


def marked(count):
    return [each | {"text": f"{each['text']} Has {MARKER}."} for each in short_notes(count)]


def assert_no_trace(*folders, secret=MARKER):
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    assert any(file.name == "prefect.db" for file in files)
    assert [file for file in files if secret.encode() in file.read_bytes()] == []


def test_the_flow_survives_losing_a_worker(site, coder, tmp_path):
    notes = write_notes(
        tmp_path / "notes.jsonl", [*marked(160), {"id": "bad", "text": f"{MARKER}\x01"}]
    )
    code_batch(coder, [notes], tmp_path / "plain")
    address, out = f"tcp://127.0.0.1:{free_port()}", tmp_path / "out"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            site.start(
                "scheduler", BIN / "dask", "scheduler", *local, "--port", address.rpartition(":")[2]
            )
        )
        command = (BIN / "dask", "worker", address, *local, "--nthreads", 1, "--no-nanny")
        workers = [stack.enter_context(site.start(f"worker-{n}", *command)) for n in range(2)]
        until(lambda: scheduler.log.read_text().count("Register worker") == 2, *workers)
        job = stack.enter_context(
            site.start(
                "job",
                COMMAND,
                "code",
                notes,
                "-o",
                out,
                "--cluster",
                address,
                "--prefect",
                site.url,
            )
        )
        until(lambda: len(list(out.glob("records/*.json"))) > 25, job)
        os.kill(workers[0].pid, signal.SIGKILL)
        assert len(list(out.glob("records/*.json"))) < 160
        assert job.wait(600) == 1, job.log.read_text()
    assert output_of(out) == output_of(tmp_path / "plain")
    [artifact] = until(lambda: site.api.post("artifacts/filter").json())
    assert "| coded | 160 |" in artifact["data"]
    assert "share with no code" in artifact["data"]
    assert_no_trace(site.folder)


def test_the_inbox_deployment_picks_up_a_new_note(site, tmp_path):
    inbox, out = tmp_path / "inbox", tmp_path / "out"
    inbox.mkdir()
    command = (COMMAND, "watch", inbox, "-o", out, "--prefect", site.url, "--every", 10)
    with site.start("watch", *command) as watch:
        until(lambda: site.api.get("deployments/name/code-inbox/inbox").is_success, watch)
        (inbox / "new.txt").write_text(f"Has asthma and {MARKER}.")
        until((out / ".inbox").exists, watch)
        until((out / "report.json").exists, watch)
    assert (report_of(out)["notes_coded"], report_of(out)["totals"]["facts"]) == (1, 2)
    assert_no_trace(site.folder)


def test_sending_is_a_flow_that_reads_a_block(site, coder, tmp_path):
    code_batch(coder, [write_notes(tmp_path / "notes.jsonl", marked(1))], tmp_path / "out")
    save = "from prefect.blocks.system import Secret; Secret(value='t0ken-of-ours').save('ehr')"
    with site.start(
        "block", "env", f"PREFECT_API_URL={site.url}", sys.executable, "-c", save
    ) as saving:
        assert saving.wait(600) == 0, saving.log.read_text()
    access = {"headers": {"Authorization": "Bearer t0ken-of-ours"}}
    with sekmet(
        tmp_path, access, server_auth={"types": ["bearer"], "tokens": ["t0ken-of-ours"]}
    ) as server:
        options = (
            "--token",
            "block:ehr",
            "--prefect",
            site.url,
            "--create-patients",
            "--include",
            "review",
        )
        with site.start(
            "send", COMMAND, "send", tmp_path / "out", "--to", server.base, *options
        ) as send:
            assert send.wait(600) == 0, send.log.read_text()
        assert {each["code"]["text"] for each in server.search("Condition")} == {"asthma", MARKER}
    assert site.api.get("artifacts/notecoder-sending/latest").is_success
    assert_no_trace(site.folder)
    assert_no_trace(site.folder, secret="t0ken-of-ours")
