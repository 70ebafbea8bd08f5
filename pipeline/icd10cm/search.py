"""Billable codes by words, or by the start of a code, for a person to choose among."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from notecoder.icd10cm.diagnosis_codes import DiagnosisCodes
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import dotted

_LONGEST = 300


class CodeSearch:
    def __init__(self, catalog: Catalog) -> None:
        self._store = catalog.store("icd10cm")
        self._wordings = catalog.wordings(self._store)
        self._codes = DiagnosisCodes(catalog)

    def find(self, text: str, limit: int = 20) -> list[Concept]:
        """The best first. A category stands for the billable codes under it."""
        text, store = text.strip()[:_LONGEST], self._store
        written = dotted(text.upper().replace(".", ""))
        if len(written) > 2 and store.codes_under(written, 1):
            found: Iterable[str] = _billable_under(store, written)
        else:
            named = map(store.code, self._wordings.search(self._wordings.respelt(text))[0].tolist())
            under = (code for each in named for code in _billable_under(store, each))
            found = chain(self._codes.of_words(text), under)
        return list(islice(filter(None, map(store.lookup, _once(found))), limit))


def _billable_under(store: Store, start: str) -> list[str]:
    codes = sorted(store.codes_under(start, len(store)))
    return [
        code for code, row in zip(codes, store.rows(codes), strict=True) if store.selectable[row]
    ]


def _once(codes: Iterable[str]) -> Iterator[str]:
    seen = set[str]()
    for code in codes:
        if code not in seen:
            seen.add(code)
            yield code
