"""The few fixed codes that resources need, looked up by name in a real release."""

from functools import cache

from notecoder.common.json import Json
from notecoder.extraction.lexicon import Lexicon
from notecoder.profiles.definitions.value_sets import R4_VALUE_SETS
from notecoder.terminologies.stores.concepts import coding_of
from notecoder.terminologies.stores.words import norm_tokens
from notecoder.terminologies.value_sets.value_set import ValueSet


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
    for match in value_set.with_tokens(norm_tokens(name)):
        if match.concept.terms[0].casefold() == name.casefold():
            return {"coding": [coding_of(match.concept, value_set.store.release)]}
    return {"text": name}
