"""Finds a mention's candidates, in the way that suits its kind."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from notecoder.extraction.context import Certainty
from notecoder.extraction.lexicon import DRUG_NAME_TYPES, DRUG_PRODUCT_TYPES, Lexicon
from notecoder.extraction.linking.candidates import Candidate, Candidates
from notecoder.extraction.linking.labs import link_test
from notecoder.extraction.linking.phrases import SITE_WORDS, link_phrase
from notecoder.extraction.linking.wordings import Links, links
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt
from notecoder.extraction.word_classes import PROBLEM_HEADS, PROCEDURE_HEADS
from notecoder.terminologies.stores.words import norm_tokens, words_of
from notecoder.terminologies.value_sets.value_set import ValueSet

_SUBSTANCE = ("substance",)


def candidates_for(
    mention: Mention,
    lexicon: Lexicon,
    bound: Mapping[Kind, ValueSet],
    within: Callable[[ValueSet], ValueSet],
) -> Candidates:
    """`bound` holds the user's value sets by kind of mention. `within` applies their profile's."""

    def allowed(whole: ValueSet) -> ValueSet:
        return within(bound.get(mention.kind, whole))

    def linked(table: str) -> Links:
        """A site's own term outweighs ours."""
        words = words_of(mention.name)
        is_the_sites = any(lexicon.site_terms.starting(words[at:]) for at in range(len(words)))
        return {} if is_the_sites else links(table)

    readings = mention.readings
    match mention.kind:
        case Kind.PROBLEM | Kind.SMOKING:
            denied = mention.context.certainty is Certainty.NEGATED
            return link_phrase(
                readings, allowed(lexicon.problems), denied, mention.nearby_site, linked("problems")
            )
        case Kind.PROCEDURE:
            return link_phrase(readings, allowed(lexicon.procedures), links=linked("procedures"))
        case Kind.RESUSCITATION:
            return _exactly(readings, allowed(lexicon.observables), ("observable entity",))
        case Kind.VITAL_SIGN | Kind.TEST:
            return link_test(mention, allowed(lexicon.tests), linked("tests"))
        case Kind.DRUG:
            drugs = allowed(lexicon.drugs)
            # A user's value set is of RxNorm, and no substance is a member of it.
            substances = None if Kind.DRUG in bound else within(lexicon.substances)
            return _product(mention, drugs) or _drug(mention, drugs, lexicon, substances)
        case Kind.ALLERGY:
            return _allergen(mention, allowed(lexicon.allergens), allowed(lexicon.drugs), lexicon)
        case Kind.VACCINE:
            # CVX codes name products. A near one would claim a formulation that the note doesn't.
            return _exactly(readings, allowed(lexicon.vaccines), ("vaccine",))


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


def _exactly(names: tuple[str, ...], value_set: ValueSet, kinds: tuple[str, ...]) -> Candidates:
    """The concept of the first name that has one, preferring the earlier kinds."""
    for name in names:
        matches = [
            match
            for match in value_set.with_tokens(norm_tokens(name))
            if match.concept.kind in kinds
        ]
        if matches:
            best = min(
                matches, key=lambda match: (kinds.index(match.concept.kind), match.concept.code)
            )
            return Candidates(value_set, (Candidate(best),), settled=True)
    return Candidates(value_set)


def _drug(
    mention: Mention, drugs: ValueSet, lexicon: Lexicon, substances: ValueSet | None = None
) -> Candidates:
    """Drugs are linked by their exact name or not at all: look-alike names are other drugs."""
    found = _exactly(mention.readings[:1], drugs, DRUG_NAME_TYPES)
    if found.ranked:
        return found
    written, generic = (
        _exactly((name,), lexicon.substances, _SUBSTANCE).ranked
        for name in (mention.readings[0], mention.readings[-1])
    )
    ingredient = (*mention.readings[1:], *(each.match.concept.terms[0] for each in written))
    found = _exactly(ingredient, drugs, DRUG_NAME_TYPES)
    if not found.ranked and substances:
        substance = _exactly(mention.readings, substances, _SUBSTANCE)
        found = substance if substance.ranked else found
    # The open list gives some combinations one ingredient only, so the FDA's must bear it out.
    is_a_salt = norm_tokens(mention.readings[-1]) < norm_tokens(mention.readings[0])
    are_one = len({each.match.row for each in (*written, *generic)}) == 1
    if (written and (is_a_salt or are_one)) or not found.ranked:
        return found
    return replace(found, ranked=(replace(found.ranked[0], doubt=Doubt.LISTED_INGREDIENT),))


def _product(mention: Mention, drugs: ValueSet) -> Candidates | None:
    """The clinical drug, where the note gives both strength and form."""
    dosage = mention.dosage
    if not (dosage and dosage.strength and dosage.form in ("tablet", "capsule")):
        return None
    if dosage.route not in (None, "oral route") or dosage.modified_release:
        return None
    strength = f"{dosage.strength.value.normalize():f} {dosage.strength.ucum}"
    found = _exactly(
        (f"{mention.readings[0]} {strength} oral {dosage.form}",), drugs, DRUG_PRODUCT_TYPES
    )
    return found if found.ranked else None


def _allergen(
    mention: Mention, allergens: ValueSet, drugs: ValueSet, lexicon: Lexicon
) -> Candidates:
    names = mention.readings
    options = (
        _exactly(names, allergens, ("situation", "substance")),
        _exactly(tuple(f"allergy to {name}" for name in names), allergens, ("finding",)),
        _exactly(
            tuple(f"product containing {name}" for name in names),
            allergens,
            ("medicinal product", "product"),
        ),
        # US Core takes RxNorm too, and a code serves an allergy check better than text does.
        _drug(mention, drugs, lexicon),
    )
    return next((option for option in options if option.ranked), options[0])
