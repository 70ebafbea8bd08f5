"""Value sets that a URL defines by itself."""

from urllib.parse import unquote

from notecoder.common.json import Json
from notecoder.terminologies.stores.systems import LOINC, RXNORM, SNOMED, UCUM
from notecoder.terminologies.value_sets.faults import UnsupportedError

_SNOMED_FILTERS = {
    "isa": ("concept", "is-a"),
    "refset": ("concept", "in"),
    "ecl": ("constraint", "="),
}


def implicit_value_set(url: str) -> Json | None:
    rule = _rule(url)
    if rule is None:
        return None
    return {
        "resourceType": "ValueSet",
        "url": url,
        "status": "active",
        "compose": {"include": [rule]},
    }


def _rule(url: str) -> Json | None:
    base, marker, query = url.partition("?fhir_vs")
    if marker and (base == SNOMED or base.startswith(f"{SNOMED}/")):
        rule: Json = {"system": SNOMED} | ({"version": base} if base != SNOMED else {})
        if not query:
            return rule
        kind, _, value = query.removeprefix("=").partition("/")
        if kind not in _SNOMED_FILTERS or not value:
            raise UnsupportedError(f"{url}: only isa/ID, refset/ID and ecl/ECL are supported.")
        name, operator = _SNOMED_FILTERS[kind]
        return rule | {"filter": [{"property": name, "op": operator, "value": unquote(value)}]}
    if marker and not query:
        return {"system": base}
    if url in (f"{LOINC}/vs", f"{RXNORM}/vs", f"{UCUM}/vs"):
        return {"system": url.removesuffix("/vs")}
    if url.startswith((f"{LOINC}/vs/LL", f"{LOINC}/vs/LP")):
        code = url.rpartition("/")[2]
        name = "LIST" if code.startswith("LL") else "ancestor"
        return {"system": LOINC, "filter": [{"property": name, "op": "=", "value": code}]}
    return None
