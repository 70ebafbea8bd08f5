"""Terms that help to find concepts, kept apart from any release so that they outlive it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from notecoder.common.files import read_versioned, write_whole
from notecoder.terminologies.stores.concepts import LOOSE_TERMS, Concept
from notecoder.terminologies.stores.index import TermIndex
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.words import norm_tokens

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Synonyms:
    #: A later import with the same system and source replaces this one.
    source: str
    system: str
    #: Pairs of a code and a term.
    entries: Sequence[Sequence[str]]

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.system} {self.source}".encode()).hexdigest()[:16]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / f"{self.id}.json", json.dumps({"format": FORMAT, **asdict(self)}))

    @classmethod
    def open(cls, path: Path) -> "Synonyms":
        fields = read_versioned(path, FORMAT)
        return cls(fields["source"], fields["system"], fields["entries"])


def enriched(
    store: Store, index: TermIndex, shipped: Store | None, lists: Iterable[Synonyms]
) -> Iterator[Concept]:
    """The store's concepts that gain something: from the shipped content, or a site's synonyms."""
    concepts = {each.code: each for each in _from_shipped(store, index, shipped)} if shipped else {}
    added: dict[str, list[str]] = defaultdict(list)
    for synonyms in lists:
        for code, term in synonyms.entries:
            added[code].append(term)
    for code, terms in added.items():
        if concept := concepts.get(code) or store.lookup(code):
            # A site's word for a concept is exact, and shows that the site uses it.
            loose = set(concept.loose_terms) - set(terms)
            concepts[code] = _with_aliases(replace(concept, rank=1.0), terms, sorted(loose))
    yield from concepts.values()


def _from_shipped(store: Store, index: TermIndex, shipped: Store) -> Iterator[Concept]:
    """So that a fuller release never finds less than the shipped one did."""
    for row in np.flatnonzero(shipped.ranks > 0).tolist():
        known = shipped.concept(row)
        if (concept := store.lookup(known.code)) is None:
            continue
        # A name that the release uses itself is the release's to give.
        terms = [term for term in known.terms if not len(index.with_tokens(norm_tokens(term)))]
        loose = [term for term in known.loose_terms if term in terms]
        completed = replace(
            concept,
            kind=concept.kind or known.kind,
            rank=concept.rank or known.rank,
            properties={**known.properties, **concept.properties},
        )
        yield _with_aliases(completed, terms, loose)


def _with_aliases(concept: Concept, terms: Iterable[str], loose: Sequence[str]) -> Concept:
    new = [term for term in dict.fromkeys(terms) if term not in concept.terms]
    return replace(
        concept,
        terms=(*concept.terms, *new),
        aliases=concept.aliases + len(new),
        properties={**concept.properties, LOOSE_TERMS: "|".join(loose)},
    )
