from dataclasses import replace

import pytest

from notecoder.extraction.drug_names import drug_readings
from notecoder.extraction.linking.by_kind import candidates_for
from notecoder.extraction.mention import Kind
from support.stages import mention


def linked(lexicon, name, bound=None):
    drug = replace(mention(name, Kind.DRUG), readings=drug_readings(name, None))
    found = candidates_for(drug, lexicon, bound or {}, lambda whole: whole)
    return [
        (found.value_set.store.release.name, e.match.concept.display, e.doubt) for e in found.ranked
    ]


@pytest.mark.parametrize(
    ("name", "system", "display"),
    [
        ("Lasix", "rxnorm", "furosemide"),
        ("metoprolol succinate ER", "rxnorm", "metoprolol"),
        ("Tylenol", "unii", "ACETAMINOPHEN"),
        ("acetaminophen", "unii", "ACETAMINOPHEN"),
    ],
)
def test_a_drug_gets_its_ingredient_and_rxnorm_comes_first(lexicon, name, system, display):
    assert linked(lexicon, name) == [(system, display, None)]


@pytest.mark.parametrize("name", ["Suboxone", "Percocet", "Hycodan", "acetaminophin"])
def test_a_combination_or_a_slip_never_gets_one_ingredient_unmarked(lexicon, name):
    assert all(doubt or " / " in display for _, display, doubt in linked(lexicon, name))


def test_a_users_value_set_shuts_substances_out(lexicon):
    assert linked(lexicon, "Tylenol", {Kind.DRUG: lexicon.drugs}) == []
