"""The tagger's labels as the context that deciding reads, and how the cue words see it."""

from dataclasses import replace

from notecoder.extraction.context import (
    ANY_RELATIVE,
    NO_RELATIVE,
    Action,
    Certainty,
    Context,
    Time,
)
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.readers.tagger.labels import NO_FACT, PATIENT, Span

_CONTEXTS = {
    **dict.fromkeys(("past", "reaction"), Context(time=Time.PAST)),
    "resolved": Context(time=Time.RESOLVED),
    "denied": Context(Certainty.NEGATED),
    "possible": Context(Certainty.UNCERTAIN),
    **dict.fromkeys(("taken", "ongoing"), Context(action=Action.CONTINUE)),
    "ordered": Context(action=Action.ORDER),
    "advised": Context(action=Action.RECOMMEND),
    **dict.fromkeys(("given", "done", "result"), Context(action=Action.DONE)),
    "stopped": Context(action=Action.STOP),
    "held": Context(action=Action.HOLD),
    NO_FACT: Context(Certainty.HYPOTHETICAL),
}
_PERSONS = {PATIENT: None, "relative": ANY_RELATIVE, "other": NO_RELATIVE}
_ENDS = (Action.STOP, Action.HOLD)
_OUT_OF_PLACE = {"drug": Section.ALLERGIES, "allergy": Section.MEDICATIONS}
_UNTAGGED_RELATIVES = ("sibling", "parent", "niece", "nephew", "grandparent")


def context_for(span: Span, cued: Context) -> Context:
    """The cue words may only say more exactly which relative it is, or why there is no fact."""
    person = _PERSONS.get(span.person, span.person)
    is_narrower = cued.person and person and cued.person.endswith(f" {person}")
    if is_narrower or (person == ANY_RELATIVE and cued.person in _UNTAGGED_RELATIVES):
        person = cued.person
    # "Denies tobacco" affirms a smoking status.
    is_status = span.kind == "smoking" and span.context != NO_FACT
    context = replace(
        Context() if is_status else _CONTEXTS.get(span.context, Context()), person=person
    )
    if span.context == NO_FACT and cued.action in (Action.DISCUSS, Action.DECLINE):
        return replace(context, action=cued.action)
    return context


def cues_agree(span: Span, context: Context, cued: Context, section: Section) -> bool:
    """On what would harm most: a denial, another person, an end, or an allergy as a drug."""
    if bool(cued.person) != bool(context.person):
        return False
    if span.kind in _OUT_OF_PLACE and section is _OUT_OF_PLACE[span.kind]:
        return False
    if span.kind not in ("problem", "drug", "procedure"):
        return True
    if context.certainty is not Certainty.AFFIRMED:
        return cued.certainty is not Certainty.AFFIRMED
    is_over = _is_over(context) or span.context in ("given", "done")
    is_withheld = span.kind != "problem" and cued.action in (Action.DISCUSS, Action.DECLINE)
    ends_alike = is_over if _is_over(cued) else context.action not in _ENDS or not cued.action
    return cued.certainty is Certainty.AFFIRMED and ends_alike and not is_withheld


def _is_over(context: Context) -> bool:
    return context.action in _ENDS or context.time is Time.RESOLVED
