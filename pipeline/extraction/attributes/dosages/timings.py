"""The one timing that a step's frequencies, times of the day and days make."""

from collections.abc import Sequence

from notecoder.extraction.attributes.dosages.phrases import Phrase
from notecoder.extraction.attributes.dosages.values import ONE, UnreadError
from notecoder.extraction.dosage import Step, Timing

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAILY = Timing(1, ONE, "d")
ANY_MEAL = {"AC", "PC", "C"}
#: "Every morning before breakfast" is one time of the day.
_SAME_TIME = {"MORN": "M", "WAKE": "M", "NOON": "D", "EVE": "V", "HS": "NIGHT"}


def days_at(phrases: Sequence[Phrase], at: int) -> list[str]:
    days = phrases[at].first.meaning.split()
    kinds = [each.kind for each in phrases[max(0, at - 2) : at + 2]]
    is_listed = kinds[3:] == ["DASH"] or (at > 2 and phrases[at - 3].kind == "DASH")
    if kinds[:2] == ["DAY", "TO"] or (kinds[:2] == ["DAY", "DASH"] and not is_listed):
        ends = (phrases[at - 2].first.meaning, phrases[at].first.meaning)
        if not set(ends) <= set(WEEK):
            raise UnreadError
        start, end = map(WEEK.index, ends)
        days = [WEEK[(start + day) % 7] for day in range((end - start) % 7 + 1)]
    return days


def one_frequency(frequencies: Sequence[Timing], is_total: bool) -> Timing | None:
    """ "Daily" may stand beside another frequency only where it is that of a total."""
    said = list(dict.fromkeys(frequencies))
    if said[1:] and DAILY in said:
        said.remove(DAILY)
        period = said[0].period, said[0].period_unit
        is_in_a_day = said[0].period_unit == "h" or period == (ONE, "d")
        if not (is_in_a_day and is_total):
            raise UnreadError
    if len(said) == 2 and said[1] == Timing(1, 24 * ONE / said[0].times, "h"):
        said.pop()  # BID (every 12 hours)
    if said[1:]:
        raise UnreadError
    return said[0] if said else None


def with_times_of_day(
    timing: Timing | None, step: Step, is_each_meal: bool
) -> tuple[Timing | None, bool]:
    """The frequency that they imply, which must agree with `timing`, and whether it is in doubt."""
    events = {_SAME_TIME.get(each, each) for each in step.when if each not in ANY_MEAL}
    events = {each[-1] if each[:-1] in ANY_MEAL else each for each in events}
    times = len(step.clock) or len(events)
    if not times:
        return timing, False
    if is_each_meal and not step.clock and events == {"NIGHT"}:
        # "TID with meals and at bedtime" is four times.
        return (None, True) if timing and timing.times != 4 else (timing, False)
    if timing is None:
        # "Once at night" may be each night.
        is_once = bool(step.count and step.count.low.value == 1)
        return None if is_once else Timing(times, ONE, "d"), is_once
    if (timing.period, timing.period_unit) == (ONE, "d") and times != timing.times:
        if timing != DAILY:
            raise UnreadError
        return Timing(times, ONE, "d"), False
    return timing, False
