"""The codes that someone may have meant."""

import string
from collections.abc import Iterator
from itertools import compress

import numpy as np

from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores import code_forms as forms
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.links import IN
from notecoder.terminologies.stores.store import ABSENT, Store
from notecoder.terminologies.stores.systems import (
    CVX,
    ICD10CM,
    LOINC,
    RXNORM,
    SNOMED,
    UCUM,
    store_name,
)
from notecoder.terminologies.stores.units import to_ucum
from notecoder.terminologies.stores.words import norm_tokens
from notecoder.terminologies.validation.damage import damage_to
from notecoder.terminologies.validation.findings import Checked, Verdict

MOST = 5
_LONGEST = 40
_NOT_FOUND = (Verdict.INVALID, Verdict.MALFORMED, Verdict.UNKNOWN)


def near_matches(catalog: Catalog, checked: Checked) -> list[tuple[str, Concept]]:
    """Pairs of a system and a concept, the likeliest first."""
    store, (_, code, display, _) = checked.store, checked.coding
    if store is None:
        return []
    system = store.release.system
    if system == UCUM:
        unit = to_ucum(code[:_LONGEST]) if checked.concept is None else None
        return [(UCUM, Concept(unit, "", "", ()))] if unit else []
    named = (
        _named(catalog, store, display)
        if display and checked.has(Verdict.WRONG_DISPLAY, *_NOT_FOUND)
        else []
    )
    alike = [concept for each in _alike(store, checked) if (concept := store.lookup(each))]
    said = norm_tokens(display or "")
    alike.sort(key=lambda each: (not each.active, -len(said & norm_tokens(each.display))))
    both = [concept for concept in alike if concept in named]
    concepts = {c.code: c for c in (*both, *named, *alike) if c != checked.concept}
    found = [(system, concept) for concept in concepts.values()]
    if checked.concept is None and checked.has(*_NOT_FOUND):
        found = [*_in_other_systems(catalog, system, code), *found]
    return found[:MOST]


def _named(catalog: Catalog, store: Store, display: str) -> list[Concept]:
    wordings = catalog.wordings(store)
    rows = dict.fromkeys(row for row, _ in wordings.with_tokens(norm_tokens(display)))
    return [store.concept(row) for row in list(rows)[:MOST]]


def _alike(store: Store, checked: Checked) -> list[str]:
    system, code = store.release.system, checked.coding.code
    if checked.has(Verdict.DAMAGED):
        damage = damage_to(store, code)
        return damage.originals if damage else []
    if checked.concept is not None:
        return (
            _billable_under(store, checked.concept.code)
            if checked.has(Verdict.NOT_BILLABLE)
            else []
        )
    code = forms.usual_spelling(system, code.strip())
    if store.row(code) is not None or len(code) > _LONGEST:
        return [code]
    if system == ICD10CM:
        stems = (code[:end] for end in range(len(code) - 1, 2, -1))
        stem = next((each for each in stems if store.row(each) is not None), None)
        # O for 0, and I for 1, are the usual slips in a code with letters.
        retyped = code[:1].translate(str.maketrans("01", "OI")) + code[1:].translate(
            str.maketrans("OI", "01")
        )
        return [retyped, *(_billable_under(store, stem) if stem else [])]
    # Where most numbers are codes, or the check digit holds, a neighbour is no likelier than any.
    if system in (RXNORM, CVX) or (system in (SNOMED, LOINC) and checked.has(Verdict.UNKNOWN)):
        return []
    lettered = system not in (SNOMED, LOINC) and any(map(str.isalpha, code))
    slips = list(dict.fromkeys(_one_slip_away(code, string.ascii_letters * lettered)))
    return list(compress(slips, store.rows(slips) != ABSENT))


def _billable_under(store: Store, code: str) -> list[str]:
    rows = store.rows([code])
    rows = np.append(rows, store.links.family(rows, IN))
    codes = map(store.code, rows[store.selectable[rows]].tolist())
    return sorted(codes, key=lambda each: (len(each), each))[: 4 * MOST]


def _one_slip_away(code: str, letters: str) -> Iterator[str]:
    yield from (code.lower(), code.upper())
    for at in reversed(range(len(code) + 1)):
        before, after = code[:at], code[at:]
        yield before + after[1::-1] + after[2:]
        yield before + after[1:]
        for letter in f"{string.digits}-{letters}":
            yield from (before + letter + after[1:], before + letter + after)


def _in_other_systems(catalog: Catalog, system: str, code: str) -> Iterator[tuple[str, Concept]]:
    """Only systems whose codes could hardly be taken for another's by chance."""
    for other in (SNOMED, LOINC, ICD10CM):
        fits = other != system and forms.malformation(other, code) is None
        if fits and (concept := catalog.store(store_name(other)).lookup(code)):
            yield other, concept
