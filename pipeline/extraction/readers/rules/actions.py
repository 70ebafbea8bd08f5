"""Settles, by a mention's section and its neighbouring words, what is done with it."""

from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.context import Action, Certainty, Time
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt, NoFact

_LISTS = WordLists(__file__)
#: An order in the history was someone else's, or an earlier visit's.
_ORDERING = (Section.PLAN, Section.ASSESSMENT, Section.UNLABELLED)
_REPORTING = (Section.RESULTS, Section.HISTORY, Section.PROCEDURE, Section.IMMUNIZATIONS)
_ASKS, _ENDS = (Action.ORDER, Action.RECOMMEND), (Action.STOP, Action.HOLD)
_CIRCUMSTANCES = frozenset(_LISTS.entries("circumstances"))
_LOCAL_SIGNS = frozenset(_LISTS.entries("local signs"))
_SOME_OF = frozenset(_LISTS.entries("some of"))
_FUTURE = frozenset(_LISTS.entries("future"))
#: A plan's line of about this many words, beside the mention, is an item in a list of orders.
_LIST_ITEM_WORDS = 6


def settled(mention: Mention) -> Mention:
    context = mention.context
    if context.certainty is Certainty.HYPOTHETICAL or context.person:
        return mention
    if mention.kind in (Kind.PROBLEM, Kind.ALLERGY):
        return replace(mention, no_fact=_no_problem(mention))
    if (
        mention.is_observed
        or context.certainty is not Certainty.AFFIRMED
        or context.action in (Action.DISCUSS, Action.DECLINE)
    ):
        return mention
    return _drug(mention) if mention.kind is Kind.DRUG else _service(mention)


def _acted(mention: Mention, action: Action | None, doubt: Doubt | None = None) -> Mention:
    return replace(mention, context=replace(mention.context, action=action)).doubted(doubt)


def _no_problem(mention: Mention) -> NoFact | None:
    sentence = mention.sentence
    if _word_before(mention) in ("avoid", "prn", "prn for", "needed for"):
        return NoFact.NOT_YET
    if mention.context.certainty is not Certainty.NEGATED:
        return None
    if sentence.joined(mention.last) and sentence.norm(mention.last) in _CIRCUMSTANCES:
        return NoFact.DENIED_SOMETIMES
    if sentence.norm(mention.first - 1) in _SOME_OF:
        return NoFact.DENIED_IN_PART
    is_local = mention.head and mention.head <= _LOCAL_SIGNS and not mention.site
    return NoFact.DENIED_OF_SITE if is_local and sentence.section is Section.EXAM else None


def _drug(mention: Mention) -> Mention:
    context, section = mention.context, mention.sentence.section
    action = context.action
    if action in _ENDS:
        later = {"before", "prior", "after", "when"} & set(mention.sentence.norms[mention.last :])
        return mention.doubted(Doubt.STOPPED_LATER if later and section in _ORDERING else None)
    if action is Action.DONE or (section is Section.PROCEDURE and action not in _ASKS):
        return _acted(mention, Action.DONE)
    if section in _ORDERING and context.time is Time.CURRENT:
        if action in _ASKS or action is Action.STARTED:
            return mention if action in _ASKS else _acted(mention, Action.ORDER)
        if action is None and section is Section.PLAN and mention.dosage:
            return _acted(mention, Action.ORDER, Doubt.ONLY_LISTED)
    regular = action is None and mention.dosage is not None and mention.dosage.timing is not None
    implied = regular or action is Action.STARTED or section is Section.MEDICATIONS
    is_taken = action is Action.CONTINUE or (implied and context.time is Time.CURRENT)
    return _acted(mention, Action.CONTINUE if is_taken else None)


def _service(mention: Mention) -> Mention:
    context, sentence = mention.context, mention.sentence
    action = context.action
    if action in _ENDS:
        return mention
    done = action is Action.DONE or context.time is not Time.CURRENT
    marker = _word_before(mention)
    if marker in ("after", "following") and action not in _ASKS:
        done = True
    elif marker in ("after", "following", "before", "prior to"):
        return replace(mention, no_fact=NoFact.POINT_IN_TIME)
    if action is Action.RECOMMEND or (
        action is Action.ORDER and not done and sentence.section not in _REPORTING
    ):
        is_ours = sentence.section in _ORDERING
        return mention if is_ours else replace(mention, no_fact=NoFact.OTHER_PLAN)
    is_planned = sentence.section is Section.PLAN
    if done and is_planned and _FUTURE & set(sentence.norms) and not mention.when:
        return replace(mention, no_fact=NoFact.POINT_IN_TIME)
    if action is None and not done and is_planned:
        if len(sentence.words) - (mention.last - mention.first) > _LIST_ITEM_WORDS:
            return replace(mention, no_fact=NoFact.ONLY_NAMED)
        return _acted(mention, Action.ORDER, Doubt.ONLY_LISTED)
    return _performed(mention, done or sentence.section in _REPORTING)


def _word_before(mention: Mention) -> str:
    """The word that leads to the mention, past any article."""
    sentence = mention.sentence
    place = mention.first - 1
    place -= sentence.norm(place) in ("a", "an", "the", "his", "her", "any")
    two = f"{sentence.norm(place - 1)} {sentence.norm(place)}"
    return two if two in ("prior to", "needed for", "prn for") else sentence.norm(place)


def _performed(mention: Mention, done: bool) -> Mention:
    action = mention.context.action
    if mention.kind is Kind.VACCINE:
        done |= action is Action.CONTINUE
    is_course = any(word.endswith(("therapy", "dialysis")) for word in mention.head)
    if is_course and action in (Action.CONTINUE, Action.STARTED):
        return _acted(mention, Action.CONTINUE)
    return _acted(mention, Action.DONE if done else None)
