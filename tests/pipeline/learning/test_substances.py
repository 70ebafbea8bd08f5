import json

import pytest

from notecoder.learning.evaluation.claims import Claim
from notecoder.learning.evaluation.gold import read_gold
from notecoder.learning.evaluation.matching import pairs_of
from notecoder.learning.evaluation.substances import as_labelled
from notecoder.terminologies.stores.systems import UNII
from support.stages import concept


@pytest.mark.parametrize(
    ("substance", "label", "is_right"),
    [
        ("acetaminophen", {"code": "1", "display": "Acetaminophen"}, True),
        ("acetaminophen", {"code": "1", "display": "Tylenol"}, True),
        ("dextrose", {"code": "1", "display": "glucose"}, True),
        ("levothyroxine sodium", {"code": "1", "display": "levothyroxine"}, True),
        # The installed RxNorm has this code as furosemide.
        ("furosemide", {"code": "4603"}, True),
        ("acetaminophen", {"code": "4603"}, False),
        ("acetaminophen", {"code": "1"}, False),
        ("acetaminophen", {"code": "1", "display": "acetaminophen / codeine"}, False),
    ],
)
def test_a_unii_is_right_as_the_labelled_ingredient(
    catalog, lexicon, tmp_path, substance, label, is_right
):
    fact = {"resource_type": "MedicationStatement", "spans": [[0, 4]]}
    fact["codes"] = [{"system": "rxnorm", **label}]
    (tmp_path / "gold.jsonl").write_text(json.dumps({"text": "Drug daily.", "facts": [fact]}))
    [note] = read_gold(tmp_path / "gold.jsonl", None)
    code = UNII, concept(lexicon.substances, substance).concept.code
    found = [Claim("MedicationStatement", "present", ((0, 4),), (code,))]
    [pair] = pairs_of(note.claims, as_labelled(found, note.claims, catalog))
    assert pair.right is is_right
