"""The searches over the shipped content. Their indexes are built once, in a home's cache."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from notecoder.common.columns import Columns
from notecoder.common.files import content_digest
from notecoder.extraction.lexicon import PROBLEM_TAGS, PROCEDURE_TAGS
from notecoder.extraction.linking import wordings
from notecoder.extraction.linking.search.concepts import ConceptSearch, names_of
from notecoder.extraction.linking.search.embedding import SHIPPED, shipped_embedding
from notecoder.extraction.linking.search.index import WordingIndex, fill_index
from notecoder.extraction.linking.search.ranker import shipped_ranker
from notecoder.extraction.linking.wordings import Table, Wording
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.cache import cached_columns
from notecoder.terminologies.stores.shipped import read_release
from notecoder.terminologies.stores.words import RULES_DIGEST

_LAYOUT = 1
_TAGS = {"problems": PROBLEM_TAGS, "procedures": PROCEDURE_TAGS}


def shipped_wordings(table: Table) -> Iterator[Wording]:
    yield from (*wordings.written(table), *wordings.linked(table))
    for concept in read_release("snomed").concepts if table in _TAGS else ():
        yield from names_of(concept) if concept.kind in _TAGS[table] else ()


class Searches:
    def __init__(
        self, catalog: Catalog, listed: Callable[[Table], Iterable[Wording]] | None = None
    ) -> None:
        """Wordings that are `listed` take the place of the shipped ones, and are not kept."""
        self._catalog, self._listed = catalog, listed

    @cached_property
    def problems(self) -> ConceptSearch:
        return ConceptSearch(self._index("problems"), shipped_embedding(), shipped_ranker())

    @cached_property
    def procedures(self) -> ConceptSearch:
        return ConceptSearch(self._index("procedures"), shipped_embedding(), shipped_ranker())

    @cached_property
    def tests(self) -> WordingIndex:
        return self._index("tests")

    def _index(self, table: Table) -> WordingIndex:
        def fill(columns: Columns) -> None:
            fill_index(columns, (self._listed or shipped_wordings)(table), shipped_embedding())

        if self._listed:
            fill(columns := Columns())
            return WordingIndex(columns)
        files: list[Path] = [*wordings.FOLDER.glob(f"*/{table}.txt"), *SHIPPED.glob("embedding.*")]
        name = f"{table}-{content_digest(files)[:16]}-{RULES_DIGEST}-{_LAYOUT}"
        store = self._catalog.shipped_store("snomed")
        assert store is not None
        return WordingIndex(cached_columns(store, self._catalog.cache, name, fill))
