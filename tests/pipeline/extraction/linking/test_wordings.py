import pytest

from notecoder.extraction.linking import wordings

TABLES = ["problems", "procedures", "tests"]


def rows(source, table):
    lines = (wordings.FOLDER / source / f"{table}.txt").read_text("utf-8").splitlines()
    assert len(lines) > 300
    return [line.split("\t") for line in lines]


@pytest.mark.parametrize("table", TABLES)
def test_each_linked_code_is_a_shipped_concept_of_its_kind_with_that_name(lexicon, table):
    for _, relation, code, name in rows("linked", table):
        assert (getattr(lexicon, table).with_code(code).term if code else "") == name
        assert relation in (("same", "broader") if name else ("none",))


@pytest.mark.parametrize("table", TABLES)
def test_each_written_code_is_a_shipped_concept_of_its_kind_with_that_name(lexicon, table):
    for code, name, *lists in rows("written", table):
        assert getattr(lexicon, table).with_code(code).term == name
        assert 1 <= len(lists) <= 2
