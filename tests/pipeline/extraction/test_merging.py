from decimal import Decimal

from notecoder.extraction.context import Certainty, Time
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.mention import Amount, Kind
from notecoder.extraction.merging import merge
from notecoder.extraction.reasons import Doubt, NoFact
from support.stages import linked, mention_in


def test_repeats_are_one_fact_that_keeps_every_quote():
    note = lay_out("Gout flared. We treat the gout.")
    [fact], aside = merge([linked(mention_in(note, each), "1") for each in ("Gout", "gout")])
    assert sorted(each.span for each in (fact.mention, *fact.other_mentions)) == [(0, 4), (26, 30)]
    assert (fact.doubts, aside) == ((), [])


def test_two_sides_and_two_results_are_two_facts():
    note = lay_out("Has left knee pain and right knee pain. Sodium 130, then sodium 135.")
    pains = [linked(mention_in(note, f"{side} knee pain"), "1") for side in ("left", "right")]
    results = [
        linked(mention_in(note, name, Kind.TEST), "2", values=(Amount(Decimal(value)),))
        for name, value in (("Sodium", 130), ("sodium", 135))
    ]
    assert len(merge([*pains, *results])[0]) == 4


def test_a_denial_beside_a_report_goes_to_review():
    note = lay_out("Denies fever. Fever today.")
    denied = linked(mention_in(note, "fever", certainty=Certainty.NEGATED), "1")
    [fact], aside = merge([denied, linked(mention_in(note, "Fever"), "1")])
    assert (fact.decision.status, fact.doubts) == ("active", (Doubt.CONTRADICTED,))
    assert aside == [(denied.mention, NoFact.REPORTED_ELSEWHERE)]


def test_the_history_gives_the_type_and_the_assessment_the_status():
    note = lay_out("History of type 2 diabetes. Diabetes is worse.")
    typed = linked(mention_in(note, "type 2 diabetes", time=Time.PAST), "2")
    [fact], _ = merge([typed, linked(mention_in(note, "Diabetes"), "1")])
    assert (fact.coding, fact.decision.status) == ({"code": "2"}, "active")
    assert typed.decision.status == "history"
