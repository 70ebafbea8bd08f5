"""Whether a mention is affirmed, when it holds, whom it is about, and what is done with it.

Cue words open a scope that runs to the end of their clause, as in the ConText algorithm. Other
cues look back at the mention before them.
"""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from notecoder.finding.phrases import Phrases, word_set
from notecoder.finding.sections import Section
from notecoder.finding.sentences import Sentence
from notecoder.terminologies.wordlists import WordLists


class Certainty(StrEnum):
    AFFIRMED = "affirmed"
    NEGATED = "negated"
    UNCERTAIN = "uncertain"
    #: A risk, a goal, a warning or a condition: nothing that has happened.
    HYPOTHETICAL = "hypothetical"


class Time(StrEnum):
    CURRENT = "current"
    PAST = "past"
    RESOLVED = "resolved"


class Action(StrEnum):
    """What the note says is done with a drug, a test or a procedure."""

    ORDER = "order"
    RECOMMEND = "recommend"
    CONTINUE = "continue"
    STARTED = "started"
    DONE = "done"
    STOP = "stop"
    HOLD = "hold"
    DECLINE = "decline"
    DISCUSS = "discuss"


ANY_RELATIVE = "family member"
NO_RELATIVE = "other person"


@dataclass(frozen=True, slots=True)
class Context:
    certainty: Certainty = Certainty.AFFIRMED
    time: Time = Time.CURRENT
    #: Who it is about, as HL7 names relatives, if not the patient.
    person: str | None = None
    action: Action | None = None


_LISTS = WordLists(__file__)
_PEOPLE = _LISTS.table("relative") | dict.fromkeys(_LISTS.entries("other person"), NO_RELATIVE)
PRONOUN_OF = _LISTS.table("pronouns")
_MEANINGS: list[Certainty | Time | Action] = [*Certainty, *Time, *Action]
_NO_CUE, _CLAUSE_END, _PRESENT = "no cue", "ends a clause", "back to the present"

Cue = Certainty | Time | Action | str


def _cues(prefix: str) -> dict[str, Cue]:
    return {
        phrase: meaning
        for meaning in _MEANINGS
        if prefix + meaning in _LISTS.sections
        for phrase in _LISTS.entries(prefix + meaning)
    }


_BEFORE = Phrases[Cue](
    _cues("")
    | _PEOPLE
    | {cue: kind for kind in (_NO_CUE, _CLAUSE_END, _PRESENT) for cue in _LISTS.entries(kind)}
)
_AFTER = Phrases[Cue](_cues("after: ") | dict.fromkeys(_LISTS.entries("after: no cue"), _NO_CUE))
_PERSON = Phrases(_PEOPLE)
_NEW_CLAUSE = word_set(_LISTS.entries("opens a clause after a comma or and"))
_ONLY_SPEAKS = word_set(_LISTS.entries("a person only speaks"))
_ONLY_ATTENDS = word_set(_LISTS.entries("a person only attends"))
_DENIED_BY_NOT = word_set(_LISTS.entries("denied by not"))
_LINKS = word_set(_LISTS.entries("links to a cue after"))
_ONGOING = word_set(_LISTS.entries("still going on"))
# Signs and tick boxes that stand for words.
_MARK = re.compile(
    r"(?:(?P<plus>\(\+\)|\+|☑|☒)\s*|(?P<minus>\(-\)\s*|\s-|∅\s*)|(?P<box>\[ ?\]|☐)\s*)$"
)
_MARKED = {"plus": Certainty.AFFIRMED, "minus": Certainty.NEGATED, "box": Certainty.HYPOTHETICAL}
_ACTION_REACH = 8
_INSTRUCTIONS = (Action.ORDER, Action.RECOMMEND, Action.HOLD, Action.STOP)
_OWNERS = {"his", "her", "their", "my"}
_WAS = {"was", "were", "been", "also"}
_AFTER_GIVEN = {"today", "in", "on", "at", "by", "for", "iv", "im", "po", "x", "with", "and", "to"}
_GERUNDS = {"taking", "using", "applying", "alternating"}
_ANSWERS = {"no", "none", "negative", "neg", "deny", "denied", "absent", "nil", "never"}
_DURATIONS = {"hour", "day", "week", "month", "year"}
_LONG_AGO = re.compile(
    r"\b(?:years?|decades?) ago|\bin (?:the past\b(?! \w* ?(?:\w+ )?(?:day|week|month|year))"
    r"|childhood|(?:\d\d?/)?(?:19|20)\d\d\b)|\bas a (?:child|teenager|kid|baby)"
    r"|\blast year|\bat that time",
    re.IGNORECASE,
)


