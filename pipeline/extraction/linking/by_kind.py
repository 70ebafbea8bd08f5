"""Finds a mention's candidates, in the way that suits its kind."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from notecoder.extraction.context import Certainty
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.linking.candidates import Candidates
from notecoder.extraction.linking.exact import exactly
from notecoder.extraction.linking.labs import link_test
from notecoder.extraction.linking.phrases import INCIDENTAL, SITE_WORDS
from notecoder.extraction.linking.products import link_product
from notecoder.extraction.linking.search.concepts import Query
from notecoder.extraction.linking.search.indexes import Searches
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt
from notecoder.extraction.word_classes import PROBLEM_HEADS, PROCEDURE_HEADS
from notecoder.terminologies.stores.words import norm_tokens, words_of
from notecoder.terminologies.value_sets.value_set import ValueSet


def candidates_for(
    mention: Mention,
    lexicon: Lexicon,
    searches: Searches,
    bound: Mapping[Kind, ValueSet],
    within: Callable[[ValueSet], ValueSet],
) -> Candidates:
    """`bound` holds the user's value sets by kind of mention. `within` applies their profile's."""

    def allowed(whole: ValueSet) -> ValueSet:
        return within(bound.get(mention.kind, whole))

    words = words_of(mention.name)
    own = (lexicon.site_terms.starting(words[at:]) for at in range(len(words)))
    others = {at for at, word in enumerate(words) if norm_tokens(word) <= INCIDENTAL}
    is_site_term = any(
        others >= {*range(at), *range(at + found[0], len(words))}
        for at, found in enumerate(own)
        if found
    )
    denied = mention.context.certainty is Certainty.NEGATED
    query = Query(mention.readings, denied, mention.nearby_site, mention.term, is_site_term)
    match mention.kind:
        case Kind.PROBLEM | Kind.SMOKING:
            return searches.problems.candidates(query, allowed(lexicon.problems))
        case Kind.PROCEDURE:
            return searches.procedures.candidates(query, allowed(lexicon.procedures))
        case Kind.RESUSCITATION:
            return exactly(mention.readings, allowed(lexicon.observables), ("observable entity",))
        case Kind.VITAL_SIGN | Kind.TEST:
            return link_test(
                mention, allowed(lexicon.tests), None if is_site_term else searches.tests
            )
        case Kind.DRUG | Kind.ALLERGY | Kind.VACCINE:
            found = link_product(mention, lexicon, bound, within)
            if found.ranked or not mention.term:
                return found
            by_term = link_product(
                replace(mention, readings=(mention.term,)), lexicon, bound, within
            )
            doubted = (replace(each, doubt=Doubt.MODELS_OWN_CODE) for each in by_term.ranked)
            return replace(by_term, ranked=tuple(doubted))


def in_place_of(free: Candidates, bound: Candidates) -> Candidates:
    """The candidates within a value set, given those that the mention would have without it."""
    if not free.ranked or bound.value_set.store is not free.value_set.store:
        return bound
    best, kept = free.ranked[0], []
    for each in bound.ranked:
        beyond = each.lost - best.lost
        # A site narrows "pain", but makes "hypertension" another disease.
        if not beyond & SITE_WORDS or norm_tokens(each.match.term) & (
            PROBLEM_HEADS | PROCEDURE_HEADS
        ):
            is_as_good = each.match.row == best.match.row or each.prior >= best.prior
            kept.append(
                each if is_as_good else replace(each, doubt=each.doubt or Doubt.OUTSIDE_VALUE_SET)
            )
    rows = {each.match.row for each in kept}
    outside = tuple(each.match for each in free.ranked if each.match.row not in rows)
    return Candidates(
        bound.value_set, tuple(kept), bound.settled and bool(kept), outside + bound.similar
    )
