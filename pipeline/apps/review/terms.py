"""The codes that a reviewer may give a fact: those that the folder was coded under."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from notecoder.extraction.abbreviations import expansion_at
from notecoder.extraction.attributes.measurements import MEASURED_NAMES
from notecoder.extraction.facts import Alternative
from notecoder.extraction.layout.sentences import sentence_of
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.linking.bindings import bind
from notecoder.extraction.linking.profile_bindings import ProfileBindings
from notecoder.extraction.mention import Kind
from notecoder.profiles.selection import Selection
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import coding_of
from notecoder.terminologies.value_sets.value_set import ValueSet

_MOST_FOUND = 12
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
        self._bindings = ProfileBindings(self.profiles)
        self._allowed = cache(self._value_sets)

    def search(self, resource_type: str, path: str, text: str) -> list[Alternative]:
        """By code, then by words, then by likeness."""
        value_sets, text = self._allowed(resource_type, path), text.strip()[:200]
        found = [
            (each, match)
            for each in value_sets
            if (row := each.store.row(text.upper())) is not None and (match := each.match(row))
        ]
        ways = [(ValueSet.containing, name) for name in (*_spelled_out(text), text)]
        for way, words in [*ways, (ValueSet.similar, text)] if text else ():
            most = (_MOST_FOUND - len(found)) // len(value_sets)
            found += [(each, match) for each in value_sets for match in way(each, words, most)]
        return list(
            dict.fromkeys(
                Alternative(
                    system=each.store.release.system, code=m.concept.code, display=m.concept.display
                )
                for each, m in found
            )
        )

    def coding(
        self, resource_type: str, path: str, system: str, code: str
    ) -> dict[str, str] | None:
        """None if the element's binding does not allow it."""
        for each in self._allowed(resource_type, path):
            row = each.store.row(code) if each.store.release.system == system else None
            if row is not None and (match := each.match(row)):
                return coding_of(match.concept, each.store.release)
        return None

    def _value_sets(self, resource_type: str, path: str) -> list[ValueSet]:
        named = [("problems", None)] if path == IN_VALUE else _TERMS[resource_type]
        wholes = (
            self._bound[kind] if kind in self._bound else getattr(self.lexicon, name)
            for name, kind in named
        )
        return [self._bindings.required(resource_type, path, each) for each in wholes]


def _spelled_out(text: str) -> tuple[str, ...]:
    """What an abbreviation stands for, if that is all of the text."""
    if (sentence := sentence_of(text)) is None:
        return ()
    measured = MEASURED_NAMES.starting(sentence.phrase(0))
    found = (measured[0], (measured[1],)) if measured else expansion_at(sentence, 0)
    return found[1] if found and found[0] == len(sentence.words) else ()
