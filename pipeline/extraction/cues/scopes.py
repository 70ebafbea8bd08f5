"""Each cue opens a scope that runs to the end of its clause, as in the ConText algorithm."""

import re
from dataclasses import replace

from notecoder.extraction.context import ANY_RELATIVE, NO_RELATIVE, Action, Certainty, Context, Time
from notecoder.extraction.cues.cues import (
    CLAUSE_END,
    LISTS,
    NO_CUE,
    OWNERS,
    PRESENT,
    PRONOUN_OF,
    Cue,
    cue_before,
)
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.phrases import word_set

_NEW_CLAUSE = word_set(LISTS.entries("opens a clause after a comma or and"))
_ONLY_SPEAKS = word_set(LISTS.entries("a person only speaks"))
_ONLY_ATTENDS = word_set(LISTS.entries("a person only attends"))
# Signs and tick boxes that stand for words.
_MARK = re.compile(
    r"(?:(?P<plus>\(\+\)|\+|☑|☒)\s*|(?P<minus>\(-\)\s*|\s-|∅\s*)|(?P<box>\[ ?\]|☐)\s*)$"
)
_MARKED = {"plus": Certainty.AFFIRMED, "minus": Certainty.NEGATED, "box": Certainty.HYPOTHETICAL}
#: An action reaches along a list of things, but not across more words of prose than this.
_ACTION_REACH = 8
_ASKS = (Action.ORDER, Action.RECOMMEND)
_GERUNDS = frozenset(LISTS.entries("gerunds"))
_DURATIONS = frozenset(LISTS.entries("durations"))


class Scopes:
    def __init__(self, sentence: Sentence, names: set[int], opening: Context | None = None) -> None:
        """`names` are the places of words inside mentions, which are never cues."""
        self.sentence = sentence
        self.names = names
        #: The context at each word.
        self.at: list[Context] = []
        self._base = Context(
            time=Time.PAST if sentence.section is Section.HISTORY else Time.CURRENT,
            person=ANY_RELATIVE if sentence.section is Section.FAMILY else None,
        )
        self._clause_starts = [0]
        self._conditional = False
        context = opening or self._base
        reached = 0
        while (place := len(self.at)) < len(sentence.words):
            context = self._at_punctuation(place, context)
            if place in names:
                reached = place
            elif place - reached > _ACTION_REACH and context.action is not Action.DISCUSS:
                context = replace(context, action=None)
            length, cue = cue_before(sentence, place, names)
            self.at += [context] * length
            reached = place + length if isinstance(cue, Action) else reached
            context = self._after_cue(place, place + length, cue, context)
        #: What the items of a list inherit, if this sentence opens one.
        self.closing = context

    def clause(self, first: int, last: int) -> tuple[int, int]:
        """The places at which the clause around a mention starts and ends."""
        ends = (start for start in self._clause_starts if start >= last)
        start = max(start for start in self._clause_starts if start <= first)
        return start, next(ends, len(self.sentence.words))

    def _at_punctuation(self, place: int, context: Context) -> Context:
        sentence = self.sentence
        gap = sentence.gap(place)
        if place and ";" in gap:
            person = context.person if place in self.names else None
            return self._new_clause(place, replace(context, person=person, time=self._base.time))
        mark = _MARK.search(sentence.words[place].gap[-8:])
        if mark and not self._conditional and sentence.norm(place).isalpha():
            return replace(context, certainty=_MARKED[mark.lastgroup or ""])
        if sentence.norm(place - 1) == "x" and gap.startswith("]"):
            return replace(context, certainty=Certainty.AFFIRMED)
        opens = place == 0 or "," in gap or sentence.norm(place - 1) == "and"
        if opens and sentence.norm(place) in _NEW_CLAUSE:
            return self._new_clause(place, context)
        return replace(context, certainty=Certainty.UNCERTAIN) if "?" in gap else context

    def _new_clause(self, place: int, context: Context) -> Context:
        self._clause_starts.append(place)
        certainty = Certainty.HYPOTHETICAL if self._conditional else Certainty.AFFIRMED
        time = self._base.time if context.time is Time.RESOLVED else context.time
        person, word = context.person, self.sentence.norm(place)
        # After "his wife drove him, and he", the note is back with the patient.
        if (
            person
            and word in ("he", "she")
            and (person == NO_RELATIVE or PRONOUN_OF.get(person, word) != word)
        ):
            person = None
        return Context(certainty, time, person or self._base.person)

    def _after_cue(self, first: int, last: int, cue: Cue, context: Context) -> Context:
        sentence = self.sentence
        if isinstance(cue, Certainty):
            return replace(context, certainty=self._certainty(first, last, cue, context.certainty))
        if isinstance(cue, Time):
            # "A three-day history of cough" is about today.
            recent = sentence.norm(first - 1) in _DURATIONS and sentence.norm(first)[0] == "h"
            return context if recent else replace(context, time=cue)
        if isinstance(cue, Action):
            return self._after_action(first, cue, context)
        if cue == CLAUSE_END:
            return self._new_clause(first, context)
        if cue == PRESENT:
            if (
                sentence.norm(first).startswith("present")
                and context.certainty is Certainty.NEGATED
            ):
                context = replace(
                    context, certainty=Certainty.AFFIRMED
                )  # "no history presents with"
            person = None if sentence.norm(first) in ("patient", "pt") else context.person
            return replace(context, time=self._base.time, person=person or self._base.person)
        if cue == NO_CUE or self._is_bystander(first, last):
            return context
        return replace(context, person=cue)

    def _certainty(self, first: int, last: int, cue: Certainty, before: Certainty) -> Certainty:
        sentence = self.sentence
        closed = not sentence.joined(last) and sentence.gap(last) != ":"
        if closed and sentence.gap(first) in (":", "?"):
            return Certainty.AFFIRMED  # it answers what came before, as in "Fever: no"
        if cue is Certainty.NEGATED and sentence.gap(last) == ",":
            return before  # "strep negative, cough persists"
        self._conditional |= sentence.norm(first) in ("if", "unless", "should")
        if self._conditional and before is Certainty.HYPOTHETICAL:
            return before  # "if he has no fever"
        if before is Certainty.NEGATED and cue is Certainty.UNCERTAIN and sentence.joined(first):
            return before  # "no suspicion of"
        return cue

    def _after_action(self, first: int, action: Action, context: Context) -> Context:
        sentence, word = self.sentence, self.sentence.norm(first)
        if sentence.norm(first - 1) == "and" and word.endswith("ed") and not self._conditional:
            return replace(context, certainty=Certainty.AFFIRMED, action=action)  # "and prescribed"
        recent = self.at[max(0, first - 3)].action != context.action
        if context.action in (Action.DISCUSS, Action.DECLINE) and recent and sentence.joined(first):
            return context  # "consider starting"
        if context.action is Action.RECOMMEND and action is Action.ORDER and recent:
            return context  # "recommend starting"
        if context.action in _ASKS and word in _GERUNDS:
            return context  # "recommend taking"
        if action in _ASKS and sentence.gap(first) == ",":
            return replace(context, action=action, time=Time.CURRENT)  # "s/p CABG, needs"
        return replace(context, action=action)

    def _is_bystander(self, first: int, last: int) -> bool:
        sentence = self.sentence
        before = first - 1 - (sentence.norm(first - 1) in OWNERS | {"the"})
        speaks = {sentence.norm(last), sentence.norm(last + 1)} & _ONLY_SPEAKS
        return sentence.section is not Section.FAMILY and bool(
            speaks or sentence.norm(before) in _ONLY_ATTENDS
        )
