import json
import os
import shutil
import subprocess
import zipfile

import pytest

from notecoder.terminologies.catalog import Catalog
from support import EXAMPLES, rrf_row
from support.commands import COMMAND, run
from support.content import imported, listed, saved, value_set


def test_an_empty_home_codes_the_examples_from_the_archive_alone(tmp_path, new_home, coder):
    (tmp_path / "RXNCONSO.RRF").write_text(rrf_row(1, "IN", "ibuprofen"))
    imported(new_home, tmp_path / "RXNCONSO.RRF", version="packed")
    imported(new_home, saved(tmp_path / "set.json", value_set(include=[listed("urn:a", "x")])))
    assert run(new_home, "pack", tmp_path / "all.zip").exit_code == 0
    empty = tmp_path / "empty"
    # With no cache and no leave to download, a model can only come from the archive.
    environment = {"PATH": os.environ["PATH"], "HOME": str(empty), "HF_HUB_OFFLINE": "1"}

    def offline(*arguments):
        return subprocess.run(
            [COMMAND, *map(str, arguments)], env=environment, capture_output=True, text=True
        )

    before = offline("doctor")
    assert (before.returncode, "notecoder install ARCHIVE" in before.stdout) == (1, True)
    assert offline("install", tmp_path / "all.zip").returncode == 0
    after = offline("doctor")
    assert (after.returncode, "1 FHIR resources" in after.stdout) == (0, True)
    assert offline("code", EXAMPLES, "-o", tmp_path / "out").returncode == 0
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert report["notes_coded"] == len(list(EXAMPLES.glob("*.txt")))
    assert report["versions"]["model"]["revision"] == coder.versions()["model"]["revision"]
    assert '"version": "packed"' in (tmp_path / "out" / "bundles" / "cough.json").read_text()


@pytest.fixture
def archive(tmp_path, new_home, random_model_folder):
    (tmp_path / "RXNCONSO.RRF").write_text(rrf_row(1, "IN", "examplamine"))
    imported(new_home, tmp_path / "RXNCONSO.RRF")
    model = shutil.copytree(random_model_folder, tmp_path / "tiny")
    run(new_home, "pack", tmp_path / "tiny.zip", "--model", model)
    return tmp_path / "tiny.zip"


def test_a_model_from_a_folder_goes_by_its_name_and_installs_twice(tmp_path, archive):
    for _ in range(2):
        assert "--model tiny" in run(tmp_path / "other", "install", archive).stdout
    assert Catalog(tmp_path / "other").store("rxnorm").lookup("1").display == "examplamine"


@pytest.mark.parametrize("change", ["content", "path", "format"])
def test_a_damaged_archive_installs_nothing(tmp_path, archive, change):
    with zipfile.ZipFile(archive) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    manifest = json.loads(members["notecoder-archive.json"])
    last = list(manifest["files"])[-1]
    if change == "content":
        members[last] += b"0"
    elif change == "path":
        members["models/../../outside"] = members[last]
        manifest["files"]["models/../../outside"] = manifest["files"][last]
    else:
        manifest["format"] = 99
    with zipfile.ZipFile(archive, "w") as packed:
        for name, content in (members | {"notecoder-archive.json": json.dumps(manifest)}).items():
            packed.writestr(name, content)
    assert run(tmp_path / "other", "install", archive).exit_code == 2
    assert list((tmp_path / "other").iterdir()) == []
    assert not list(tmp_path.rglob("outside"))
