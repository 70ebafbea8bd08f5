"""Tells a product's strength from the doses that are taken of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from notecoder.extraction.attributes.dosages.kinds import FORMS, SEPARATORS, TIMINGS
from notecoder.extraction.attributes.dosages.phrases import Phrase
from notecoder.extraction.attributes.dosages.values import (
    ONE,
    Measure,
    UnreadError,
    british_time,
    count_of,
    measure_of,
)

_VOLUMES = ("mL", "L", "[tsp_us]", "[tbs_us]")
_IN_MG = {"g": Decimal(1000), "mg": ONE, "ug": Decimal("0.001")}
_TIMES = ("min", "h", "d", "wk", "mo", "a")
#: More pieces than this are what is dispensed, not a dose.
_MOST_PIECES = 12
#: The ends of a range of doses lie no further apart than this factor. 5-325 mg is a combination.
_WIDEST = 10


@dataclass
class Doses:
    strength: Measure | None = None
    form: str | None = None
    #: By the place of the phrase that says it. None for a phrase that only repeats another.
    at: dict[int, Measure | None] = field(default_factory=dict)
    is_doubtful: bool = False

    def set_strength(self, measure: Measure) -> None:
        known = self.strength
        # "0.083%" beside "2.5 mg/3 mL" says the same.
        is_same = known and ("%" in (known.unit, measure.unit) or (known.per and measure.per))
        if known and known != measure and not is_same:
            raise UnreadError
        self.strength = measure if not known or (known.unit == "%" and measure.per) else known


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
        if _is_strength(measure, is_combination and not known) and not (known and doses.strength):
            doses.set_strength(measure)
        elif _is_supply(phrases, at, measure, doses):
            supply = at
        elif known and last is not None and _restates(phrases, at, between, known, measure):
            doses.at[last] = _reconciled(known, measure, phrases[at - 1 : at + 3], between, doses)
        elif _is_strength(measure, False):
            raise UnreadError
        else:
            doses.at[at], last = measure, at
    _count_one_as_its_amount(doses)
    return doses


def is_rate(measure: Measure) -> bool:
    return any(
        unit == "min" or (unit == "h" and (size in (1, 16, 72) or measure.unit in ("mg", "ug")))
        for size, unit in measure.per
        if size in (1, 16, 24, 72)
    )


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
    if any(size != 1 and unit in _IN_MG for size, unit in measure.per) and measure.unit == "U":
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
    if before == "name" and number.meaning == "/":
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


def _is_count(measure: Measure) -> bool:
    return measure.unit.startswith("{")


def _is_strength(measure: Measure, is_combination: bool) -> bool:
    if _is_count(measure):
        return False
    is_held = any(unit not in (*_TIMES, "kg", "m2") for _, unit in measure.per)
    if measure.unit == "%" or is_held or measure.joint == "/":
        return True
    if measure.joint != "-" or measure.unit not in _IN_MG or measure.per:
        return False
    low, high = measure.numbers[0], measure.numbers[-1]
    return is_combination or len(measure.numbers) > 2 or not low < high <= low * _WIDEST


def _is_supply(phrases: Sequence[Phrase], at: int, measure: Measure, doses: Doses) -> bool:
    """The size of a pack, as in "30 tablets" or "100 unit/mL (3 mL) pen"."""
    kinds = [each.kind for each in phrases[max(0, at - 2) : at + 3]]
    if measure.unit in _VOLUMES and doses.strength and not any(doses.at.values()):
        return kinds[:4] == ["amount", "OPEN", "amount", "CLOSE"] and kinds[-1] in FORMS
    is_timed = any(each.kind in TIMINGS for each in phrases[at + 1 : at + 3])
    return _is_count(measure) and measure.numbers[0] > _MOST_PIECES and not is_timed


def _restates(
    phrases: Sequence[Phrase], at: int, between: set[str], known: Measure, measure: Measure
) -> bool:
    if between & {"THEN", "CHANGE", "TO", "AND", "OR", "GLUCOSE", "compared"}:
        return False
    if is_rate(measure) != is_rate(known):
        return False
    after = [each.kind for each in phrases[at + 1 : at + 3]]
    is_aside = phrases[at - 1].kind == "OPEN" and ("CLOSE" in after or "TOTAL" in after)
    is_alike = (known.unit, known.per) == (measure.unit, measure.per)
    if between & TIMINGS:
        return is_aside or (
            _is_count(measure) and measure.numbers == (ONE,) and not _is_count(known)
        )
    return is_aside or not is_alike or known == measure or _is_product(between)


def _is_product(between: set[str]) -> bool:
    """Whether the first amount names a product, as in "25 mg tablet, 50 mg"."""
    return "FORM" in between or (bool(between & FORMS) and "VERB" in between)


def _reconciled(
    first: Measure, second: Measure, around: Sequence[Phrase], between: set[str], doses: Doses
) -> Measure:
    """One dose that is said in two ways, or a strength and then its dose."""
    is_aside = around[0].kind == "OPEN"
    is_counted, is_second_counted = (_is_count(m) or m.unit in _VOLUMES for m in (first, second))
    if is_counted != is_second_counted:
        pieces, amount = (first, second) if is_counted else (second, first)
        return _pieces_or_amount(pieces, amount, around, doses)
    if first == second or (is_aside and _in_mg(first) and _in_mg(first) == _in_mg(second)):
        return first
    if not is_aside and _is_product(between) and not is_counted:
        doses.set_strength(first)
        return second
    if is_aside and (first.unit, first.per) != (second.unit, second.per):
        # As in "15 mg/kg (300 mg)". The second cannot be checked against the first.
        doses.is_doubtful = doses.is_doubtful or not is_counted
        return second if is_counted and second.unit in _VOLUMES else first
    raise UnreadError


def _in_mg(measure: Measure) -> list[Decimal]:
    is_a_mass = measure.unit in _IN_MG and not measure.per
    return [number * _IN_MG[measure.unit] for number in measure.numbers if is_a_mass]


def _pieces_or_amount(
    pieces: Measure, amount: Measure, around: Sequence[Phrase], doses: Doses
) -> Measure:
    """The amount is the dose where it is the total, and else what one piece holds."""
    if doses.strength:
        _check_total(pieces, amount, doses)
        return amount
    is_total = any(each.kind == "TOTAL" for each in around) or around[0].first.text == "="
    if is_total or pieces.unit in _VOLUMES or amount.per:
        return amount
    is_each = any(each.first.text in ("each", "ea") for each in around[2:3])
    if around[0].kind == "OPEN" and not is_each and pieces.numbers != (ONE,):
        raise UnreadError  # "500 mg (2 tablets)" may be 500 mg in each, or in both.
    doses.set_strength(amount)
    return pieces


def _check_total(pieces: Measure, total: Measure, doses: Doses) -> None:
    held = doses.strength
    if not held or held.numbers[1:] or total.per or held.unit == "%":
        return
    size, unit = held.per[0] if held.per else (ONE, pieces.unit)
    if (unit != pieces.unit and not unit.startswith("{")) or not size:
        return
    if not held.per and not _is_count(pieces):
        return
    scale = _IN_MG.get(held.unit, ONE) / _IN_MG.get(total.unit, ONE)
    for count, said in zip(pieces.numbers, total.numbers, strict=False):
        # Pharmacies round a volume.
        if abs(count * held.numbers[0] * scale / size - said) > said / 20:
            raise UnreadError


def _count_one_as_its_amount(doses: Doses) -> None:
    held = doses.strength
    if not held or held.numbers[1:] or held.per or held.unit in ("%", ""):
        return
    for at, measure in doses.at.items():
        if measure and _is_count(measure) and measure.numbers == (ONE,):
            doses.at[at] = held
