"""Fits each resource to one of the user's profiles, and claims it only if it then conforms."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from notecoder.common.json import Json
from notecoder.profiles.definitions.structures import Structure, least_of
from notecoder.profiles.grammar.narrow import (
    DATA_ABSENT,
    NO_PLACE,
    EvidenceError,
    narrow,
    only_value,
)
from notecoder.profiles.selection import Selection
from notecoder.profiles.validation.place import Place
from notecoder.terminologies.stores.systems import ICD10CM
from notecoder.terminologies.validation.findings import Verdict

#: What a profile may have no place for. These only file a fact, so they can go unremarked.
_FILING = ("encounter", "context", "category", "recordedDate", "dateAsserted", "authoredOn", "date")
#: These say something of it, so a person is told. Without any other element it would be false.
_DETAILS = ("bodySite", "performedString", "occurrenceString")
#: What cannot be shown to conform is not claimed to.
_UNSURE = (Verdict.UNTESTED, Verdict.NO_DEFINITION)
_LOOSE = (Verdict.OUTSIDE, Verdict.UNDECIDED)


class _Attempt(NamedTuple):
    profile: Structure
    #: None if it does not conform.
    resource: Json
    doubts: list[str]
    #: How many extensible bindings it is not known to keep to.
    loose_bindings: int = 0
    #: Whether it breaks no rule, but some could not be tested.
    is_only_unsure: bool = False
    #: Whether its grammar takes the resource, and only an invariant fails.
    is_of_its_kind: bool = False


class Conformer:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        #: Why a resource claims a more general profile than the one that it is of a kind with.
        self.warnings: list[str] = []

    def conform(self, resources: dict[str, Json]) -> dict[str, list[str]]:
        """Replaces resources, each after those that it refers to. Gives the doubts, by URL."""
        entries: dict[str, Place] = {}
        doubts = {}
        for url, resource in resources.items():
            entries[url] = Place(resource["resourceType"], resource, resource, url, entries)
            profiles = self._selection.profiles_for(resource["resourceType"])
            if best := self._best(entries[url], profiles):
                resources[url], doubts[url] = best.resource or resource, best.doubts
                entries[url] = entries[url].with_resource(resources[url])
        self._selection.validator.forget()
        return {url: found for url, found in doubts.items() if found}

    def _best(self, place: Place, profiles: list[Structure]) -> _Attempt | None:
        """Of those that fit with the least loss, the one that demands most."""
        attempts = []
        for _, equals in groupby(sorted(profiles, key=self._rank), self._rank):
            tried = [self._fitted(place, each) for each in sorted(equals, key=lambda e: e.url)]
            attempts += tried
            # One that may well fit must not give way to an equal that fits only loosely.
            if any(not each.doubts for each in tried):
                self.warnings += [
                    f"{place.path}: {e.doubts[0]}"
                    for e in attempts[: -len(tried)]
                    if e.is_of_its_kind
                ]
                likely = (each for each in tried if not each.doubts or each.is_only_unsure)
                return min(likely, key=lambda each: (each.loose_bindings, len(each.doubts)))
        if fitting := [each for each in attempts if each.resource]:
            return min(fitting, key=lambda each: len(each.doubts))
        return min(attempts, key=lambda each: self._misfit(place, each.profile), default=None)

    def _rank(self, profile: Structure) -> tuple[int, int]:
        demands = sum(map(least_of, profile.root.children.values()))
        return -len(self._selection.definitions.lineage(profile)), -demands

    def _misfit(self, place: Place, profile: Structure) -> int:
        """How much of what the resource has is refused, which tells the nearest profile."""
        issues = self._selection.validator.against(place, profile)
        return sum(
            each.is_error and each.finding.verdict is not Verdict.CARDINALITY for each in issues
        )

    def _fitted(self, place: Place, profile: Structure) -> _Attempt:
        causes, errors = [], []
        for variant in _variants(place.resource):
            meta = variant.get("meta", {}) | {"profile": [profile.url]}
            try:
                resource, left_out = self._completed(variant | {"meta": meta}, profile)
            except EvidenceError as error:
                causes.append(f"{profile.type}.{error}")
                continue
            issues = self._selection.validator.against(place.with_resource(resource), profile)
            errors = [each for each in issues if each.is_error]
            unsure = [each for each in issues if each.finding.verdict in _UNSURE]
            causes += [f"{each.path}: {each.finding.message}" for each in (errors or unsure)[:1]]
            loose = sum(each.finding.verdict in _LOOSE for each in issues)
            if unsure and not errors:
                return _Attempt(
                    profile,
                    None,
                    [f"it may not conform to {profile.name}: {causes[-1]}"],
                    loose,
                    True,
                )
            if not errors:
                told = [f"{profile.name} has no place for its {key}" for key in left_out]
                return _Attempt(profile, resource, told, loose)
        doubt = f"it does not conform to {profile.name}: {causes[0]}"
        by_invariant = {each.finding.verdict for each in errors} == {Verdict.INVARIANT}
        return _Attempt(profile, None, [doubt], is_of_its_kind=by_invariant)

    def _completed(self, resource: Json, profile: Structure) -> tuple[Json, list[str]]:
        """The resource as the profile's grammar writes it, and the details that it lost."""
        grammar, left_out = self._selection.compiler.grammar(profile), list[str]()
        while True:
            try:
                return only_value(narrow(grammar, resource).start), left_out
            except EvidenceError as error:
                key = error.path[0] if len(error.path) == 1 and error.cause == NO_PLACE else ""
                if key not in (*_FILING, *_DETAILS):
                    raise
                resource = {name: value for name, value in resource.items() if name != key}
                left_out += [key] * (key in _DETAILS)


def _variants(resource: Json) -> Iterator[Json]:
    """The retries, which change nothing that the note says.

    An absent value may be marked in another type or in its text, and a suggested code left out.
    """
    blanks = (DATA_ABSENT, [DATA_ABSENT])
    unmarked = {key: value for key, value in resource.items() if value not in blanks}
    in_text = {
        key: [{"_text": DATA_ABSENT}] for key, value in resource.items() if value == blanks[1]
    }
    others = (each for each in (unmarked, resource | in_text) if each != resource)
    for each in (resource, *others):
        yield each
        codings = each.get("code", {}).get("coding", [])
        if len(own := [coding for coding in codings if coding["system"] != ICD10CM]) < len(codings):
            yield each | {"code": each["code"] | {"coding": own or None}}
