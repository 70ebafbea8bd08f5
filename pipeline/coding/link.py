"""Narrows a mention's value set to a short list."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from notecoder.coding.candidates import Candidate, ShortList
from notecoder.coding.link_phrases import SITE_WORDS, link_phrase
from notecoder.coding.link_tests import link_test
from notecoder.finding.context import Certainty
from notecoder.finding.lexicon import DRUG_NAME_TYPES, DRUG_PRODUCT_TYPES, Lexicon
from notecoder.finding.mention import Kind, Mention
from notecoder.finding.word_classes import PROBLEM_HEADS, PROCEDURE_HEADS
from notecoder.terminologies.value_set import ValueSet
from notecoder.terminologies.words import meaning

_NOT_ITS_OWN = "the value set lacks the code that fits best"


def link(
    mention: Mention,
    lexicon: Lexicon,
    bound: Mapping[Kind, ValueSet],
    within: Callable[[ValueSet], ValueSet],
) -> ShortList:
    """`bound` holds the user's value sets by kind of mention. `within` applies their profile's."""

    def allowed(whole: ValueSet) -> ValueSet:
        return within(bound.get(mention.kind, whole))

    readings, head = mention.readings, mention.head
    match mention.kind:
        case Kind.PROBLEM | Kind.SMOKING:
            denied = mention.context.certainty is Certainty.NEGATED
            return link_phrase(
                readings, head, allowed(lexicon.problems), denied, mention.nearby_site
            )
        case Kind.PROCEDURE:
            return link_phrase(readings, head, allowed(lexicon.procedures))
        case Kind.VITAL_SIGN | Kind.TEST:
            return link_test(mention, allowed(lexicon.tests))
        case Kind.DRUG:
            return _product(mention, allowed(lexicon.drugs)) or _drug(
                mention, allowed(lexicon.drugs)
            )
        case Kind.ALLERGY:
            return _allergen(mention, allowed(lexicon.allergens), allowed(lexicon.drugs))
        case Kind.VACCINE:
            # CVX codes name products. A near one would claim a formulation that the note doesn't.
            return _exactly(readings, allowed(lexicon.vaccines), ("vaccine",))


def in_place_of(free: ShortList, bound: ShortList) -> ShortList:
    """The short list within a value set, given the one that the mention would have without it."""
    if not free.candidates or bound.value_set.store is not free.value_set.store:
        return bound
    best, kept = free.candidates[0], []
    for each in bound.candidates:
        beyond = each.lost - best.lost
        # A site narrows "pain", but makes "hypertension" another disease.
        if not beyond & SITE_WORDS or meaning(each.match.term) & (PROBLEM_HEADS | PROCEDURE_HEADS):
            is_as_good = each.match.row == best.match.row or each.prior >= best.prior
            kept.append(each if is_as_good else replace(each, doubt=each.doubt or _NOT_ITS_OWN))
    rows = {each.match.row for each in kept}
    outside = tuple(each.match for each in free.candidates if each.match.row not in rows)
    return ShortList(
        bound.value_set, tuple(kept), bound.settled and bool(kept), outside + bound.similar
    )


def _exactly(names: tuple[str, ...], value_set: ValueSet, kinds: tuple[str, ...]) -> ShortList:
    """The concept of the first name that has one, preferring the earlier kinds."""
    for name in names:
        matches = [
            match for match in value_set.meaning(meaning(name)) if match.concept.kind in kinds
        ]
        if matches:
            best = min(
                matches, key=lambda match: (kinds.index(match.concept.kind), match.concept.code)
            )
            return ShortList(value_set, (Candidate(best),), settled=True)
    return ShortList(value_set)


def _drug(mention: Mention, drugs: ValueSet) -> ShortList:
    """Drugs are linked by their exact name or not at all: look-alike names are other drugs."""
    found = _exactly(mention.readings[:1], drugs, DRUG_NAME_TYPES)
    generic = _exactly(mention.readings[1:], drugs, DRUG_NAME_TYPES)
    if found.candidates or not generic.candidates:
        return found
    # The open list of names gives some combination products one ingredient only.
    doubt = "the store lacks this name, so its ingredient comes from an open list"
    return replace(generic, candidates=(replace(generic.candidates[0], doubt=doubt),))


def _product(mention: Mention, drugs: ValueSet) -> ShortList | None:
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
    return found if found.candidates else None


def _allergen(mention: Mention, allergens: ValueSet, drugs: ValueSet) -> ShortList:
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
        _drug(mention, drugs),
    )
    return next((option for option in options if option.candidates), options[0])
