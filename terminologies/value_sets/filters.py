"""One filter of a value set, as a mask of a store's rows."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.common.json import Json
from notecoder.terminologies.stores.code_systems import text_of, value_of
from notecoder.terminologies.stores.links import IN, OUT
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import LOINC, LOINC_COLUMNS, RXNORM, SNOMED, SYSTEMS
from notecoder.terminologies.value_sets import ecl, hierarchy
from notecoder.terminologies.value_sets.faults import InvalidSetError, UnsupportedError

REGEX_SECONDS = 20
_SELF = ("concept", "code")
#: The property that each system's filters call a concept's kind.
KIND_PROPERTY = {RXNORM: "TTY", LOINC: "SCALE_TYP", SNOMED: "semanticTag"}


def select(store: Store, rule: Json) -> Numbers:
    name, operator, value = (rule.get(key) for key in ("property", "op", "value"))
    if not (name and operator and value):
        raise InvalidSetError(
            f"A filter on {store.release.system} lacks its property, op or value."
        )
    if (special := _of_one_system(store, name, operator, value)) is not None:
        return special
    if operator in (
        "is-a",
        "descendent-of",
        "is-not-a",
        "generalizes",
        "child-of",
        "descendent-leaf",
    ):
        return _by_hierarchy(store, operator, value)
    if name in ("parent", "child", "ancestor") and operator in ("=", "in"):
        named = np.any([hierarchy.only(store, code) for code in _listed(value)], axis=0)
        direction = OUT if name == "child" else IN
        return hierarchy.relatives(store, named, direction, near=name != "ancestor")
    if name in store.links.kinds and operator in ("=", "in"):
        rows = store.rows(code.removeprefix("CUI:") for code in _listed(value))
        return store.mask(store.links.step(rows[rows >= 0], name, IN))
    if operator == "exists":
        present = _having(store, name, lambda _: True)
        return present if value == "true" else ~present
    if (store.release.system, name) == (LOINC, "SCALE_TYP") and operator != "regex":
        value = ",".join(_scale(store, each) for each in _listed(value))
    mask = _having(store, name, _test(operator, value))
    return ~mask if operator == "not-in" else mask


def _scale(store: Store, given: str) -> str:
    """Value sets give LOINC's "Doc" as "DOC" too, and as the code of its part."""
    name = part.display if (part := store.lookup(given)) else given
    return next((kind for kind in store.manifest.kinds if kind.lower() == name.lower()), name)


def _listed(value: str) -> list[str]:
    return [each.strip() for each in value.split(",")]


def _of_one_system(store: Store, name: str, operator: str, value: str) -> Numbers | None:
    system = store.release.system
    if system == SNOMED and name in ("constraint", "expression"):
        return ecl.select(store, value)
    if (system, name, operator) == (SNOMED, "concept", "in") or (system, name) == (LOINC, "LIST"):
        named = np.any([hierarchy.only(store, code) for code in _listed(value)], axis=0)
        return hierarchy.members(store, named)
    if (system, name) == (SNOMED, "expressions") or (system, name, value) == (
        RXNORM,
        "SAB",
        "RXNORM",
    ):
        return np.ones(len(store), bool)
    if (
        system == LOINC
        and name in (*LOINC_COLUMNS, "SCALE_TYP")
        and value[:3].rstrip("123456789") == "LP"
        and not (name == "SCALE_TYP" and store.lookup(value))
    ):
        raise UnsupportedError(f"Filter LOINC's {name} by the part's name, not by {value}.")
    return None


def _by_hierarchy(store: Store, operator: str, code: str) -> Numbers:
    hierarchy.require_hierarchy(store)
    own = hierarchy.only(store, code)
    direction = OUT if operator == "generalizes" else IN
    related = hierarchy.relatives(store, own, direction, near=operator == "child-of")
    if operator == "descendent-leaf":
        return related & ~hierarchy.relatives(store, related, OUT, near=True)
    if operator == "is-not-a":
        return ~(related | own)
    return related | own if operator in ("is-a", "generalizes") else related


def _test(operator: str, value: str) -> Callable[[str], bool]:
    if operator in ("=", "in", "not-in"):
        return set([value] if operator == "=" else _listed(value)).__contains__
    if operator != "regex":
        raise UnsupportedError(f"The filter operator '{operator}' is not supported.")
    import regex  # unlike re, it can give up on a pattern that would run for hours

    try:
        pattern = regex.compile(value)
    except (regex.error, RecursionError) as error:
        raise InvalidSetError(f"A filter's regular expression is not valid ({error}).") from None
    deadline = time.monotonic() + REGEX_SECONDS

    def matches(text: str) -> bool:
        try:
            return bool(pattern.fullmatch(text, timeout=max(deadline - time.monotonic(), 1e-9)))
        except TimeoutError:
            raise InvalidSetError(f"A regular expression ran for {REGEX_SECONDS} s.") from None

    return matches


def _having(store: Store, name: str, test: Callable[[str], bool]) -> Numbers:
    """The concepts with a value of this property that passes the test."""
    if name == KIND_PROPERTY.get(store.release.system):
        return store.kind_mask(filter(test, store.manifest.kinds))
    if name == "inactive":
        return np.where(store.active, test("false"), test("true"))
    mask, known = np.zeros(len(store), bool), False
    for row, value in _values(store, name):
        known = True
        mask[row] |= test(value)
    if not known and store.release.system in SYSTEMS.values():
        raise UnsupportedError(
            f"{hierarchy.described(store)} has no property '{name}' to filter by."
        )
    return mask


def _values(store: Store, name: str) -> Iterator[tuple[int, str]]:
    if name in (*_SELF, "display"):
        read = store.displays.__getitem__ if name == "display" else store.code
        yield from ((row, read(row)) for row in range(len(store)))
        return
    key = LOINC_COLUMNS.get(name, name) if store.release.system == LOINC else name
    for row in range(len(store)):
        facts = [fact for fact in store.fhir_properties(row) if fact["code"] == name]
        yield from ((row, text_of(value_of(fact))) for fact in facts)
        if not facts and (value := store.properties(row).get(key)) is not None:
            yield row, value
