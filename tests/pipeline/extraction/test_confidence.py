from dataclasses import replace

from notecoder.extraction.confidence import THRESHOLD, is_no_mention, scored
from notecoder.extraction.mention import Kind, Scores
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


def test_a_fact_that_the_cue_words_read_otherwise_is_marked_however_sure_the_reader_is():
    def doubts(cues_agree):
        scores = Scores(1, 1, {"taken": 1}, 1, cues_agree)
        return scored([linked(mention("gout"), "1", scores=scores)])[0].doubts

    assert (doubts(True), doubts(False)) == ((), (Doubt.UNSURE_READING,))


def test_words_that_probably_name_nothing_are_no_fact_unless_they_may_be_an_allergy():
    def is_none(kind, chance):
        return is_no_mention(linked(mention("tape", kind), scores=Scores(chance, 1, {"": 1}, 1)))

    assert is_none(Kind.PROBLEM, 0.4)
    assert not is_none(Kind.PROBLEM, 0.7) and not is_none(Kind.ALLERGY, 0.4)
