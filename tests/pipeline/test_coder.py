"""A coder with stages of the test's own, which loads no model."""

from dataclasses import FrozenInstanceError

import pytest

from notecoder import Coder
from notecoder.common.build import build_digest
from notecoder.extraction.context import Certainty
from notecoder.extraction.linking.candidates import Candidate, Candidates
from notecoder.extraction.linking.questions import Chosen
from notecoder.extraction.readers.reader import Reading
from notecoder.extraction.reasons import Doubt
from support.stages import concept, mention_in

NOTE = "The zorb is back, and so is the blick."


class Words:
    def __init__(self, *words, **context):
        self._words, self._context = words, context

    def read(self, documents):
        return [
            Reading(tuple(mention_in(document, each, **self._context) for each in self._words))
            for document in documents
        ]


class Last:
    def choose(self, questions):
        return [Chosen(each.candidates.ranked[-1]) for each in questions]


@pytest.fixture(scope="module")
def own(home, lexicon):
    class Two:
        def retrieve(self, statements):
            names = {"zorb": ("anemia", "asthma"), "blick": ("cough", "fever")}
            return [
                Candidates(
                    lexicon.problems,
                    tuple(Candidate(concept(lexicon.problems, n)) for n in names[s.mention.name]),
                )
                for s in statements
            ]

    return Coder("no/such-model", home=home, reader=Words("zorb"), retriever=Two(), chooser=Last())


def test_a_reader_a_retriever_and_a_chooser_can_be_passed_in(own):
    [fact] = own.code(NOTE).facts
    assert (fact.quote, fact.display, fact.needs_review) == ("zorb", "Asthma (disorder)", False)
    assert [each.display for each in fact.alternatives] == ["Anemia (disorder)"]


def test_the_versions_name_the_build(own):
    assert own.versions()["build"] == build_digest()


def test_no_reader_has_a_veto(own):
    readers = [Words("zorb"), Words("zorb", "blick", certainty=Certainty.NEGATED)]
    zorb, blick = own.using(reader=readers).code(NOTE).facts
    assert (zorb.status, zorb.review_reasons) == ("active", (Doubt.READERS_DISAGREE,))
    assert (blick.status, blick.review_reasons) == ("refuted", (Doubt.ONE_READER,))
    assert len(own.code(NOTE).facts) == 1


def test_no_stage_can_change_what_another_gave(own):
    class Meddler:
        def choose(self, questions):
            questions[0].mention.readings = ("gout",)

    with pytest.raises(FrozenInstanceError):
        own.using(chooser=Meddler()).code(NOTE)
