import gzip
import zipfile

import pytest

from notecoder import NotecoderError
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.validation.status import successors
from support import rrf_row
from support.content import imported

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
    file = folder / "rrf" / ("names.txt" if form == "renamed" else "RXNCONSO.RRF")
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


@pytest.mark.parametrize("form", ["file", "renamed", "windows", "gzip", "zip", "folder"])
def test_reads_each_form(tmp_path, new_home, form):
    imported(new_home, saved(tmp_path, form))
    store = Catalog(new_home).store("rxnorm")
    assert (store.release.version, len(store), store.release.partial) == ("01052026", 2, True)
    first, second = store.lookup("1"), store.lookup("2")
    assert (first.display, first.kind, first.active) == ("examplamine", "IN", True)
    assert first.terms == ("examplamine", 'the 5" "other" name')
    assert (second.display, second.active) == ("None", False)


def test_the_full_release_has_relations_strengths_and_retired_codes(tmp_path, new_home):
    files = {
        "RXNCONSO.RRF": ROWS + rrf_row(3, "SCDC", "examplamine 5 MG"),
        "RXNREL.RRF": "1||CUI|RO|3||CUI|has_ingredient|||RXNORM||||||\n"
        "3||CUI|RO|1||CUI|ingredient_of|||RXNORM||||||\n"
        "|7|AUI|RO||8|AUI|has_ingredient|||MTHSPL||||||\n",
        "RXNSAT.RRF": "3|||9|AUI|3|||RXN_STRENGTH|RXNORM|5 MG|N||\n",
        "RXNATOMARCHIVE.RRF": "9||examplamine 5.0 MG||||4||ENG||||4|RXNORM|SCDC|3|\n"
        "8||a former name||||1||ENG||||1|RXNORM|IN|1|\n",
    }
    with zipfile.ZipFile(tmp_path / "RxNorm_current.zip", "w") as archive:
        archive.writestr("Readme_Full_02022026.txt", "")
        for name, text in files.items():
            archive.writestr(f"rrf/{name}", text)
    [store] = imported(new_home, tmp_path / "RxNorm_current.zip").stores
    assert (store.release.version, store.release.partial) == ("02022026", False)
    assert store.links.of(store.row("3")) == [("has_ingredient", store.row("1"))]
    assert store.lookup("3").properties == {"strength": "5 MG"}
    assert (store.lookup("1").active, store.lookup("4").active) == (True, False)
    assert [(kind, each.code) for kind, each in successors(store, "4")] == [("replaced by", "3")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ROWS.encode() + b"7|ENG|cut", "line 6: not a row"),
        (b"\xff\xfe", "line 1: not UTF-8"),
        (b"1" * 1_100_000, "line 1: longer than"),
        (b"", "no row has the source RXNORM"),
    ],
    ids=["cut short", "encoding", "long line", "empty"],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, new_home, content, message):
    (tmp_path / "RXNCONSO.RRF").write_bytes(content)
    with pytest.raises(NotecoderError, match=f"RXNCONSO.RRF.*{message}"):
        imported(new_home, tmp_path / "RXNCONSO.RRF")
