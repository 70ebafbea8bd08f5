"""Translates codes: by ConceptMaps, and by the maps that came with a release."""

from collections.abc import Iterator
from typing import NamedTuple

from notecoder.common.json import Json
from notecoder.terminologies.stores.concepts import REPLACED_BY, association_kind
from notecoder.terminologies.stores.registry import Registry
from notecoder.terminologies.stores.systems import SNOMED

#: R5 says how the source stands to the target, and R4 how the target stands to the source.
_FROM_R5 = {
    "related-to": "relatedto",
    "source-is-narrower-than-target": "wider",
    "source-is-broader-than-target": "narrower",
    "not-related-to": "disjoint",
}
NO_MATCH = ("unmatched", "disjoint")


class Translation(NamedTuple):
    map: str
    equivalence: str
    #: Each is a system and a code.
    source: tuple[str, str]
    target: tuple[str, str]
    #: When it applies, if not always.
    advice: str = ""


def by_concept_map(
    concept_map: Json, system: str, code: str, reverse: bool
) -> Iterator[Translation]:
    name = "|".join(filter(None, (concept_map.get("url"), concept_map.get("version"))))
    for group in concept_map.get("group", []):
        source, target = (group.get(side, "").partition("|")[0] for side in ("source", "target"))
        if system != (target if reverse else source):
            continue
        found = [
            Translation(
                name,
                _equivalence(each),
                (source, element.get("code", "")),
                (target, each.get("code", "")),
                _advice(each),
            )
            for element in group.get("element", [])
            for each in element.get("target", [])
            if code == (each if reverse else element).get("code")
        ]
        yield from found
        unmapped = group.get("unmapped", {})
        if not found and not reverse and unmapped.get("mode") in ("provided", "fixed"):
            stand_in = code if unmapped["mode"] == "provided" else unmapped.get("code", "")
            yield Translation(
                name, "inexact", (source, code), (target, stand_in), "The map's default."
            )


def _equivalence(target: Json) -> str:
    relationship: str = target.get("equivalence") or target.get("relationship", "relatedto")
    return _FROM_R5.get(relationship, relationship)


def _advice(target: Json) -> str:
    depends = "It depends on other data. " if target.get("dependsOn") else ""
    return f"{depends}{target.get('comment', '')}".strip()


def by_release(
    registry: Registry, system: str, version: str | None, code: str
) -> Iterator[Translation]:
    store = registry.code_system(system, version)
    if store is None or (row := store.row(code)) is None:
        return
    for target in store.concept(row).maps:
        yield Translation(
            target.map,
            target.equivalence,
            (system, code),
            (target.system, target.code),
            target.advice,
        )


def by_association(
    registry: Registry, refset: str, version: str | None, code: str
) -> Iterator[Translation]:
    """SNOMED CT's historical associations are implicit maps, named by their reference sets."""
    store = registry.code_system(SNOMED, version)
    named = store.lookup(refset) if store else None
    if store is None or named is None or (row := store.row(code)) is None:
        return
    kind = association_kind(named.designations[0].value if named.designations else named.display)
    equivalence = {"same as": "equal", REPLACED_BY: "equivalent"}.get(kind, "inexact")
    for other in (other for link, other in store.links.of(row) if link == kind):
        yield Translation(
            f"{SNOMED}?fhir_cm={refset}", equivalence, (SNOMED, code), (SNOMED, store.code(other))
        )
