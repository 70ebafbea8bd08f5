import pytest

from notecoder.extraction.deciding import decide
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.mention import Kind
from notecoder.extraction.readers.unclaimed_doses import unclaimed_doses
from notecoder.extraction.reasons import Doubt
from support.stages import mention_in


def test_a_dose_that_the_reader_missed_goes_to_review():
    document = lay_out("Aspirin 81 mg daily. Zorvex 24 units subcut nightly.")
    [drug] = unclaimed_doses([mention_in(document, "Aspirin", Kind.DRUG)], document)
    assert (drug.name, drug.dosage.dose.value) == ("Zorvex", 24)
    assert decide(drug).doubt is Doubt.NOT_STATED


@pytest.mark.parametrize("text", ["Zorbin 24 mg/dL today.", "Lost about 2 g daily.", "Zorv 12"])
def test_other_numbers_make_no_drug(text):
    assert not list(unclaimed_doses([], lay_out(text)))