class Scopes:
    """The context at each word of one sentence."""

    def __init__(self, sentence: Sentence, names: set[int], opening: Context | None = None) -> None:
        """`names` are the places of words inside mentions, which are never cues."""
        self._sentence = sentence
        self._names = names
        self._base = Context(
            time=Time.PAST if sentence.section is Section.HISTORY else Time.CURRENT,
            person=ANY_RELATIVE if sentence.section is Section.FAMILY else None,
        )
        self._at: list[Context] = []
        self._clause_starts = [0]
        self._conditional = False
        context = opening or self._base
        reached = 0
        while (place := len(self._at)) < len(sentence.words):
            context = self._at_punctuation(place, context)
            # An action reaches along a list of things, but not across a long stretch of prose.
            if place in names:
                reached = place
            elif place - reached > _ACTION_REACH and context.action is not Action.DISCUSS:
                context = replace(context, action=None)
            found = None if place in names else self._cue_at(place)
            length, cue = found or (1, _NO_CUE)
            self._at += [context] * length
            reached = place + length if isinstance(cue, Action) else reached
            context = self._after_cue(place, place + length, cue, context)
        #: What the items of a list inherit, if this sentence opens one.
        self.closing = context

    def _cue_at(self, place: int) -> tuple[int, Cue] | None:
        sentence = self._sentence
        word = sentence.norm(place)
        found = _BEFORE.starting(sentence.phrase(place))
        if found is None and (word == "not" or word.endswith("n't")):
            verbs = [n for n in (1, 2) if sentence.norm(place + n) in _DENIED_BY_NOT]
            if verbs:
                return verbs[-1] + 1, Certainty.NEGATED
            # "Not doing well with her asthma" denies nothing, and "not to start" orders nothing.
            following = (_BEFORE.starting(sentence.phrase(place + n)) for n in (1, 2, 3))
            for skipped, verb in enumerate(following, 1):
                if verb and isinstance(verb[1], Action):
                    if verb[1] in (Action.STOP, Action.HOLD):
                        return skipped + verb[0], Action.CONTINUE
                    taking = verb[1] in (Action.CONTINUE, Action.DONE) and not self._is_advice(
                        place
                    )
                    return skipped + verb[0], Certainty.NEGATED if taking else Action.DECLINE
            if {place + 1, place + 2} & self._names:
                return 1, Certainty.NEGATED
        return found

    def _is_advice(self, place: int) -> bool:
        before, after = self._sentence.norm(place - 1), self._sentence.norm(place + 1)
        return (
            before in ("do", "should", "must")
            or after == "to"
            or self._sentence.norm(place) == "don't"
        )

    def _at_punctuation(self, place: int, context: Context) -> Context:
        sentence = self._sentence
        gap = sentence.gap(place)
        if place and ";" in gap:
            return self._new_clause(place, replace(context, person=None, time=self._base.time))
        mark = _MARK.search(sentence.words[place].gap[-8:])
        if mark and not self._conditional and sentence.norm(place).isalpha():
            return replace(context, certainty=_MARKED[mark.lastgroup or ""])
        if sentence.norm(place - 1) == "x" and gap.startswith("]"):
            return replace(context, certainty=Certainty.AFFIRMED)
        opens = "," in gap or sentence.norm(place - 1) in ("and", "")
        if opens and sentence.norm(place) in _NEW_CLAUSE:
            return self._new_clause(place, context)
        return replace(context, certainty=Certainty.UNCERTAIN) if "?" in gap else context

    def _new_clause(self, place: int, context: Context) -> Context:
        self._clause_starts.append(place)
        certainty = Certainty.HYPOTHETICAL if self._conditional else Certainty.AFFIRMED
        time = self._base.time if context.time is Time.RESOLVED else context.time
        # After "his wife drove him, and he", the note is back with the patient.
        pronoun = self._sentence.norm(place) in ("he", "she")
        other = context.person == NO_RELATIVE or self._sentence.norm(place) != PRONOUN_OF.get(
            context.person or "", self._sentence.norm(place)
        )
        person = None if pronoun and other else context.person
        return Context(certainty, time, person or self._base.person)

    def _after_cue(self, first: int, last: int, cue: Cue, context: Context) -> Context:
        sentence = self._sentence
        if isinstance(cue, Certainty):
            if cue is Certainty.NEGATED and sentence.gap(last) == ",":
                return context  # "strep negative, cough persists"
            if (
                sentence.gap(first) in (":", "?")
                and not sentence.joined(last)
                and sentence.gap(last) != ":"
            ):
                return replace(
                    context, certainty=Certainty.AFFIRMED
                )  # an answer, as in "Fever: no"
            self._conditional |= sentence.norm(first) in ("if", "unless", "should")
            # "If he has no fever" stays a condition, and "no suspicion of" a denial.
            if (self._conditional and context.certainty is Certainty.HYPOTHETICAL) or (
                context.certainty is Certainty.NEGATED
                and sentence.joined(first)
                and cue is Certainty.UNCERTAIN
            ):
                return context
            return replace(context, certainty=cue)
        if isinstance(cue, Time):
            # "A three-day history of cough" is about today.
            recent = sentence.norm(first - 1) in _DURATIONS and sentence.norm(first) in (
                "history",
                "hx",
                "h",
            )
            return context if recent else replace(context, time=cue)
        if isinstance(cue, Action):
            return self._after_action(first, cue, context)
        if cue == _CLAUSE_END:
            return self._new_clause(first, context)
        if cue == _PRESENT:
            person = None if sentence.norm(first) in ("patient", "pt") else context.person
            return replace(context, time=self._base.time, person=person or self._base.person)
        if cue == _NO_CUE or self._is_bystander(first, last):
            return context
        return replace(context, person=cue)

    def _after_action(self, first: int, action: Action, context: Context) -> Context:
        sentence = self._sentence
        if (
            sentence.norm(first - 1) == "and"
            and sentence.norm(first).endswith("ed")
            and not self._conditional
        ):
            return replace(context, certainty=Certainty.AFFIRMED, action=action)  # "and prescribed"
        recent = self._at[max(0, first - 3)].action != context.action
        if context.action in (Action.DISCUSS, Action.DECLINE) and recent and sentence.joined(first):
            return context  # "consider starting"
        if context.action is Action.RECOMMEND and action is Action.ORDER and recent:
            return context
        if (
            context.action in (Action.RECOMMEND, Action.ORDER)
            and self._sentence.norm(first) in _GERUNDS
        ):
            return context  # "I recommend taking"
        if action in (Action.ORDER, Action.RECOMMEND) and sentence.gap(first) == ",":
            return replace(context, action=action, time=Time.CURRENT)
        return replace(context, action=action)

    def _is_bystander(self, first: int, last: int) -> bool:
        sentence = self._sentence
        before = first - 1 - (sentence.norm(first - 1) in _OWNERS | {"the"})
        speaks = {sentence.norm(last), sentence.norm(last + 1)} & _ONLY_SPEAKS
        return sentence.section is not Section.FAMILY and bool(
            speaks or sentence.norm(before) in _ONLY_ATTENDS
        )

    def of(self, first: int, last: int) -> Context:
        """The context of the mention from word `first` up to word `last`."""
        sentence = self._sentence
        context = self._at[first]
        if sentence.norm(first - 1) in _OWNERS and context.certainty is not Certainty.UNCERTAIN:
            # "No numbness with her pain" takes the pain for granted.
            owned_plan = context.certainty is Certainty.HYPOTHETICAL and context.action is not None
            if not owned_plan and self._at[max(0, first - 2)].certainty is context.certainty:
                context = replace(context, certainty=Certainty.AFFIRMED)
        if sentence.gap(last) in (":", "?", "-", "–") and not sentence.joined(last + 1):
            if sentence.norm(last) in _ANSWERS:
                return replace(context, certainty=Certainty.NEGATED)
            if sentence.norm(last) == "yes":
                return replace(context, certainty=Certainty.AFFIRMED)
        if sentence.gap(last).startswith("?") and context.certainty is Certainty.AFFIRMED:
            context = replace(context, certainty=Certainty.UNCERTAIN)
        return self._with_cues_after(first, last, context)

    def clause(self, first: int, last: int) -> tuple[int, int]:
        """The places at which the clause around a mention starts and ends."""
        ends = (start for start in self._clause_starts if start >= last)
        start = max(start for start in self._clause_starts if start <= first)
        return start, next(ends, len(self._sentence.words))

    def _with_cues_after(self, first: int, last: int, context: Context) -> Context:
        sentence = self._sentence
        start, end = self.clause(first, last)
        place = last
        while place < len(sentence.words) and ";" not in sentence.gap(place):
            if place not in self._names:
                if found := _AFTER.starting(sentence.phrase(place)):
                    if self._looks_back(first, last, place, found[1]):
                        context = _with_cue_after(context, found[1], listed=place > last + 4)
                    break
                person = _PERSON.starting(sentence.norms[place : place + 3])
                if person and self._names_holder(place):
                    context = replace(context, person=person[1])
                if sentence.norm(place) not in _LINKS and not sentence.norm(place).isdigit():
                    break
            elif sentence.gap(place) == "," and not {"and", "or"} & set(sentence.norms[place:end]):
                break  # "Cough, fever resolved" is two statements, not a list
            place += 1
        if context.action in _INSTRUCTIONS and self._has_if(last):
            context = replace(context, action=Action.DISCUSS)
        clause = sentence.text(start, end)
        to_come = context.action in (Action.ORDER, Action.RECOMMEND)
        if (
            not to_come
            and _LONG_AGO.search(clause)
            and not _ONGOING & set(sentence.norms[start:end])
        ):
            context = replace(context, time=max(context.time, Time.PAST))
        return context

    def _looks_back(self, first: int, last: int, place: int, cue: Cue) -> bool:
        """Whether the cue at `place` is about the mention before it."""
        sentence = self._sentence
        if cue is Certainty.HYPOTHETICAL:
            return place == last and sentence.joined(place)  # a compound: "cancer screening"
        if cue is Certainty.AFFIRMED:
            return place == last and sentence.gap(first) == ","  # "no rash, pain worse"
        if sentence.norm(place) == "given" and sentence.joined(place + 1):
            # Otherwise it means "because of".
            return sentence.norm(place - 1) in _WAS or sentence.norm(place + 1) in _AFTER_GIVEN
        return True

    def _names_holder(self, place: int) -> bool:
        """Whether a person is named as in "diabetes in his mother" or "diabetes (mother)"."""
        sentence = self._sentence
        before = place - 1 - (sentence.norm(place - 1) in _OWNERS | {"the", "a"})
        in_brackets = sentence.gap(place) in ("(", "-", "–") or sentence.gap(place) == ":"
        return sentence.norm(before) == "in" or (in_brackets and not sentence.joined(place + 1))

    def _has_if(self, after: int) -> bool:
        sentence = self._sentence
        return any(
            sentence.norm(place) == "if"
            and sentence.norm(place + 1) not in ("needed", "necessary")
            and sentence.norm(place - 1) not in ("see", "determine")
            and not any(name > after for name in self._names if name < place)
            for place in range(after, min(after + 6, len(sentence.words)))
        )


def _with_cue_after(context: Context, cue: Cue, listed: bool) -> Context:
    if isinstance(cue, Certainty) and context.certainty is not Certainty.HYPOTHETICAL:
        return replace(context, certainty=cue)
    if isinstance(cue, Time):
        return replace(context, time=cue)
    if isinstance(cue, Action) and not (listed and context.action):
        return replace(context, action=cue)
    return context
