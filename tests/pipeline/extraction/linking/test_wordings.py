from pathlib import Path

import pytest

from notecoder.extraction.linking import wordings
from notecoder.extraction.linking.phrases import link_phrase
from notecoder.extraction.linking.wordings import links


def names(lexicon, words, **options):
    found = link_phrase((words,), lexicon.problems, links=links("problems"), **options)
    return [(each.match.term, each.doubt) for each in found.ranked]


@pytest.mark.parametrize("table", ["problems", "procedures", "tests"])
def test_each_code_is_a_shipped_concept_of_its_kind_with_that_name(lexicon, table):
    lines = Path(wordings.__file__).with_name(f"{table}.txt").read_text("utf-8").splitlines()
    assert len(lines) == len(links(table)) > 300
    for _, relation, code, name in (line.split("\t") for line in lines):
        match = wordings.Link(relation, code).match_in(getattr(lexicon, table))
        assert (match.term if match else "") == name
        assert relation in (("same", "broader") if name else ("none",))


def test_a_linked_wording_leaves_no_doubt_whatever_its_side_or_degree(lexicon):
    assert names(lexicon, "mild left calf cramping") == [("Cramp in lower leg", None)]


def test_a_broader_concept_is_true_of_a_finding_and_never_of_a_denial(lexicon):
    assert names(lexicon, "bacterial tracheitis") == [("Tracheitis", None)]
    assert names(lexicon, "bacterial tracheitis", denied=True) == []
