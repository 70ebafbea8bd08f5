"""A mention's context: the scope that it stands in, changed by the words that follow it."""

import re
from dataclasses import replace

from notecoder.extraction.context import Action, Certainty, Context, Time
from notecoder.extraction.cues.cues import AFTER, LISTS, OWNERS, PERSON, Cue
from notecoder.extraction.cues.scopes import Scopes
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.phrases import word_set

_LINKS = word_set(LISTS.entries("links to a cue after"))
_ONGOING = word_set(LISTS.entries("still going on"))
_ANSWERS_NO = word_set(LISTS.entries("answers no"))
_AFTER_GIVEN = word_set(LISTS.entries("after given, when it means handed over"))
_WAS = frozenset(LISTS.entries("was"))
_CELL_GAP = re.compile(r" [-–] |[|\t]")
_STATES: dict[str, Cue] = {
    **dict.fromkeys(LISTS.entries("a cell that says: going on"), Time.CURRENT),
    **dict.fromkeys(LISTS.entries("a cell that says: over"), Time.RESOLVED),
    **dict.fromkeys(LISTS.entries("a cell that says: stopped"), Action.STOP),
    **dict.fromkeys(LISTS.entries("a cell that says: not so"), Certainty.NEGATED),
}
_TO_COME = (Action.ORDER, Action.RECOMMEND)
_LONG_AGO = re.compile(
    r"\b(?:years?|decades?) ago|\bin (?:the past\b(?! \w* ?(?:\w+ )?(?:day|week|month|year))"
    r"|childhood|(?:\d\d?/)?(?:19|20)\d\d\b)|\bas a (?:child|teenager|kid|baby)"
    r"|\blast year|\bat that time",
    re.IGNORECASE,
)


def context_of(scopes: Scopes, first: int, last: int) -> Context:
    """The context of the mention from word `first` up to word `last`."""
    sentence, context = scopes.sentence, scopes.at[first]
    if _is_taken_for_granted(scopes, first):
        context = replace(context, certainty=Certainty.AFFIRMED)
    if sentence.gap(last) in (":", "?", "-", "–") and not sentence.joined(last + 1):
        if sentence.norm(last) in _ANSWERS_NO:
            return replace(context, certainty=Certainty.NEGATED)
        if sentence.norm(last) == "yes":
            return replace(context, certainty=Certainty.AFFIRMED)
    if state := state_in_row(sentence, first):
        return _with_cue(context, state, far=False)
    if sentence.gap(last).startswith("?") and context.certainty is Certainty.AFFIRMED:
        context = replace(context, certainty=Certainty.UNCERTAIN)
    context = _with_cues_after(scopes, first, last, context)
    if context.action in (*_TO_COME, Action.HOLD, Action.STOP) and _has_if(scopes, last):
        return replace(context, action=Action.DISCUSS)
    start, end = scopes.clause(first, last)
    long_ago = _LONG_AGO.search(sentence.text(start, end)) and not _ONGOING & set(
        sentence.norms[start:end]
    )
    if long_ago and context.time is Time.CURRENT and context.action not in _TO_COME:
        return replace(context, time=Time.PAST)
    return context


def state_in_row(sentence: Sentence, first: int) -> Cue | None:
    """A table's row starts with its subject, and any later cell may give the subject's state."""
    subject, *rest = _CELL_GAP.split(sentence.note[sentence.start : sentence.end])
    if sentence.words[first].start - sentence.start >= len(subject) or re.search("[,;]", subject):
        return None
    cells = (cell.strip(" .").casefold() for cell in rest)
    return next((_STATES[cell] for cell in cells if cell in _STATES), None)


def _is_taken_for_granted(scopes: Scopes, first: int) -> bool:
    """The pain in "no numbness with her pain" is, and the drug in "not taking her drug" is not."""
    context = scopes.at[first]
    if scopes.sentence.norm(first - 1) not in OWNERS or context.certainty is Certainty.UNCERTAIN:
        return False
    is_plan = context.certainty is Certainty.HYPOTHETICAL and context.action is not None
    return not is_plan and scopes.at[max(0, first - 2)].certainty is context.certainty


def _with_cues_after(scopes: Scopes, first: int, last: int, context: Context) -> Context:
    sentence = scopes.sentence
    _, end = scopes.clause(first, last)
    for place in range(last, len(sentence.words)):
        if ";" in sentence.gap(place):
            break
        if place in scopes.names:
            if sentence.gap(place) == "," and not {"and", "or"} & set(sentence.norms[place:end]):
                break  # "Cough, fever resolved" is two statements, not a list
            continue
        if found := AFTER.starting(sentence.phrase(place)):
            applies = _looks_back(sentence, first, last, place, found[1])
            return _with_cue(context, found[1], far=place > last + 4) if applies else context
        person = PERSON.starting(sentence.phrase(place))
        if person and _names_holder(sentence, place):
            context = replace(context, person=person[1])
        if sentence.norm(place) not in _LINKS and not sentence.norm(place).isdigit():
            break
    return context


def _looks_back(sentence: Sentence, first: int, last: int, place: int, cue: Cue) -> bool:
    """Whether the cue at `place` is about the mention before it."""
    if cue is Certainty.HYPOTHETICAL:
        return place == last and sentence.joined(place)  # a compound: "cancer screening"
    if cue is Certainty.AFFIRMED:
        return place == last and sentence.gap(first) == ","  # "no rash, pain worse"
    if sentence.norm(place) == "given" and sentence.joined(place + 1):
        # Otherwise it means "because of".
        return sentence.norm(place - 1) in _WAS or sentence.norm(place + 1) in _AFTER_GIVEN
    return True


def _with_cue(context: Context, cue: Cue, far: bool) -> Context:
    if isinstance(cue, Certainty) and context.certainty is not Certainty.HYPOTHETICAL:
        return replace(context, certainty=cue)
    if isinstance(cue, Time):
        return replace(context, time=cue)
    if isinstance(cue, Action) and not (far and context.action):
        return replace(context, action=cue)
    return context


def _names_holder(sentence: Sentence, place: int) -> bool:
    """Whether a person is named as in "diabetes in his mother" or "diabetes (mother)"."""
    before = place - 1 - (sentence.norm(place - 1) in OWNERS | {"the", "a"})
    set_off = sentence.gap(place) in ("(", "-", "–", ":") and not sentence.joined(place + 1)
    return sentence.norm(before) == "in" or set_off


def _has_if(scopes: Scopes, after: int) -> bool:
    """Whether a condition follows before any other mention does."""
    sentence = scopes.sentence
    for place in range(after, after + 6):
        if place in scopes.names:
            return False
        if sentence.norm(place) == "if":
            loose = sentence.norm(place + 1) in ("needed", "necessary")
            return not loose and sentence.norm(place - 1) not in ("see", "determine")
    return False
