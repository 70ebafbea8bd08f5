"""Context decides the resource: which type and status a mention becomes, if any."""

from dataclasses import dataclass

from notecoder.finding.context import NO_RELATIVE, Action, Certainty, Time
from notecoder.finding.mention import Kind, Mention
from notecoder.finding.sections import Section


@dataclass(frozen=True, slots=True)
class Decision:
    resource_type: str
    status: str
    #: For an order: "order", or "proposal" if it is only advised.
    intent: str | None = None
    doubt: str | None = None


#: An order in the history was someone else's, or an earlier visit's.
_ORDERING = (Section.PLAN, Section.ASSESSMENT, Section.UNLABELLED)
_REPORTING = (Section.RESULTS, Section.HISTORY, Section.PROCEDURE, Section.IMMUNIZATIONS)
_INTENTS = {Action.ORDER: "order", Action.RECOMMEND: "proposal"}
_CIRCUMSTANCES = {"with", "on", "upon", "during", "when", "while", "at", "after", "to"}
_LOCAL_SIGNS = {"pain", "tenderness", "swelling", "erythema", "effusion", "ecchymosis", "deformity"}
_SOME_OF = {"previous", "prior", "other", "new", "specific", "further", "worsening", "increased"}
_NOT_YET = "conditional, a goal or a risk"
_A_POINT_IN_TIME = "named only as a point in time"
_FUTURE = {"will", "once", "pending", "until"}
NOT_STATED = "the note does not say whether this was done, is going on or is planned"
UNSURE = "the note is unsure of this"
_LISTED = "it stands in the plan, with no word of an order"
#: A plan's line of about this many words, beside the mention, is an item in a list of orders.
_LIST_ITEM_WORDS = 6


def decide(mention: Mention) -> Decision | str:
    """The resource to write, or the reason to write none."""
    context = mention.context
    if context.certainty is Certainty.HYPOTHETICAL:
        return _NOT_YET
    if context.person is not None:
        return _about_another(mention)
    if mention.kind in (Kind.PROBLEM, Kind.ALLERGY):
        return _problem(mention)
    if mention.kind in (Kind.SMOKING, Kind.VITAL_SIGN) or mention.values or mention.outcome:
        return Decision("Observation", "final")
    if context.action is Action.DISCUSS or context.certainty is Certainty.UNCERTAIN:
        return "only discussed"
    if context.action is Action.DECLINE:
        return "declined, deferred or to be avoided"
    return _drug(mention) if mention.kind is Kind.DRUG else _service(mention)


def _about_another(mention: Mention) -> Decision | str:
    context = mention.context
    if mention.kind is not Kind.PROBLEM or context.person == NO_RELATIVE:
        return "about another person"
    if context.certainty is Certainty.NEGATED:
        return "denied of the family"
    doubt = UNSURE if context.certainty is Certainty.UNCERTAIN else None
    return Decision("FamilyMemberHistory", "partial", doubt=doubt)


def _problem(mention: Mention) -> Decision | str:
    context = mention.context
    resource_type = "Condition" if mention.kind is Kind.PROBLEM else "AllergyIntolerance"
    sentence = mention.sentence
    if _word_before(mention) in ("avoid", "prn", "prn for", "needed for"):
        return _NOT_YET
    if context.certainty is Certainty.NEGATED:
        if sentence.joined(mention.last) and sentence.norm(mention.last) in _CIRCUMSTANCES:
            return "denied only in some circumstance"
        if sentence.norm(mention.first - 1) in _SOME_OF:
            return "denied only in part"
        if (
            sentence.section is Section.EXAM
            and not mention.site
            and mention.head <= _LOCAL_SIGNS
            and mention.head
        ):
            return "denied only of the part examined"
        return Decision(resource_type, "refuted")
    if context.certainty is Certainty.UNCERTAIN:
        return Decision(resource_type, "unconfirmed", doubt=UNSURE)
    if context.time is Time.RESOLVED:
        return Decision(resource_type, "resolved")
    # An allergy lasts. A disease in the history may or may not.
    is_history = context.time is Time.PAST and mention.kind is Kind.PROBLEM
    return Decision(resource_type, "history" if is_history else "active")


