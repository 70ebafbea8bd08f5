"""Look-ups for people: concepts by their words, or by their code."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from notecoder.common.columns import Numbers
from notecoder.common.errors import NotecoderError
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.code_forms import usual_spelling
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.words import words_of
from notecoder.terminologies.value_sets.expansion import Versions, expand, find_value_set


class Hit(NamedTuple):
    store: Store
    concept: Concept


def stores_of(catalog: Catalog, system: str | None) -> list[Store]:
    if system is None:
        return [store for name in catalog.names() for store in islice(catalog.versions(name), 1)]
    store = catalog.registry.code_system(catalog.registry.system_named(system))
    if store is None:
        raise NotecoderError(
            f"The code system {system} is not loaded. notecoder terms list shows what is."
        )
    return [store]


def by_code(catalog: Catalog, code: str, system: str | None) -> Iterator[Hit]:
    for store in stores_of(catalog, system):
        row = store.row(code if store.lookup(code) else usual_spelling(store.release.system, code))
        if row is not None:
            yield Hit(store, catalog.wordings(store).concept(row))


def search(
    catalog: Catalog, text: str, system: str | None, value_set: str | None, limit: int
) -> list[Hit]:
    """The best matches of all the systems together. A misspelt word counts if no term has it."""
    scopes = list(_scopes(catalog, system, value_set))
    for respell in (False, True):
        found: list[tuple[float, Hit]] = []
        for store, mask in scopes:
            wordings = catalog.wordings(store)
            rows, costs = wordings.search(wordings.respelt(text) if respell else text)
            kept = slice(None) if mask is None else mask[rows]
            best = zip(costs[kept][:limit].tolist(), rows[kept].tolist(), strict=False)
            found += [(cost, Hit(store, wordings.concept(row))) for cost, row in best]
            exact = store.row(usual_spelling(store.release.system, text.strip()))
            if exact is not None and (mask is None or mask[exact]):
                found.append((-1.0, Hit(store, wordings.concept(exact))))
        if found:
            break
    hits = {(id(hit.store), hit.concept.code): hit for _, hit in sorted(found, key=lambda f: f[0])}
    return list(hits.values())[:limit]


def matching_term(concept: Concept, text: str) -> str:
    """The term that a search found the concept by, where its display does not show why."""
    words = words_of(text)

    def matches(term: str) -> bool:
        return all(any(own.startswith(word) for own in words_of(term)) for word in words)

    return (
        "" if matches(concept.display) else min(filter(matches, concept.terms), key=len, default="")
    )


def _scopes(
    catalog: Catalog, system: str | None, value_set: str | None
) -> Iterator[tuple[Store, Numbers | None]]:
    if value_set is None:
        yield from ((store, None) for store in stores_of(catalog, system))
        return
    registry, versions = catalog.registry, Versions(substitute=True)
    definition = find_value_set(registry, value_set, versions)
    for part in expand(
        registry, definition, versions, system and registry.system_named(system)
    ).parts:
        yield part.store, part.mask
