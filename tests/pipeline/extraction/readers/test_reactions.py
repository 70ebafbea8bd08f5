import pytest

from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.mention import Kind
from notecoder.extraction.readers.tagger.reactions import with_reactions
from support.stages import mention_in


@pytest.mark.parametrize(
    "text",
    [
        "penicillin (hives), sulfa (nausea)",
        "hives with penicillin, nausea with sulfa.",
        "penicillin   hives\nsulfa   nausea",
    ],
)
def test_each_reaction_goes_to_its_own_allergy(text):
    document = lay_out(text)
    reactions = {mention_in(document, name) for name in ("hives", "nausea")}
    allergies = [mention_in(document, name, Kind.ALLERGY) for name in ("penicillin", "sulfa")]
    read = with_reactions(sorted([*allergies, *reactions], key=lambda each: each.span), reactions)
    assert {each.name: each.outcome for each in read} == {"penicillin": "hives", "sulfa": "nausea"}
