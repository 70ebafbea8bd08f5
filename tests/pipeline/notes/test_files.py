import os

import pytest

from notecoder import NotecoderError
from notecoder.notes.files import MAX_BYTES, NoteFile, find_notes, read_note

TEXT = "Temp 37.2 °C.\r\nMénière’s disease.\r\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_read_alike(tmp_path, encoding):
    (tmp_path / "a.b.txt").write_bytes(TEXT.encode(encoding))
    note = read_note(NoteFile(path=tmp_path / "a.b.txt"))
    assert (note.id, note.text) == ("a.b", TEXT)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not text"),
        (b"secret\x81\x8d", "not text: byte 6"),
        (b"%PDF-1.7", "a PDF"),
        (b"a" * 700_001, "too long"),
        (b"a" * (MAX_BYTES + 1), "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_bad_files_give_their_cause(tmp_path, content, cause):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(NotecoderError, match=cause):
        read_note(NoteFile(path=tmp_path / "a.txt"))


def test_a_missing_file_and_a_pipe_are_unreadable(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    for name in ("pipe.txt", "missing.txt"):
        with pytest.raises(NotecoderError, match="unreadable"):
            read_note(NoteFile(path=tmp_path / name))


def test_walks_folders(tmp_path):
    for name in ("a.TXT", "deep/b.txt", "deep/c.pdf", ".hidden/d.txt", ".DS_Store", "out/e.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    notes, passed_over = find_notes([tmp_path, tmp_path / "a.TXT"], tmp_path / "out")
    assert [(note.id, note.fault) for note in notes] == [("a", None), ("b", None)]
    assert passed_over == [tmp_path / "deep/c.pdf"]


def test_two_notes_with_one_id_name_each_other(tmp_path):
    paths = [tmp_path / "x/visit.txt", tmp_path / "y/Visit.txt"]
    first, second = find_notes(paths, tmp_path / "out")[0]
    assert str(paths[1]) in first.fault
    assert str(paths[0]) in second.fault
