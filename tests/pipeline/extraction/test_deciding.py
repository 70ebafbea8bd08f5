import pytest

from notecoder.extraction.context import NO_RELATIVE, Action, Certainty, Time
from notecoder.extraction.deciding import FORMS, decide
from notecoder.extraction.mention import Kind
from notecoder.extraction.reasons import NoFact
from notecoder.extraction.scope import Scope
from support.stages import mention

NEGATED, UNCERTAIN = {"certainty": Certainty.NEGATED}, {"certainty": Certainty.UNCERTAIN}


@pytest.mark.parametrize(
    ("kind", "context", "expected"),
    [
        (Kind.PROBLEM, {}, "Condition active"),
        (Kind.PROBLEM, NEGATED, "Condition refuted"),
        (Kind.PROBLEM, UNCERTAIN, "Condition unconfirmed"),
        (Kind.PROBLEM, {"time": Time.PAST}, "Condition history"),
        (Kind.PROBLEM, {"time": Time.RESOLVED}, "Condition resolved"),
        (Kind.PROBLEM, {"person": "mother"}, "FamilyMemberHistory partial"),
        (Kind.ALLERGY, {"time": Time.PAST}, "AllergyIntolerance active"),
        (Kind.DRUG, {"action": Action.CONTINUE}, "MedicationStatement active"),
        (Kind.DRUG, {"action": Action.HOLD}, "MedicationStatement on-hold"),
        (Kind.DRUG, NEGATED, "MedicationStatement not-taken"),
        (Kind.DRUG, {}, "MedicationStatement unknown"),
        (Kind.DRUG, {"action": Action.RECOMMEND}, "MedicationRequest proposal"),
        (Kind.TEST, {"action": Action.ORDER}, "ServiceRequest order"),
        (Kind.PROCEDURE, {"action": Action.CONTINUE}, "Procedure in-progress"),
        (Kind.VACCINE, {"action": Action.DONE}, "Immunization completed"),
        (Kind.SMOKING, {}, "Observation final"),
    ],
)
def test_context_gives_the_resource(kind, context, expected):
    decision = decide(mention("it", kind, **context))
    assert f"{decision.resource_type} {decision.intent or decision.status}" == expected
    assert kind in FORMS[decision.resource_type].kinds


@pytest.mark.parametrize(
    ("kind", "context", "reason"),
    [
        (Kind.PROBLEM, {"certainty": Certainty.HYPOTHETICAL}, NoFact.NOT_YET),
        (Kind.PROBLEM, {"person": NO_RELATIVE}, NoFact.OTHER_PERSON),
        (Kind.PROBLEM, {"person": "father", **NEGATED}, NoFact.DENIED_OF_FAMILY),
        (Kind.DRUG, {"person": "father", "action": Action.CONTINUE}, NoFact.OTHER_PERSON),
        (Kind.PROCEDURE, {"action": Action.DECLINE}, NoFact.DECLINED),
        (Kind.TEST, {}, NoFact.NO_RESULT),
    ],
)
def test_what_states_no_fact_has_a_reason(kind, context, reason):
    assert decide(mention("it", kind, **context)) is reason


def test_a_scope_sets_the_rest_aside():
    assert Scope([], ["observation"]).decide(mention("gout")) is NoFact.OTHER_TYPE
    assert Scope(["plan"], []).decide(mention("gout")) is NoFact.OTHER_SECTION
