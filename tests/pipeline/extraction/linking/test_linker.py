import pytest

from notecoder.extraction.deciding import FORMS, Decision, decide
from notecoder.extraction.linking.by_tokens import opening_of
from notecoder.extraction.linking.candidates import Candidate, Candidates
from notecoder.extraction.linking.linker import Linked, link
from notecoder.extraction.linking.questions import Chosen, Question
from notecoder.extraction.reasons import Doubt
from notecoder.fhir.named_codes import NamedCodes
from notecoder.fhir.resources import Visit, resource_of
from notecoder.generation.decoding.lark import json_text
from support.stages import FirstChooser, concept, mention


@pytest.fixture
def question(lexicon):
    def ask(words, *names, settled=False):
        ranked = tuple(Candidate(concept(lexicon.problems, name)) for name in names)
        stated = mention(words)
        return Question(stated, decide(stated), Candidates(lexicon.problems, ranked, settled))

    return ask


def test_the_chooser_is_asked_once_for_each_open_wording(question):
    chooser = FirstChooser()
    questions = [
        question("asthma", "asthma", settled=True),
        question("zorbitis"),
        *(question(words, "cough", "fever") for words in ("hacking", "Hacking")),
    ]
    asthma, unknown, first, second = link(questions, chooser)
    assert chooser.asked == [questions[2]]
    assert asthma.coding["display"].startswith("Asthma")
    assert (unknown.coding, unknown.doubts) == (None, (Doubt.NO_CODE,))
    assert first.coding == second.coding
    assert [each.display.split()[0] for each in first.alternatives] == ["Fever"]


def test_a_close_choice_goes_to_review(question):
    [fact] = link([question("hacking", "cough", "fever")], FirstChooser(0.6))
    assert fact.doubts == (Doubt.CLOSE_CHOICE,)


def test_no_chooser_can_give_a_code_from_outside_the_value_set(question, lexicon):
    class Stray:
        def choose(self, questions):
            return [Chosen(Candidate(concept(lexicon.procedures, "appendectomy")))]

    with pytest.raises(LookupError, match="not in this value set"):
        link([question("hacking", "cough")], Stray())


@pytest.mark.parametrize(("name", "kind"), [(n, k) for n in FORMS for k in FORMS[n].kinds])
def test_the_model_reads_the_start_of_the_resource_that_is_written(name, kind, lexicon):
    stated = mention('a "b', kind, person="mother")
    is_request, statuses = name.endswith("Request"), FORMS[name].statuses or ("partial",)
    decision = Decision(name, *(("active", "order") if is_request else statuses[:1]))
    visit = Visit("Patient/1", "Encounter/1", "DocumentReference/1", None)
    resource = resource_of(Linked(stated, decision, {"code": "1"}), visit, NamedCodes(lexicon))
    opening = opening_of(Question(stated, decision, Candidates(lexicon.problems)))
    assert json_text(resource).startswith(opening)