def _drug(mention: Mention) -> Decision | str:
    context, section = mention.context, mention.sentence.section
    action = context.action
    if context.certainty is Certainty.NEGATED:
        return Decision("MedicationStatement", "not-taken")
    if action in (Action.STOP, Action.HOLD):
        later = {"before", "prior", "after", "when"} & set(mention.sentence.norms[mention.last :])
        doubt = "it may be stopped only at a later time" if later and section in _ORDERING else None
        return Decision(
            "MedicationStatement", "stopped" if action is Action.STOP else "on-hold", doubt=doubt
        )
    if section is Section.PROCEDURE and action not in _INTENTS:
        return Decision("MedicationStatement", "completed")
    if section in _ORDERING and context.time is Time.CURRENT:
        if action in _INTENTS or action is Action.STARTED:
            return Decision("MedicationRequest", "active", _INTENTS.get(action, "order"))
        if action is None and section is Section.PLAN and mention.dosage:
            return Decision("MedicationRequest", "active", "order", _LISTED)
    return _drug_taken(mention)


def _drug_taken(mention: Mention) -> Decision:
    action = mention.context.action
    if action is Action.DONE:
        return Decision("MedicationStatement", "completed")
    regular = action is None and mention.dosage is not None and mention.dosage.timing is not None
    implied = regular or action is Action.STARTED or mention.sentence.section is Section.MEDICATIONS
    if action is Action.CONTINUE or (implied and mention.context.time is Time.CURRENT):
        return Decision("MedicationStatement", "active")
    return Decision("MedicationStatement", "unknown", doubt=NOT_STATED)


def _service(mention: Mention) -> Decision | str:
    context, sentence = mention.context, mention.sentence
    action = context.action
    if context.certainty is Certainty.NEGATED or action in (Action.STOP, Action.HOLD):
        return "not done"
    done = action is Action.DONE or context.time is not Time.CURRENT
    marker = _word_before(mention)
    if marker in ("after", "following") and action not in _INTENTS:
        done = True
    elif marker in ("after", "following", "before", "prior to"):
        return _A_POINT_IN_TIME
    if action is Action.RECOMMEND or (
        action is Action.ORDER and not done and sentence.section not in _REPORTING
    ):
        if sentence.section in _ORDERING:
            return Decision("ServiceRequest", "active", _INTENTS[action])
        return "planned or ordered outside this note's plan"
    if (
        done
        and sentence.section is Section.PLAN
        and _FUTURE & set(sentence.norms)
        and not mention.when
    ):
        return _A_POINT_IN_TIME
    if action is None and not done and sentence.section is Section.PLAN:
        if len(sentence.words) - (mention.last - mention.first) > _LIST_ITEM_WORDS:
            return "named in the plan, but neither ordered nor done"
        return Decision("ServiceRequest", "active", "order", _LISTED)
    return _performed(mention, done or sentence.section in _REPORTING)


def _word_before(mention: Mention) -> str:
    """The word that leads to the mention, past any article."""
    sentence = mention.sentence
    place = (
        mention.first
        - 1
        - (sentence.norm(mention.first - 1) in ("a", "an", "the", "his", "her", "any"))
    )
    two = f"{sentence.norm(place - 1)} {sentence.norm(place)}"
    return two if two in ("prior to", "needed for", "prn for") else sentence.norm(place)


def _performed(mention: Mention, done: bool) -> Decision | str:
    if mention.kind is Kind.TEST:
        return "a test with no result"
    if mention.kind is Kind.VACCINE:
        given = done or mention.context.action is Action.CONTINUE
        return Decision("Immunization", "completed") if given else "a vaccine not said to be given"
    is_course = any(word.endswith(("therapy", "dialysis")) for word in mention.head)
    if is_course and mention.context.action in (Action.CONTINUE, Action.STARTED):
        return Decision("Procedure", "in-progress")
    if done:
        return Decision("Procedure", "completed")
    return Decision("Procedure", "unknown", doubt=NOT_STATED)
