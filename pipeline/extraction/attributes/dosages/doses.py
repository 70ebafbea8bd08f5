"""Tells a product's strength from the doses that are taken of it."""

from collections.abc import Sequence
from dataclasses import replace

from notecoder.extraction.attributes.dosages.kinds import FORMS, SEPARATORS, TIMINGS
from notecoder.extraction.attributes.dosages.measures import (
    IN_MG,
    VOLUMES,
    Doses,
    is_count,
    is_rate,
    is_strength,
)
from notecoder.extraction.attributes.dosages.phrases import Phrase
from notecoder.extraction.attributes.dosages.restatements import reconciled, restates
from notecoder.extraction.attributes.dosages.values import (
    ONE,
    Measure,
    UnreadError,
    british_time,
    count_of,
    measure_of,
)

#: More pieces than this are what is dispensed, not a dose.
_MOST_PIECES = 12


def doses_of(phrases: Sequence[Phrase], is_combination: bool) -> Doses:
    forms = (t.meaning for p in phrases if p.kind != "supply" for t in p.tokens if t.kind == "FORM")
    doses = Doses(form=next(forms, None))
    last: int | None = None
    supply: int | None = None
    for at, phrase in enumerate(phrases):
        measure = _measure(phrases, at, doses)
        if measure is None:
            # A table's last column, after what is dispensed, has the refills.
            if phrase.kind == "N" and at - 2 == supply and phrases[at - 1].first.text in "\t|":
                doses.at[at] = None
            continue
        doses.at[at] = None
        known = doses.at[last] if last is not None else None
        between = {each.kind for each in phrases[last:at]} if known else set()
        if is_strength(measure, is_combination and not known) and not (known and doses.strength):
            doses.set_strength(measure)
        elif _is_supply(phrases, at, measure, doses):
            supply = at
        elif known and last is not None and restates(phrases, at, between, known, measure):
            doses.at[last] = reconciled(known, measure, phrases[at - 1 : at + 3], between, doses)
        elif is_strength(measure, False):
            raise UnreadError
        else:
            doses.at[at], last = measure, at
    _count_one_as_its_amount(doses)
    return doses


def _measure(phrases: Sequence[Phrase], at: int, doses: Doses) -> Measure | None:
    phrase = phrases[at]
    if phrase.kind == "amount":
        return _amount(phrases, at)
    if phrase.kind == "count":
        return count_of(phrase)
    if phrase.kind == "pieces":
        first, *inner = [
            t for t in phrase.tokens if t.kind not in ("OPEN", "CLOSE", "RELEASE", "OF", "A")
        ]
        # "1 500 mg tablet" may be one tablet, or 1500 mg.
        if first.text.isdigit() and inner[0].kind == "N" and inner[0].start == first.end + 1:
            raise UnreadError
        doses.set_strength(measure_of([each for each in inner[:-1] if each.kind != "X"]))
        return count_of(phrase)
    return _bare(phrases, at, doses) if phrase.kind == "N" else None


def _amount(phrases: Sequence[Phrase], at: int) -> Measure:
    measure = measure_of(phrases[at].tokens)
    if any(size != 1 and unit in IN_MG for size, unit in measure.per) and measure.unit == "U":
        raise UnreadError  # One unit for each 10 g of carbohydrate.
    if measure.joint == "/" and measure.unit == "U":
        raise UnreadError  # "10/5 units" may be the morning's and the evening's.
    # In "25,000 units in 250 mL at 1000 units/h", the first is what the bag holds.
    bag = next((each for each in phrases[at + 1 : at + 3] if each.kind == "diluent"), None)
    amounts = (measure_of(each.tokens) for each in phrases[at + 1 :] if each.kind == "amount")
    if bag and not measure.per and any(map(is_rate, amounts)):
        return replace(measure, per=((bag.tokens[1].numbers[0], bag.tokens[2].meaning),))
    return measure


def _bare(phrases: Sequence[Phrase], at: int, doses: Doses) -> Measure | None:
    """A number with no unit, as in "metformin 500 BID" or "take 2 at night"."""
    number, before = phrases[at].first, phrases[at - 1].kind if at else "name"
    after = phrases[at + 1].kind if phrases[at + 1 :] else "STOP"
    earlier = [each for each in doses.at.values() if each]
    measure = Measure(number.numbers, number.meaning)
    if before == "name" and number.meaning == "/" and after != "amount":
        return measure
    if british_time(number) or number.numbers[2:]:
        return None
    is_timed = after in TIMINGS | {"ROUTE"} or (
        after in ("FILLER", "EVERY", "IN") and any(p.kind in TIMINGS for p in phrases[at:][:4])
    )
    if not earlier and not doses.strength:
        is_first = before in ("name", "TO", "VERB") or before in FORMS
        is_a_dose = is_first and (is_timed or (after in SEPARATORS and number.numbers[0] < 1900))
        return measure if is_a_dose else None
    if not is_timed or before == "WORD":
        return None
    if before in ("THEN", "COMMA", "AND", "TO") and any(p.kind in TIMINGS for p in phrases[:at]):
        return replace(measure, unit=earlier[-1].unit, per=earlier[-1].per) if earlier else None
    if number.numbers[-1] <= 4 and (doses.form or number.numbers == (ONE,)):
        return replace(measure, unit=f"{{{doses.form or 'dose'}}}")
    return None


def _is_supply(phrases: Sequence[Phrase], at: int, measure: Measure, doses: Doses) -> bool:
    """The size of a pack, as in "30 tablets" or "100 unit/mL (3 mL) pen"."""
    kinds = [each.kind for each in phrases[max(0, at - 2) : at + 3]]
    if measure.unit in VOLUMES and doses.strength and not any(doses.at.values()):
        return kinds[:4] == ["amount", "OPEN", "amount", "CLOSE"] and kinds[-1] in FORMS
    is_timed = any(each.kind in TIMINGS for each in phrases[at + 1 : at + 3])
    return is_count(measure) and measure.numbers[0] > _MOST_PIECES and not is_timed


def _count_one_as_its_amount(doses: Doses) -> None:
    held = doses.strength
    if not held or held.numbers[1:] or held.per or held.unit in ("%", ""):
        return
    for at, measure in doses.at.items():
        if measure and is_count(measure) and measure.numbers == (ONE,):
            doses.at[at] = held
