"""The codes that a reviewer may give a fact: those that the folder was coded under."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.linking.bindings import bind
from notecoder.extraction.linking.by_kind import candidates_for
from notecoder.extraction.linking.candidates import Candidates
from notecoder.extraction.linking.profile_bindings import ProfileBindings
from notecoder.extraction.linking.search.indexes import Searches
from notecoder.extraction.mention import Kind, Mention
from notecoder.profiles.selection import Selection
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import coding_of
from notecoder.terminologies.value_sets.value_set import ValueSet

#: For each type: the lexicon's value sets, with the kind whose `--value-set` limits each.
_TERMS: dict[str, list[tuple[str, Kind | None]]] = {
    **{name: [("problems", Kind.PROBLEM)] for name in ("Condition", "FamilyMemberHistory")},
    **{
        name: [("drugs", Kind.DRUG), ("substances", Kind.DRUG)]
        for name in ("MedicationStatement", "MedicationRequest")
    },
    "AllergyIntolerance": [("allergens", None), ("drugs", None)],
    "Observation": [("tests", Kind.TEST)],
    "Procedure": [("procedures", Kind.PROCEDURE)],
    "Immunization": [("vaccines", Kind.VACCINE)],
    "ServiceRequest": [
        ("procedures", Kind.PROCEDURE),
        ("tests", Kind.TEST),
        ("vaccines", Kind.VACCINE),
    ],
}
#: A smoking status keeps its concept in its value.
IN_VALUE = "value[x]"


class Terms:
    def __init__(self, home: Path, value_sets: Mapping[str, str], profiles: Sequence[str]) -> None:
        self.catalog = Catalog(home)
        self.lexicon = Lexicon(self.catalog)
        self.profiles = Selection(profiles, home, self.catalog)
        self._bound = bind(value_sets, self.lexicon, self.catalog)
        self._bindings, self._searches = ProfileBindings(self.profiles), Searches(self.catalog)
        self.allowed = cache(self._value_sets)

    def candidates(self, resource_type: str, path: str, mention: Mention) -> Candidates:
        """Those that the coder would choose among."""
        within = partial(self._bindings.required, resource_type, path)
        return candidates_for(mention, self.lexicon, self._searches, self._bound, within)

    def coding(
        self, resource_type: str, path: str, system: str, code: str
    ) -> dict[str, str] | None:
        """None if the element's binding does not allow it."""
        for each in self.allowed(resource_type, path):
            if each.store.release.system == system and (match := each.with_code(code)):
                return coding_of(match.concept, each.store.release)
        return None

    def _value_sets(self, resource_type: str, path: str) -> list[ValueSet]:
        named = [("problems", None)] if path == IN_VALUE else _TERMS[resource_type]
        wholes = (
            self._bound[kind] if kind in self._bound else getattr(self.lexicon, name)
            for name, kind in named
        )
        return [self._bindings.required(resource_type, path, each) for each in wholes]
