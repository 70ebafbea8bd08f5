"""Fills one step from its phrases. A phrase that has no place in it is never passed over."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from notecoder.extraction.attributes.dosages import values
from notecoder.extraction.attributes.dosages.doses import is_rate
from notecoder.extraction.attributes.dosages.kinds import SEPARATORS, TIMINGS
from notecoder.extraction.attributes.dosages.phrases import Phrase
from notecoder.extraction.attributes.dosages.tokens import Token
from notecoder.extraction.attributes.dosages.values import ONE, Measure, UnreadError
from notecoder.extraction.dosage import Step, Timing

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAILY = Timing(1, ONE, "d")
_ANY_MEAL = {"AC", "PC", "C"}
#: "Every morning before breakfast" is one time of the day.
_SAME_TIME = {"MORN": "M", "WAKE": "M", "NOON": "D", "EVE": "V", "HS": "NIGHT"}
_LEFT_OVER = {"QUALIFIER", "compared", "COMPARED", "UP_TO", "MOST", "OTHER", "TIMES", "UNIT"}
_LEFT_OVER |= {"AND_BEYOND", "N", "time", "TIME"}
_ONE_MEAL = re.compile("food|eating|a meal")
_MINUTES = {"min": 1, "h": 60}


def band_of(phrases: Sequence[Phrase], at: int) -> str | None:
    phrase = phrases[at]
    number, sign = phrase.token("N"), phrase.token("COMPARED", "AND_BEYOND")
    if phrase.kind not in ("N", "compared") or not number or number.meaning == "/":
        return None
    if sign and not number.numbers[1:]:
        return f"{sign.meaning}{number.numbers[0]}"
    if len(number.numbers) == 2 and not sign:
        return "-".join(map(str, number.numbers))
    mark = phrases[at - 1].first.text if at else ""
    return f">{number.numbers[0]}" if mark == "over" and not sign else None


def _is_site(before: Sequence[Phrase]) -> bool:
    """As in "to the left knee"."""
    known = [each for each in before[-4:] if each.kind not in ("WORD", "FILLER", "EVERY")]
    return bool(known) and known[-1].kind == "TO"


@dataclass
class Schedule:
    note: str
    form: str | None
    step: Step = field(default_factory=Step)
    dose: Measure | None = None
    frequencies: list[Timing] = field(default_factory=list)
    #: "Up to 3 times a day" is a frequency, or a limit where another is given.
    ceiling: Phrase | None = None
    #: The relation to the last meal, which "before breakfast and dinner" has for both.
    around: str = "C"
    is_each_meal: bool = False
    is_every_day: bool = False
    is_divided: bool = False
    is_per_day_in_words: bool = False
    follows: bool = False
    is_doubtful: bool = False

    def set(self, **said: Any) -> None:
        if any(getattr(self.step, name) not in (None, value) for name, value in said.items()):
            raise UnreadError
        self.step = replace(self.step, **said)

    def add(self, name: str, *items: Any) -> None:
        joined: Any = tuple(dict.fromkeys((*getattr(self.step, name), *items)))
        self.step = replace(self.step, **{name: joined})

    def add_dose(self, measure: Measure, phrase: Phrase) -> None:
        if is_rate(measure) and (measure.per[-1][0] == 1 or self.form == "patch"):
            self.set(rate=measure.range)
            return
        size, unit = measure.per[-1] if measure.per else (ONE, "")
        if unit == "h" and size != 24:
            self.frequencies.append(Timing(1, size, unit))  # 500 mg/8 h
            measure = replace(measure, per=measure.per[:-1])
        self.dose = measure
        self.is_per_day_in_words = [each.meaning for each in phrase.tokens[-2:-1]] == ["per"]

    def read(self, phrases: Sequence[Phrase], at: int) -> None:
        phrase = phrases[at]
        before = phrases[at - 1].kind if at else ""
        after = phrases[at + 1].kind if phrases[at + 1 :] else "STOP"
        is_bare_time = phrase.kind == "time" and before not in ("IN", "TO", "OR")
        if reader := _READERS.get(phrase.kind):
            reader(self, phrase)
        elif phrase.kind == "doses":
            self._doses(phrase, before == "IN")
        elif phrase.kind == "WHEN":
            self._when(phrase.first, before == "EVERY")
        elif phrase.kind == "DAY":
            self._days(phrases, at)
        elif phrase.kind == "NEEDED":
            reasons = [each for each in phrases[max(0, at - 1) : at + 2] if each.kind == "reason"]
            self.step = replace(self.step, as_needed=True)
            self.set(**({"reason": self._text(reasons[-1])} if reasons else {}))
        elif is_bare_time and after in SEPARATORS | {"OF", "FILLER", "TOTAL", "name"}:
            self._lasting(phrase)
        else:
            self._left_over(phrases, at)

    def _left_over(self, phrases: Sequence[Phrase], at: int) -> None:
        phrase, ahead = phrases[at], [each.kind for each in phrases[at + 1 : at + 6]]
        is_added_scale = phrase.first.meaning == "scale" and phrases[at - 1].kind == "AND"
        is_choice = phrase.kind == "OR" and phrases[at - 1].kind in TIMINGS | {"amount"}
        if phrase.kind == "N" and (british := values.british_time(phrase.first)):
            self.set(duration=british)
        elif phrase.kind == "QUALIFIER" and phrase.first.text.endswith("days") and "DAY" in ahead:
            pass  # "Dialysis days (Tue, Thu, Sat)" names them.
        elif (phrase.kind == "compared" and phrase.token("LEVEL")) or is_added_scale:
            self.is_doubtful = True
        elif phrase.kind in _LEFT_OVER or is_choice:
            raise UnreadError
        elif (
            phrase.kind == "WORD" and (self.dose or self.frequencies) and not _is_site(phrases[:at])
        ):
            # An unknown word may change what follows it, as in "first Monday".
            if [kind for kind in ahead[:2] if kind != "FILLER"][:1] in (["DAY"], ["WHEN"]):
                raise UnreadError
            self.is_doubtful |= bool(TIMINGS & set(ahead))

    def _frequency(self, phrase: Phrase) -> None:
        self.is_divided |= bool(phrase.token("DIVIDED"))
        self.frequencies.append(values.timing_of(phrase.tokens))

    def _divided(self, phrase: Phrase) -> None:
        if phrase.first.meaning == "d":  # total daily dose
            self.frequencies.append(_DAILY)
        self.is_divided |= phrase.kind == "DIVIDED" or bool(phrase.first.meaning)

    def _lasting(self, phrase: Phrase) -> None:
        if phrase.token("COMPARED"):
            self._in_words(phrase)
        else:
            self.set(duration=values.time_of(phrase))

    def _over(self, phrase: Phrase) -> None:
        if phrase.tokens[-1].meaning not in _MINUTES:
            raise UnreadError
        self.set(over=values.time_of(phrase))

    def _when(self, event: Token, is_every: bool) -> None:
        codes = event.meaning.split()
        self.add("when", *codes)
        self.is_every_day |= is_every or event.text.startswith(("q", "nightly"))
        self.is_each_meal |= codes[0] in _ANY_MEAL and not _ONE_MEAL.search(event.text)
        if event.text[:3] in ("bid", "tid"):
            self.frequencies.append(Timing(2 + (event.text[0] == "t"), ONE, "d"))

    def _clock(self, phrase: Phrase) -> None:
        clock = values.clock_of(phrase.first)
        # 14:32 is when a dose was given, and no schedule.
        if clock.endswith(("00", "15", "30", "45")):
            self.add("clock", clock)
        else:
            self._in_words(phrase)

    def _reason(self, phrase: Phrase) -> None:
        if self.step.as_needed and not self.step.reason:
            self.set(reason=self._text(phrase))

    def _then(self, _: Phrase) -> None:
        self.follows = True

    def _in_words(self, phrase: Phrase) -> None:
        """FHIR has no place for it, and it changes no other value."""
        self.add("instructions", self._text(phrase))
        self.is_doubtful = True
        self.follows |= phrase.kind == "day_numbers"

    def _text(self, phrase: Phrase) -> str:
        return " ".join(self.note[phrase.start : phrase.end].split())

    def _route(self, phrase: Phrase) -> None:
        route = phrase.first.meaning
        pair = {route, self.step.route}
        if pair in ({"topical route", "transdermal route"}, {"oral route", "sublingual route"}):
            self.step = replace(self.step, route=max(pair - {"topical route"}, key=str))
        elif pair == {"oral route", "respiratory tract route"}:
            self.step = replace(self.step, route="respiratory tract route")
        elif self.step.route not in (None, route):
            # Of "PO or IV", neither is written.
            self.step, self.is_doubtful = replace(self.step, route=""), True
        else:
            self.set(route=route)

    def _doses(self, phrase: Phrase, is_after_in: bool) -> None:
        number = phrase.token("N", "REPEATS")
        assert number
        self.is_divided |= is_after_in
        if british := values.british_time(number):
            self.set(duration=british)
        elif phrase.tokens[-1].kind == "N" and number.numbers != (ONE,) and not self.frequencies:
            raise UnreadError  # "50 mg x 2" may be one dose of 100 mg.
        elif self.is_divided and phrase.first.kind == "N":
            self.frequencies.append(values.timing_of(phrase.tokens))
        else:
            self.set(count=values.times_of(number))

    def _meal(self, phrase: Phrase) -> None:
        around, event = phrase.token("AROUND"), phrase.tokens[-1]
        self.around = around.meaning if around else self.around
        codes = [self.around + event.meaning.strip("-")]
        self.add("when", *(codes if event.kind == "MEAL" else event.meaning.split()))
        if phrase.kind == "offset":
            time = values.time_of(phrase)
            minutes = time.low.value * _MINUTES.get(time.low.ucum or "", 0)
            # FHIR counts an offset away from a meal, and has none for a range.
            if minutes and not time.high and self.step.when[-1][:2] in ("AC", "PC"):
                self.set(offset=int(minutes))
            else:
                self.add("instructions", self._text(phrase))

    def _days(self, phrases: Sequence[Phrase], at: int) -> None:
        days = phrases[at].first.meaning.split()
        kinds = [each.kind for each in phrases[max(0, at - 2) : at + 2]]
        is_listed = kinds[3:] == ["DASH"] or (at > 2 and phrases[at - 3].kind == "DASH")
        if kinds[:2] == ["DAY", "TO"] or (kinds[:2] == ["DAY", "DASH"] and not is_listed):
            ends = (phrases[at - 2].first.meaning, phrases[at].first.meaning)
            if not set(ends) <= set(WEEK):
                raise UnreadError
            start, end = map(WEEK.index, ends)
            days = [WEEK[(start + day) % 7] for day in range((end - start) % 7 + 1)]
        self.add("days", *days)

    def _most(self, phrase: Phrase) -> None:
        if phrase.first.kind == "UP_TO" and phrase.token("TIMES", "X", "REPEATS"):
            self.ceiling = phrase
        elif limit := values.limit_of(phrase):
            self.add("limits", limit)
        else:
            self._in_words(phrase)

    def _instruction(self, phrase: Phrase) -> None:
        first, text = phrase.first, self._text(phrase)
        alters = first.meaning == "alters" or first.kind == "CHANGE"
        units = {each.meaning for each in phrase.tokens if each.kind in ("UNIT", "FORM")}
        has_dose = bool(phrase.token("N")) and bool(units - {"%", "mL"})
        skips_days = phrase.token("DAY", "QUALIFIER") and first.text in ("hold", "do not", "don't")
        if skips_days or (has_dose and not alters):
            raise UnreadError
        has_time = phrase.token("DAY", "QUALIFIER", "FREQUENCY", "ADVERB", "EVERY")
        is_repeat = "repeat" in first.text or first.text.startswith(("may", "can", "mr"))
        self.is_doubtful |= bool(has_dose or has_time or is_repeat or first.kind == "IF")
        self.add("instructions", text)

    def finished(self) -> Step:
        if self.ceiling:
            limit = values.limit_of(self.ceiling)
            if limit and limit.period and not self.frequencies and self.step.as_needed:
                self.frequencies.append(values.timing_of(self.ceiling.tokens[1:]))
            elif limit:
                self.add("limits", limit)
            else:
                self._in_words(self.ceiling)
        timing, dose = self._timing(), self.dose
        if dose and self.is_divided and not dose.is_per("d", "wk", "h"):
            if _DAILY not in self.frequencies and not (timing and timing.period_unit == "d"):
                raise UnreadError
            dose = replace(dose, per=(*dose.per, (ONE, "d")))
        elif dose and self.is_per_day_in_words and dose.is_per("d", "wk") and not timing:
            timing, dose = Timing(1, *dose.per[-1]), replace(dose, per=dose.per[:-1])
        step = replace(self.step, dose=dose.range if dose else None, route=self.step.route or None)
        return replace(step, timing=timing)

    def _said_timing(self) -> Timing | None:
        said = list(dict.fromkeys(self.frequencies))
        if said[1:] and _DAILY in said:
            said.remove(_DAILY)
            if said[0].period_unit != "h" and (said[0].period, said[0].period_unit) != (ONE, "d"):
                raise UnreadError
            if not self.is_divided and self.dose and not self.dose.is_per("d"):
                raise UnreadError
        if len(said) == 2 and said[1] == Timing(1, 24 * ONE / said[0].times, "h"):
            said.pop()  # BID (every 12 hours)
        if said[1:]:
            raise UnreadError
        return said[0] if said else None

    def _timing(self) -> Timing | None:
        """Times of the day imply a frequency, and must agree with any that is said."""
        step, timing = self.step, self._said_timing()
        events = {_SAME_TIME.get(each, each) for each in step.when if each not in _ANY_MEAL}
        events = {each[-1] if each[:-1] in _ANY_MEAL else each for each in events}
        times = len(step.clock) or len(events)
        if not times:
            return timing
        if self.is_each_meal and not step.clock and events == {"NIGHT"}:
            # "TID with meals and at bedtime" is four times.
            self.is_doubtful |= bool(timing and timing.times != 4)
            return None if timing and timing.times != 4 else timing
        if timing is None:
            # "Once at night" may be each night.
            is_once = step.count and step.count.low.value == 1
            self.is_doubtful |= bool(is_once)
            return (
                None
                if (step.days and not self.is_every_day) or is_once
                else Timing(times, ONE, "d")
            )
        if (timing.period, timing.period_unit) == (ONE, "d") and times != timing.times:
            if timing != _DAILY:
                raise UnreadError
            return Timing(times, ONE, "d")
        return timing


_READERS: dict[str, Callable[[Schedule, Phrase], None]] = {
    "ROUTE": Schedule._route,
    "frequency": Schedule._frequency,
    "lasting": Schedule._lasting,
    "over": Schedule._over,
    "CLOCK": Schedule._clock,
    "reason": Schedule._reason,
    "most": Schedule._most,
    "instruction": Schedule._instruction,
    "THEN": Schedule._then,
    **dict.fromkeys(("meal", "offset"), Schedule._meal),
    **dict.fromkeys(("DIVIDED", "TOTAL"), Schedule._divided),
    **dict.fromkeys(("CYCLE", "cycles", "progress", "day_numbers"), Schedule._in_words),
}
