"""Accounts for what no value holds. Only what is known to be harmless leaves a dosage unmarked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from notecoder.extraction.attributes.dosages.kinds import DETAILS, DOSES, FORMS, SEPARATORS, TIMINGS
from notecoder.extraction.attributes.dosages.neighbours import is_drug, up_to_next_drug
from notecoder.extraction.attributes.dosages.phrases import Phrase
from notecoder.extraction.attributes.dosages.values import UnreadError

#: Kinds that say nothing of how much or when. Any other that is left over refuses the dosage.
_HARMLESS = SEPARATORS | FORMS | {"name", "supply", "diluent", "DILUENT", "FILLER", "VERB", "MARK"}
_HARMLESS |= {"A", "OF", "IN", "TO", "FOR", "FROM", "EVERY", "SLASH", "X", "DOSE", "DATE", "AROUND"}
_HARMLESS |= {"CHANGE", "GLUCOSE", "LEVEL", "BETWEEN", "OVER"}
_OF_A_SCHEDULE = TIMINGS | {"over", "MOST", "DIVIDED", "CYCLE", "cycles", "day_numbers"}
_OF_TAKING = {"DOSE", "FORM", "VERB", "MOST", "ROUTE", "NEEDED", "FREQUENCY", "CHANGE"}
_NO_DOSE = ("mL", "L", "[foz_us]", "[in_i]")


@dataclass
class Leftovers:
    """The phrases around a dosage that it does not hold."""

    #: These may change the dose, so no value is written.
    contrary: list[Phrase] = field(default_factory=list)
    #: These may change the schedule, so none is written.
    further: list[Phrase] = field(default_factory=list)
    #: These stand apart, and may be another thing's. The values stay, and are marked.
    nearby: list[Phrase] = field(default_factory=list)

    def weigh_rest(self, rest: Sequence[Phrase]) -> None:
        """The rest of the dosage's own sentence."""
        is_on_topic = True
        for phrase in rest:
            is_on_topic = is_on_topic and phrase.kind != "TOPIC"
            is_qualifier = phrase.kind == "QUALIFIER" or phrase.first.text == "half"
            if _is_dose(phrase) or (is_on_topic and is_qualifier):
                self.contrary.append(phrase)
            elif is_on_topic and phrase.kind in _OF_A_SCHEDULE:
                self.further.append(phrase)
            elif is_on_topic and phrase.kind in ("UNIT", "TIMES", "THEN", "ROUTE"):
                self.nearby += [phrase] if phrase.first.meaning != "%" else []

    def weigh_sentences(self, sentences: Sequence[Sequence[Phrase]]) -> None:
        """What follows with no drug of its own may be this drug's."""
        for at, sentence in enumerate(sentences[:3]):
            if len(up_to_next_drug(sentence)) < len(sentence) or any(map(is_drug, sentence)):
                return
            if at and sentence[0].kind == "LINE":
                return
            doses = filter(_is_dose, sentence)
            self.contrary += (p for p in doses if not any(t.meaning in _NO_DOSE for t in p.tokens))
            pairs = pairwise(sentence)
            self.contrary += (b for a, b in pairs if (a.kind, b.kind) == ("TO", "frequency"))
            if [each.kind for each in sentence[:2]] == ["STOP", "VERB"]:
                self.weigh_rest(list(takewhile(lambda each: each.kind != "WORD", sentence)))
            own = list(takewhile(lambda each: each.kind != "TOPIC", sentence))
            if any(each.token(*_OF_TAKING) for each in own):
                self.nearby += (p for p in own if p.kind in _OF_A_SCHEDULE | {"QUALIFIER"})

    def weigh_lead(self, lead: Sequence[Phrase]) -> None:
        """What stands before the dosage in its sentence, unless another drug does."""
        if not any(map(is_drug, lead)):
            kinds = (TIMINGS | {"most"}) - {"lasting"}
            self.nearby += (each for each in lead if each.kind in kinds or _is_dose(each))


def _is_dose(phrase: Phrase) -> bool:
    return phrase.kind in DOSES | {"most"} and not any(t.meaning == "%" for t in phrase.tokens)


def is_in_doubt(phrases: Sequence[Phrase], at: int) -> bool:
    """Of a phrase inside a dosage that fills no value. Raises if it may change one."""
    phrase, ahead = phrases[at], [each.kind for each in phrases[at + 1 : at + 6]]
    before = phrases[at - 1].kind if at else ""
    if phrase.kind == "QUALIFIER" and phrase.first.text.endswith("days") and "DAY" in ahead:
        return False  # "Dialysis days (Tue, Thu, Sat)" names them.
    if phrase.kind == "compared" and phrase.token("LEVEL"):
        return True
    if phrase.kind == "WORD":
        if not any(each.kind in DETAILS for each in phrases[:at]) or _is_site(phrases[:at]):
            return False
        # An unknown word may change what follows it, as in "first Monday".
        if [kind for kind in ahead[:2] if kind != "FILLER"][:1] in (["DAY"], ["WHEN"]):
            raise UnreadError
        return any(each.kind in DETAILS - {"ROUTE"} for each in phrases[at:])
    if phrase.kind not in _HARMLESS or (phrase.kind == "OR" and before in TIMINGS | {"amount"}):
        raise UnreadError
    return phrase.first.meaning == "scale" and before == "AND"


def _is_site(before: Sequence[Phrase]) -> bool:
    """As in "to the left knee"."""
    known = [each for each in before[-4:] if each.kind not in ("WORD", "FILLER", "EVERY")]
    return bool(known) and known[-1].kind == "TO"


def says_more(phrase: Phrase) -> bool:
    """Whether an instruction bears on the schedule. Raises if it may change a value."""
    first = phrase.first
    alters = first.meaning == "alters" or first.kind == "CHANGE"
    units = {each.meaning for each in phrase.tokens if each.kind in ("UNIT", "FORM")}
    has_dose = bool(phrase.token("N")) and bool(units - {"%", "mL"})
    skips_days = phrase.token("DAY", "QUALIFIER") and first.text in ("hold", "do not", "don't")
    if skips_days or (has_dose and not alters):
        raise UnreadError
    has_time = phrase.token("DAY", "QUALIFIER", "FREQUENCY", "ADVERB", "EVERY", "NEEDED", "MOST")
    is_repeat = "repeat" in first.text or first.text.startswith(("may", "can", "mr"))
    return bool(has_dose or has_time or is_repeat or first.kind == "IF")
