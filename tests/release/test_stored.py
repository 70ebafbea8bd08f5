"""What a release stored still opens. The other formats' fixtures lie beside their own tests."""

import json
import shutil
from pathlib import Path

import pytest

import notecoder.coder
from notecoder.terminologies.catalog import Catalog
from support import site
from support.commands import run

RELEASE = Path(__file__).with_name("77d75e8")


def test_an_archive_installs(tmp_path):
    assert "--model tiny" in run(tmp_path, "install", RELEASE / "archive.zip").stdout
    assert Catalog(tmp_path).store("rxnorm").lookup("1").display == "examplamine"
    assert "site.born" in run(tmp_path, "profiles", "list").stdout


def test_an_imported_package_still_validates(new_home, tmp_path):
    shutil.copytree(RELEASE / "packages", new_home / "packages")
    patient = site.saved(tmp_path / "in", {"resourceType": "Patient", "active": True})
    result = run(new_home, "validate", patient, "--profile", "site.born")
    assert "Patient.birthDate: error: cardinality" in result.stdout


def keys_of(value, path=""):
    if isinstance(value, list):
        return set().union(*(keys_of(item, path) for item in value))
    items = value.items() if isinstance(value, dict) else ()
    return {path}.union(*(keys_of(item, f"{path}/{key}") for key, item in items))


@pytest.mark.parametrize(
    ("name", "options"),
    [("scores.json", ()), ("decoding.json", ("--compare-decoding", "--samples", 1))],
)
def test_scores_keep_their_keys(name, options, tmp_path, home, coder, monkeypatch):
    """Only users' programs read these."""
    monkeypatch.setattr(notecoder.coder, "Coder", lambda *_, **__: coder)
    (tmp_path / "a.txt").write_text("Has gout.")
    (tmp_path / "a.json").write_text(coder.code("Has gout.").bundle_json)
    assert run(home, "eval", tmp_path / "a.json", "-o", tmp_path / "out", *options).exit_code == 0
    old, new = (json.loads((folder / name).read_text()) for folder in (RELEASE, tmp_path / "out"))
    assert (new["format"], keys_of(old) - keys_of(new)) == (old["format"], set())
