"""The words that change a mention's context, from before it or after it."""

from notecoder.common.wordlists import WordLists
from notecoder.extraction.context import KIN, NO_RELATIVE, Action, Certainty, Time
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.phrases import Phrases, word_set

#: A plain string is a person, or one of the three markers below.
Cue = Certainty | Time | Action | str
NO_CUE, CLAUSE_END, PRESENT = "no cue", "ends a clause", "back to the present"

LISTS = WordLists(__file__)
OWNERS = frozenset(LISTS.entries("owners"))
PRONOUN_OF = LISTS.table("pronouns")
_PEOPLE = KIN | dict.fromkeys(LISTS.entries("other person"), NO_RELATIVE)
_DENIED_BY_NOT = word_set(LISTS.entries("denied by not"))


def _cues(prefix: str, *markers: str) -> dict[str, Cue]:
    meanings: list[Cue] = [*Certainty, *Time, *Action, *markers]
    return {
        phrase: meaning
        for meaning in meanings
        if prefix + meaning in LISTS.sections
        for phrase in LISTS.entries(prefix + meaning)
    }


PERSON = Phrases(_PEOPLE)
AFTER = Phrases(_cues("after: ", NO_CUE))
_BEFORE = Phrases[Cue](_cues("", NO_CUE, CLAUSE_END, PRESENT) | _PEOPLE)


def cue_before(sentence: Sentence, place: int, names: set[int]) -> tuple[int, Cue]:
    """The length and the meaning of what starts here, for the mentions that follow it."""
    found = None if place in names else _BEFORE.starting(sentence.phrase(place))
    word = sentence.norm(place)
    if found is None and place not in names and (word == "not" or word.endswith("n't")):
        found = _after_not(sentence, place, names)
    return found or (1, NO_CUE)


def _after_not(sentence: Sentence, place: int, names: set[int]) -> tuple[int, Cue] | None:
    """It depends on the verb: "not doing well with her asthma" denies nothing."""
    if verbs := [n for n in (1, 2) if sentence.norm(place + n) in _DENIED_BY_NOT]:
        return verbs[-1] + 1, Certainty.NEGATED
    is_advice = (
        sentence.norm(place - 1) in ("do", "should", "must")
        or sentence.norm(place) == "don't"
        or sentence.norm(place + 1) == "to"
    )
    for skipped in (1, 2, 3):
        length, verb = _BEFORE.starting(sentence.phrase(place + skipped)) or (0, NO_CUE)
        if verb in (Action.STOP, Action.HOLD):
            return skipped + length, Action.CONTINUE
        if verb in (Action.CONTINUE, Action.DONE) and not is_advice:
            return skipped + length, Certainty.NEGATED
        if isinstance(verb, Action):
            return skipped + length, Action.DECLINE
    return (1, Certainty.NEGATED) if {place + 1, place + 2} & names else None
