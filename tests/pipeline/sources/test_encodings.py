import pytest

from notecoder import NotecoderError
from notecoder.batches.runs.options import Options
from notecoder.common.tables import read_tables
from support.sources import read

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "text",
    ["Takes 50 µg.", "Temp 38.5 °C", "Has gout.\r", "<p> 37.2 °C.\r\nMénière’s disease.\r\n"],
)
def test_a_short_note_reads_alike(tmp_path, encoding, text):
    [note] = read(tmp_path / "a.b.txt", text.encode(encoding))
    assert (note.id, note.text) == ("a.b", text)


@pytest.mark.parametrize(
    ("encoding", "separator", "end"),
    [
        ("utf-8", ",", "\n"),
        ("cp1252", ";", "\r\n"),
        ("cp1252", "|", "\r"),
        ("utf-16-le", "\t", "\r\n"),
    ],
)
def test_a_large_table_whose_first_accent_comes_late(tmp_path, encoding, separator, end):
    rows = [("id", "text"), *((f"n{n}", "Has gout. " * 500) for n in range(1000)), ("z", "50 µg é")]
    content = "".join(separator.join(row) + end for row in rows).encode(encoding)
    notes = read(tmp_path / "a.csv", content)
    assert (len(notes), notes[-1].text) == (1001, "50 µg é")
    [table] = read_tables(content, "a.csv", lambda cells: "text" in cells)
    assert list(table.rows)[-1][1] == ["z", "50 µg é"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "{}"),
        ("a.csv", "id,text\n1,{}"),
        ("a.json", '{{"text": "{}"}}'),
        ("a.html", "<p>{}"),
    ],
)
def test_an_encoding_can_be_named(tmp_path, name, text):
    content = text.format("Dr Dvořák").encode("cp1250")
    assert read(tmp_path / name, content, encoding="cp1250")[0].text == "Dr Dvořák"


def test_markup_that_declares_its_encoding_is_read_in_it(tmp_path):
    page = '<meta charset="windows-1250"><p>Dvořák'
    document = (
        '<?xml version="1.0" encoding="windows-1250"?><ClinicalDocument><component><structuredBody>'
        "<section><text>Dvořák</text></section></structuredBody></component></ClinicalDocument>"
    )
    for name, text in (("a.html", page), ("a.xml", document)):
        assert read(tmp_path / name, text.encode("cp1250"))[0].text == "Dvořák"


def test_an_unknown_encoding_is_refused():
    with pytest.raises(NotecoderError, match="'base64' is no encoding"):
        Options(encoding="base64")
