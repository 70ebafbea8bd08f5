from decimal import Decimal

from notecoder.extraction.amount import Amount
from notecoder.extraction.context import Action, Certainty, Time
from notecoder.extraction.dosage import Dosage, Range, Step
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.mention import Kind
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


def test_the_impression_settles_what_the_indication_asks():
    note = lay_out("Indication: rule out embolism.\nImpression: No embolism.")
    asked = linked(mention_in(note, "embolism", certainty=Certainty.UNCERTAIN), "1")
    denied = linked(mention_in(note, "embolism", after=30, certainty=Certainty.NEGATED), "1")
    [fact], aside = merge([asked, denied])
    assert (fact.decision.status, fact.doubts, aside) == ("refuted", (), [])
    assert fact.other_mentions == (asked.mention,)


def test_the_discharge_list_outweighs_the_course_wherever_it_stands():
    note = lay_out("Discharge medications:\nApixaban\nHospital course:\nWe held apixaban.")
    listed = linked(mention_in(note, "Apixaban", Kind.DRUG, action=Action.CONTINUE), "1")
    held = linked(mention_in(note, "apixaban", Kind.DRUG, action=Action.HOLD), "1")
    [fact], _ = merge([listed, held])
    assert (fact.decision.status, fact.doubts) == ("active", ())


def test_within_the_narrative_the_later_status_holds_for_review():
    note = lay_out("Takes apixaban. Apixaban was stopped.")
    taken = linked(mention_in(note, "apixaban", Kind.DRUG, action=Action.CONTINUE), "1")
    stopped = linked(mention_in(note, "Apixaban", Kind.DRUG, action=Action.STOP), "1")
    [fact], _ = merge([taken, stopped])
    assert (fact.decision.status, fact.doubts) == ("stopped", (Doubt.CONTRADICTED,))


def test_a_denial_between_two_suspicions_does_not_refute_them():
    note = lay_out("Possible gout.\nImaging: No gout.\nAssessment: Probable gout.")
    doubted = [mention_in(note, "gout", after=at, certainty=Certainty.UNCERTAIN) for at in (0, 40)]
    denied = mention_in(note, "gout", after=20, certainty=Certainty.NEGATED)
    [fact], _ = merge([linked(each, "1") for each in (*doubted, denied)])
    assert (fact.decision.status, fact.doubts) == ("unconfirmed", (Doubt.CONTRADICTED,))


def test_no_dose_of_a_stopped_drug_stays_active_without_a_mark():
    note = lay_out("Takes Metformin. Then metformin.\nPlan: stop METFORMIN.")
    taken = [
        linked(
            mention_in(note, name, Kind.DRUG, action=Action.CONTINUE),
            "1",
            dosage=Dosage("", (Step(Range(Amount(Decimal(dose)))),)),
        )
        for name, dose in (("Metformin", 500), ("metformin", 1000))
    ]
    stopped = linked(mention_in(note, "METFORMIN", Kind.DRUG, action=Action.STOP), "1")
    facts, _ = merge([*taken, stopped])
    assert {(fact.decision.status, bool(fact.doubts)) for fact in facts} == {
        ("stopped", False),
        ("active", True),
    }


def test_a_limb_narrows_a_disease_and_an_organ_makes_another():
    note = lay_out("Cellulitis. Left leg cellulitis. Hypertension. Right eye hypertension.")
    names = ("Cellulitis", "Left leg cellulitis", "Hypertension", "Right eye hypertension")
    facts, _ = merge([linked(mention_in(note, name), name) for name in names])
    assert tuple(fact.mention.name for fact in facts) == names[1:]


def test_no_known_allergy_beside_an_allergy_goes_to_review():
    note = lay_out("Has no known allergy. Reacts to latex.")
    names = ("no known allergy", "latex")
    facts, _ = merge([linked(mention_in(note, name, Kind.ALLERGY), name) for name in names])
    assert [fact.doubts for fact in facts] == [(Doubt.CONTRADICTED,), ()]
