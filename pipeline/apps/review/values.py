"""Reads a value that a reviewer typed into a mention."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from notecoder.apps.review.requests import EditError
from notecoder.extraction.amount import Amount
from notecoder.extraction.attributes.dosages.reading import read_dosage
from notecoder.extraction.attributes.measurements import BLOOD_PRESSURE, VITAL_SIGN_UNITS
from notecoder.extraction.attributes.numbers import decimal_of
from notecoder.extraction.attributes.results.checks import checked, measured
from notecoder.extraction.attributes.values import Reading
from notecoder.extraction.dosage import Dosage, Step
from notecoder.extraction.drug_names import drug_readings
from notecoder.extraction.generics import AND
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores import ucum
from notecoder.terminologies.stores.units import to_ucum

_NUMBER = r"-?\d+(?:\.\d+)?"
_QUANTITY = re.compile(rf"([<>]=?)?\s*({_NUMBER})(?:\s*/\s*({_NUMBER}))?\s*(.*)")
_OTHER_NAME = re.compile(r"^ ?\([^\W\d][^()\d]*\)")
_STRENGTH = re.compile(r"\d (?:MG|ML|UNT|MEQ)\b")
_OTHER_SPECIMEN = re.compile(r" in (?!.*(?:[Bb]lood|Serum|[Pp]lasma))")
#: A bowel preparation, the largest dose by weight, is some hundreds of grams.
_MOST_GRAMS = 1000
_GRAMS: dict[str | None, Decimal] = {"kg": Decimal(1000), "g": Decimal(1), "mg": Decimal("0.001")}


def with_value(mention: Mention, value: str, catalog: Catalog) -> Mention:
    """For a result or a reaction. A number that the test cannot have is doubted."""
    if mention.kind is Kind.TEST and re.fullmatch(r"\d\++|\d+:\d+", value):
        return replace(mention, outcome=value)  # a grade or a titre
    if mention.kind in (Kind.TEST, Kind.VITAL_SIGN) and (found := _QUANTITY.fullmatch(value)):
        mention = replace(mention, values=_amounts(found, mention.readings[0], catalog))
        return mention.doubted(None if _is_possible(mention) else Doubt.VALUE_IMPOSSIBLE)
    if mention.kind is Kind.VITAL_SIGN:
        raise EditError("A vital sign needs a number and its unit.")
    return replace(mention, outcome=value)


def with_dosage(mention: Mention, value: str, name: str, earlier: Sequence[str]) -> Mention:
    """The drug's `name` takes the place of any `earlier` one in the dosage's text."""
    names = "|".join(map(re.escape, sorted({name, *earlier}, key=len, reverse=True)))
    found = re.search(rf"(?i)(?<!\w)(?:{names})(?![^\W\d])", value)
    before, after = (value[: found.start()], value[found.end() :]) if found else ("", f" {value}")
    if found and found[0].casefold() != name.casefold():
        after = _OTHER_NAME.sub("", after)
    text, span = before + name + after, (len(before), len(before) + len(name))
    dosage, _ = read_dosage(text, span, is_combination=AND in drug_readings(name, None)[-1])
    # A product's name has its strength, which would read as a second dose.
    if _STRENGTH.search(name):
        text = " ".join((before + after).split())
    dosage = replace(dosage, text=text) if dosage else Dosage(text, unread=True)
    return replace(mention, dosage=dosage).doubted(
        Doubt.DOSAGE_UNREAD if dosage.unread else None,
        Doubt.VALUE_IMPOSSIBLE if any(map(_is_impossible, dosage.steps)) else None,
    )


def _is_impossible(step: Step) -> bool:
    if step.dose is None:
        return False
    dose = step.dose.low
    is_none = not (dose.value or step.dose.high or step.band)
    return is_none or dose.value * _GRAMS.get(dose.ucum, 0) > _MOST_GRAMS


def _is_possible(test: Mention) -> bool:
    """By the limits that the coder has for a note's values."""
    if test.kind is Kind.VITAL_SIGN:
        return not measured(test, Reading(*test.span, test.values)).doubts
    name = test.readings[0]
    # The limits are those of blood, and are listed by analyte.
    analyte = name if _OTHER_SPECIMEN.search(name) else re.split(r" \[| in | by ", name)[0]
    return not checked(replace(test, readings=(analyte,))).doubts


def _amounts(found: re.Match[str], name: str, catalog: Catalog) -> tuple[Amount, ...]:
    comparator, first, second, unit = found.groups()
    if bool(second) != (name == BLOOD_PRESSURE):
        raise EditError("A blood pressure has two numbers, as 120/80, and other results have one.")
    usual = VITAL_SIGN_UNITS.get(name, ())
    code = to_ucum(unit) if unit else usual[0] if len(usual) == 1 else None
    if unit and not code:
        if ucum.fault_of(unit, catalog.store("ucum")):
            raise EditError("That unit is not known. Write a number as 1.5, then a unit as mg/dL.")
        code = unit
    if usual and code not in usual:
        raise EditError(f"Give its unit: {' or '.join(usual)}.")
    return tuple(
        Amount(decimal_of(n), unit or None, code, comparator) for n in (first, second) if n
    )
