"""Context decides the resource: which type and status a mention becomes, if any."""

from dataclasses import dataclass
from typing import NamedTuple

from notecoder.extraction.context import NO_RELATIVE, Action, Certainty, Time
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt, NoFact


class Form(NamedTuple):
    #: The kinds of mention that give this resource, the usual one first.
    kinds: tuple[Kind, ...]
    #: For a request, its intents. A family history has a relative in their place.
    statuses: tuple[str, ...]
    #: The element that holds its concept.
    path: str = "code"


_INTENTS = {Action.ORDER: "order", Action.RECOMMEND: "proposal"}
_OF_DRUGS = {
    Action.CONTINUE: "active",
    Action.DONE: "completed",
    Action.STOP: "stopped",
    Action.HOLD: "on-hold",
}
_OF_PROCEDURES = {Action.DONE: "completed", Action.CONTINUE: "in-progress"}
_OF_PROBLEMS = ("active", "resolved", "refuted", "unconfirmed")
FORMS = {
    "Condition": Form((Kind.PROBLEM,), (*_OF_PROBLEMS, "history")),
    "AllergyIntolerance": Form((Kind.ALLERGY,), _OF_PROBLEMS),
    "FamilyMemberHistory": Form((Kind.PROBLEM,), (), "condition.code"),
    "Observation": Form((Kind.TEST, Kind.VITAL_SIGN, Kind.SMOKING, Kind.RESUSCITATION), ("final",)),
    "MedicationStatement": Form(
        (Kind.DRUG,), (*_OF_DRUGS.values(), "not-taken", "unknown"), "medication[x]"
    ),
    "MedicationRequest": Form((Kind.DRUG,), (*_INTENTS.values(),), "medication[x]"),
    "Procedure": Form((Kind.PROCEDURE,), (*_OF_PROCEDURES.values(), "unknown")),
    "ServiceRequest": Form((Kind.PROCEDURE, Kind.TEST, Kind.VACCINE), (*_INTENTS.values(),)),
    "Immunization": Form((Kind.VACCINE,), ("completed",), "vaccineCode"),
}
#: Why a mention that states no fact does not.
_BY_KIND = {Kind.TEST: NoFact.NO_RESULT, Kind.VACCINE: NoFact.NOT_GIVEN}
_BY_ACTION: dict[Action | None, NoFact] = {
    Action.DISCUSS: NoFact.DISCUSSED,
    Action.DECLINE: NoFact.DECLINED,
}
FACT_TYPES = tuple(sorted(FORMS))


@dataclass(frozen=True, slots=True)
class Decision:
    resource_type: str
    status: str
    #: For an order: "order", or "proposal" if it is only advised.
    intent: str | None = None
    doubt: Doubt | None = None


@dataclass(frozen=True, slots=True)
class Statement:
    """A mention that states a fact, and the resource that is to say it."""

    mention: Mention
    decision: Decision


def concept_path(resource_type: str, kind: Kind | None = None) -> str:
    """The element that the chosen concept goes in."""
    return "value[x]" if kind is Kind.SMOKING else FORMS[resource_type].path


def decide(mention: Mention) -> Decision | NoFact:
    """The resource to write, or the reason to write none. It reads no word of the note."""
    context = mention.context
    if context.certainty is Certainty.HYPOTHETICAL:
        return _BY_ACTION.get(context.action) or _BY_KIND.get(mention.kind, NoFact.NOT_YET)
    if context.person is not None:
        return _about_another(mention)
    if mention.kind in (Kind.PROBLEM, Kind.ALLERGY):
        return _problem(mention)
    if mention.is_observed:
        return Decision("Observation", "final")
    if context.action is Action.DISCUSS or context.certainty is Certainty.UNCERTAIN:
        return NoFact.DISCUSSED
    if context.action is Action.DECLINE:
        return NoFact.DECLINED
    return _drug(mention) if mention.kind is Kind.DRUG else _service(mention)


def _about_another(mention: Mention) -> Decision | NoFact:
    context = mention.context
    if mention.kind is not Kind.PROBLEM or context.person == NO_RELATIVE:
        return NoFact.OTHER_PERSON
    if context.certainty is Certainty.NEGATED:
        return NoFact.DENIED_OF_FAMILY
    doubt = Doubt.UNSURE if context.certainty is Certainty.UNCERTAIN else None
    return Decision("FamilyMemberHistory", "partial", doubt=doubt)


def _problem(mention: Mention) -> Decision:
    context = mention.context
    resource_type = "Condition" if mention.kind is Kind.PROBLEM else "AllergyIntolerance"
    if context.certainty is Certainty.NEGATED:
        return Decision(resource_type, "refuted")
    if context.certainty is Certainty.UNCERTAIN:
        return Decision(resource_type, "unconfirmed", doubt=Doubt.UNSURE)
    if context.time is Time.RESOLVED:
        return Decision(resource_type, "resolved")
    # An allergy lasts. A disease in the history may or may not.
    is_history = context.time is Time.PAST and mention.kind is Kind.PROBLEM
    return Decision(resource_type, "history" if is_history else "active")


def _drug(mention: Mention) -> Decision:
    action = mention.context.action
    if mention.context.certainty is Certainty.NEGATED:
        return Decision("MedicationStatement", "not-taken")
    if action in _INTENTS:
        return Decision("MedicationRequest", "active", _INTENTS[action])
    if action in _OF_DRUGS:
        return Decision("MedicationStatement", _OF_DRUGS[action])
    return Decision("MedicationStatement", "unknown", doubt=Doubt.NOT_STATED)


def _service(mention: Mention) -> Decision | NoFact:
    action = mention.context.action
    if mention.context.certainty is Certainty.NEGATED or action in (Action.STOP, Action.HOLD):
        return NoFact.NOT_DONE
    if action in _INTENTS:
        return Decision("ServiceRequest", "active", _INTENTS[action])
    if mention.kind is Kind.TEST:
        return NoFact.NO_RESULT
    if mention.kind is Kind.VACCINE:
        return Decision("Immunization", "completed") if action is Action.DONE else NoFact.NOT_GIVEN
    if action in _OF_PROCEDURES:
        return Decision("Procedure", _OF_PROCEDURES[action])
    return Decision("Procedure", "unknown", doubt=Doubt.NOT_STATED)
