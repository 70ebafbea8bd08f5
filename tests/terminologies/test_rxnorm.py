import gzip
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from notecoder import NotecoderError
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.rxnorm import read_rxnorm
from support import rrf_row, shared

ROWS = (
    rrf_row(1, "SY", 'the 5" "other" name')
    + rrf_row(1, "IN", "examplamine")
    + rrf_row(1, "SY", "old name", suppress="O")
    + rrf_row(1, "SU", "LABEL NAME", source="MTHSPL")
    + rrf_row(2, "BN", "None", suppress="O")
)


def saved(tmp_path, form):
    folder = tmp_path / "RxNorm_full_prescribe_01052026"
    (folder / "rrf").mkdir(parents=True)
    file = folder / "rrf" / "RXNCONSO.RRF"
    file.write_text(ROWS)
    if form == "windows":
        file.write_text(ROWS.replace("\n", "\r\n") + "\r\n", encoding="utf-8-sig")
    if form == "gzip":
        file = file.with_suffix(".RRF.gz")
        file.write_bytes(gzip.compress(ROWS.encode()))
    if form == "zip":
        file = folder.with_suffix(".zip")
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("prescribe/rrf/RXNCONSO.RRF", rrf_row(3, "IN", "subset"))
            archive.writestr("rrf/RXNCONSO.RRF", ROWS)
    return folder if form == "folder" else file


@pytest.mark.parametrize("form", ["file", "windows", "gzip", "zip", "folder"])
def test_reads_each_form(tmp_path, form):
    Catalog(tmp_path).install(*read_rxnorm(saved(tmp_path, form)))
    store = Catalog(tmp_path).store("rxnorm")
    assert (store.release.version, store.manifest.concepts) == ("01052026", 2)
    first, second = store.lookup("1"), store.lookup("2")
    assert (first.display, first.kind, first.active) == ("examplamine", "IN", True)
    assert first.terms == ("examplamine", 'the 5" "other" name')
    assert (second.display, second.active) == ("None", False)


def test_reads_a_real_release():
    _, _, concepts = read_rxnorm(shared("terminologies/rxnorm/RXNCONSO.RRF.gz"))
    assert len(concepts) == 103


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ROWS.encode() + b"7|ENG|cut", "line 6: not a row"),
        (b"\xff\xfe", "line 1: not UTF-8"),
        (b"1" * 100_000, "line 1: longer than"),
        (b"", "no row has the source RXNORM"),
    ],
    ids=["cut short", "encoding", "long line", "empty"],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, content, message):
    (tmp_path / "RXNCONSO.RRF").write_bytes(content)
    with pytest.raises(NotecoderError, match=f"RXNCONSO.RRF.*{message}"):
        read_rxnorm(tmp_path)


def test_a_failed_import_leaves_the_old_store(tmp_path):
    release, digest, concepts = read_rxnorm(saved(tmp_path, "file"))
    Catalog(tmp_path).install(release, digest, concepts)

    def failing():
        yield concepts[0]
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        Catalog(tmp_path).install(release, "other", failing())
    assert Catalog(tmp_path).store("rxnorm").manifest.concepts == 2


def test_a_store_from_a_later_release_is_refused(tmp_path):
    Catalog(tmp_path).install(*read_rxnorm(saved(tmp_path, "file")))
    [manifest] = tmp_path.rglob("manifest.json")
    manifest.write_text(json.dumps({"format": 99}))
    with pytest.raises(NotecoderError, match="Upgrade"):
        Catalog(tmp_path).store("rxnorm")


def test_a_store_of_format_1_opens_whole(tmp_path):
    shutil.copytree(Path(__file__).with_name("home-of-format-1"), tmp_path, dirs_exist_ok=True)
    catalog = Catalog(tmp_path)
    [match] = catalog.value_set("rxnorm").meaning(frozenset(["example"]))
    assert (match.concept.code, match.concept.terms) == ("1", ("examplamine", "éxample"))
    assert not catalog.store("rxnorm").lookup("2").active
