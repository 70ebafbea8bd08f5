"""The default retriever: by a mention's words, within the user's value sets and profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from notecoder.extraction.deciding import Statement, concept_path
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.linking.by_kind import candidates_for, in_place_of
from notecoder.extraction.linking.candidates import Candidate, Candidates
from notecoder.extraction.linking.profile_bindings import ProfileBindings
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.value_sets.value_set import ValueSet


class WordRetriever:
    def __init__(
        self, lexicon: Lexicon, bound: Mapping[Kind, ValueSet], bindings: ProfileBindings
    ) -> None:
        self._lexicon, self._bound, self._bindings = lexicon, bound, bindings

    def retrieve(self, statements: Sequence[Statement]) -> list[Candidates]:
        return [_with_proposal(self._candidates(each), each.mention) for each in statements]

    def _candidates(self, statement: Statement) -> Candidates:
        mention, resource_type = statement.mention, statement.decision.resource_type
        within = partial(candidates_for, mention, self._lexicon, self._bound)
        path = concept_path(resource_type, mention.kind)
        candidates = self._bindings.candidates(resource_type, path, within)
        if mention.kind not in self._bound:
            return candidates
        free = candidates_for(mention, self._lexicon, {}, lambda whole: whole)
        return in_place_of(free, candidates)


def _with_proposal(candidates: Candidates, mention: Mention) -> Candidates:
    """A reader's own concept settles candidates that it is among. Elsewhere it is a proposal."""
    value_set = candidates.value_set
    if not mention.concept or mention.concept[0].store is not value_set.store:
        return candidates
    if (match := value_set.match(mention.concept[1])) is None:
        return candidates
    others = tuple(each.match for each in candidates.ranked if each.match.row != match.row)
    similar = tuple(each for each in candidates.similar if each.row != match.row)
    for candidate in candidates.ranked:
        if candidate.match.row == match.row:
            is_best = candidate.prior >= candidates.ranked[0].prior
            doubt = candidate.doubt or (None if is_best else Doubt.NOT_THE_BEST)
            return Candidates(value_set, (replace(candidate, doubt=doubt),), True, others + similar)
    # A drug, a vaccine or a test that is nearly right is another one.
    if not others and mention.kind in (Kind.PROBLEM, Kind.PROCEDURE):
        return Candidates(
            value_set, (Candidate(match, doubt=Doubt.MODELS_OWN_CODE),), True, similar
        )
    return replace(candidates, similar=(match, *similar))
