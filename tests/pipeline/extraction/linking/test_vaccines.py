from dataclasses import replace

import pytest

from notecoder.common.wordlists import WordLists
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.linking.products import link_product
from notecoder.extraction.mention import Kind
from notecoder.extraction.readers.names import vaccines
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.words import norm_tokens
from support import shared
from support.commands import run
from support.stages import mention


def codes(lexicon, name):
    stated = replace(mention(name, Kind.VACCINE), readings=vaccines.vaccine_readings(name, None))
    found = link_product(stated, lexicon, {}, lambda whole: whole)
    return [each.match.concept.code for each in found.ranked]


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("yearly flu shot", ["88"]),
        ("pneumonia shot", ["109"]),
        ("Prevnar 20", ["216"]),
        ("Tdap (Boostrix)", ["115"]),
        ("hepatitis B series", ["45"]),
        # The shipped codes for these are of single products.
        ("shingles vaccine", []),
        ("HPV vaccine", []),
        ("shots", []),
    ],
)
def test_a_wording_gets_no_formulation_that_it_does_not_name(lexicon, name, found):
    assert codes(lexicon, name) == found


def test_with_the_cdcs_list_each_name_is_one_code_and_the_same_as_shipped(lexicon, new_home):
    run(new_home, "terms", "import", shared("terminologies/cvx/CodeSystem-cvx.json.xz"))
    whole = Lexicon(Catalog(new_home))
    assert codes(whole, "COVID booster") == ["213"]
    for name in WordLists(vaccines.__file__).table("names").values():
        theirs, ours = (
            [match.concept.code for match in each.vaccines.with_tokens(norm_tokens(name))]
            for each in (whole, lexicon)
        )
        assert len(theirs) == 1, name
        assert ours == (theirs if lexicon.vaccines.store.lookup(theirs[0]) else []), name
