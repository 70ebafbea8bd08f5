"""The ICD-10-CM Coding of a Condition that a reviewer changed."""

from dataclasses import replace

from notecoder.apps.review.requests import EditError
from notecoder.batches.corrections.list_checks import is_billable
from notecoder.extraction.linking.linker import Linked
from notecoder.icd10cm.diagnosis_codes import DiagnosisCodes
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import Concept, coding_of
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.words import NormTokens, norm_tokens

_SIDES = norm_tokens("left right bilateral")
_NO_SIDE = norm_tokens("unspecified side")


def billable(store: Store, code: str) -> Concept:
    if (concept := store.lookup(code)) is None or not is_billable(store, code):
        raise EditError("That is not a billable ICD-10-CM code.")
    return concept


class ConditionCodes:
    def __init__(self, catalog: Catalog) -> None:
        self._store, self._codes = catalog.store("icd10cm"), DiagnosisCodes(catalog)

    def coding(self, code: str) -> dict[str, str]:
        return coding_of(billable(self._store, code), self._store.release)

    def title(self, code: str | None) -> str:
        concept = self._store.lookup(code or "")
        return concept.display if concept else ""

    def fitting(self, fact: Linked, words: str, before: str | None) -> str | None:
        """Few of SNOMED CT's names have a side, so the note's `words` or the old code give it."""
        reading = fact.mention.readings[0]
        sides = (norm_tokens(text) & _SIDES for text in (reading, words, self.title(before)))
        side = next(filter(None, sides), frozenset[str]())
        if before and fact.decision.status == "history":
            # It had a code, so it is a disease that lasts.
            fact = replace(fact, decision=replace(fact.decision, status="active"))
        for said in dict.fromkeys((side - norm_tokens(reading), frozenset[str]())):
            mention = replace(fact.mention, readings=(" ".join([*sorted(said), reading]),))
            [found] = self._codes.added_to([replace(fact, mention=mention, lost=said)])
            if found.icd10cm:
                return self._of_side(found.icd10cm["code"], side)
        return None

    def _of_side(self, code: str, side: NormTokens) -> str:
        """The code of its category whose title differs only by saying this side."""
        title = norm_tokens(self.title(code))
        if len(side) != 1 or title & _SIDES:
            return code
        wanted = (title | side) - _NO_SIDE
        for other in sorted(self._store.codes_under(code[:3], len(self._store))):
            is_alike = norm_tokens(self.title(other)) - _NO_SIDE == wanted
            if is_alike and is_billable(self._store, other):
                return other
        return code
