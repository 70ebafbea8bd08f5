"""Reads a value that a reviewer typed into a mention."""

import re
from dataclasses import replace

from notecoder.common.errors import NotecoderError
from notecoder.extraction.amount import Amount
from notecoder.extraction.attributes.dosages.reading import read_dosage
from notecoder.extraction.attributes.measurements import BLOOD_PRESSURE, VITAL_SIGN_UNITS
from notecoder.extraction.attributes.numbers import decimal_of
from notecoder.extraction.dosage import Dosage
from notecoder.extraction.mention import Kind, Mention
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores import ucum
from notecoder.terminologies.stores.units import to_ucum

_NUMBER = r"-?\d+(?:\.\d+)?"
_QUANTITY = re.compile(rf"([<>]=?)?\s*({_NUMBER})(?:\s*/\s*({_NUMBER}))?\s*(.*)")


class EditError(NotecoderError):
    """What a reviewer asked for cannot be done."""


def with_value(mention: Mention, value: str, catalog: Catalog) -> Mention:
    if mention.kind is Kind.DRUG:
        return replace(mention, dosage=_dosage(mention.name, value))
    if mention.kind is Kind.TEST and re.fullmatch(r"\d\++|\d+:\d+", value):
        return replace(mention, outcome=value)  # a grade or a titre
    if mention.kind in (Kind.TEST, Kind.VITAL_SIGN) and (found := _QUANTITY.fullmatch(value)):
        return replace(mention, values=_amounts(found, mention.readings[0], catalog))
    if mention.kind is Kind.VITAL_SIGN:
        raise EditError("A vital sign needs a number and its unit.")
    return replace(mention, outcome=value)


def _dosage(name: str, value: str) -> Dosage:
    text = value if name.casefold() in value.casefold() else f"{name} {value}"
    start = text.casefold().index(name.casefold())
    dosage, span = read_dosage(text, (start, start + len(name)))
    # Words that are not understood may change the rest, so then only the text is kept.
    return dosage if dosage and not dosage.unread and span == (0, len(text)) else Dosage(text)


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
