from dataclasses import replace

from notecoder.extraction.confidence import THRESHOLD, scored
from notecoder.extraction.reasons import Doubt
from support.stages import linked, mention


def test_a_doubt_or_a_missing_code_lowers_the_confidence():
    plain = linked(mention("gout"), "1")
    others = [plain.doubted(Doubt.SAYS_LESS), replace(plain, coding=None)]
    [best], *worse = (scored([each]) for each in (plain, *others))
    assert (best.confidence > THRESHOLD, best.doubts) == (True, ())
    assert all(each.confidence < best.confidence for [each] in worse)


def test_an_unlikely_fact_is_marked_though_nothing_else_doubts_it():
    [fact] = scored([replace(linked(mention("swelling"), "1"), probability=0.5)])
    assert (fact.confidence < THRESHOLD, fact.doubts) == (True, (Doubt.UNLIKELY,))
