"""The default retriever: each kind's search, within the user's value sets and profiles."""

from collections.abc import Mapping, Sequence
from functools import partial

from notecoder.extraction.deciding import Statement, concept_path
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.linking.by_kind import candidates_for, in_place_of
from notecoder.extraction.linking.candidates import Candidates
from notecoder.extraction.linking.profile_bindings import ProfileBindings
from notecoder.extraction.linking.search.indexes import Searches
from notecoder.extraction.mention import Kind
from notecoder.terminologies.value_sets.value_set import ValueSet


class SearchRetriever:
    def __init__(
        self,
        lexicon: Lexicon,
        searches: Searches,
        bound: Mapping[Kind, ValueSet],
        bindings: ProfileBindings,
    ) -> None:
        self._lexicon, self._searches = lexicon, searches
        self._bound, self._bindings = bound, bindings

    def retrieve(self, statements: Sequence[Statement]) -> list[Candidates]:
        return list(map(self._candidates, statements))

    def _candidates(self, statement: Statement) -> Candidates:
        mention, resource_type = statement.mention, statement.decision.resource_type
        search = partial(candidates_for, mention, self._lexicon, self._searches)
        path = concept_path(resource_type, mention.kind)
        candidates = self._bindings.candidates(resource_type, path, partial(search, self._bound))
        if mention.kind not in self._bound:
            return candidates
        return in_place_of(search({}, lambda whole: whole), candidates)
