"""The few fixed codes that resources need, looked up by name in a real release."""

from functools import cache

from notecoder.finding.lexicon import Lexicon
from notecoder.profiles.grammar import Json
from notecoder.profiles.value_sets import R4_VALUE_SETS
from notecoder.terminologies.concepts import coding_of
from notecoder.terminologies.value_set import ValueSet
from notecoder.terminologies.words import meaning


@cache
def hl7_coding(value_set: str, name: str) -> dict[str, str]:
    """The Coding with this code or display in one of R4's value sets."""
    host = "terminology.hl7.org" if value_set.startswith("v3-") else "hl7.org/fhir"
    codings = R4_VALUE_SETS.codings(f"http://{host}/ValueSet/{value_set}") or []
    return next(coding for coding in codings if name in (coding["code"], coding.get("display")))


class NamedCodes:
    """Each method returns a CodeableConcept, with text alone if the store lacks the name."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def hl7(self, value_set: str, name: str) -> Json:
        return {"coding": [hl7_coding(value_set, name)]}

    def test(self, name: str) -> Json:
        return _named(self._lexicon.tests, name)

    def qualifier(self, name: str) -> Json:
        return _named(self._lexicon.qualifiers, name)


def _named(value_set: ValueSet, name: str) -> Json:
    for match in value_set.meaning(meaning(name)):
        if match.concept.terms[0].casefold() == name.casefold():
            return {"coding": [coding_of(match.concept, value_set.store.release)]}
    return {"text": name}
