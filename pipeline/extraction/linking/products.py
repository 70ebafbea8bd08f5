"""Links drugs, allergens and vaccines."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from notecoder.extraction.lexicon import DRUG_NAME_TYPES, DRUG_PRODUCT_TYPES, Lexicon
from notecoder.extraction.linking.candidates import Candidates
from notecoder.extraction.linking.exact import exactly
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.words import norm_tokens
from notecoder.terminologies.value_sets.value_set import ValueSet

_SUBSTANCE = ("substance",)


def link_product(
    mention: Mention,
    lexicon: Lexicon,
    bound: Mapping[Kind, ValueSet],
    within: Callable[[ValueSet], ValueSet],
) -> Candidates:
    """`bound` holds the user's value sets by kind of mention. `within` applies their profile's."""

    def allowed(whole: ValueSet) -> ValueSet:
        return within(bound.get(mention.kind, whole))

    if mention.kind is Kind.VACCINE:
        # CVX codes name products. A near one would claim a formulation that the note doesn't.
        return exactly(mention.readings, allowed(lexicon.vaccines), ("vaccine",))
    drugs = allowed(lexicon.drugs)
    if mention.kind is Kind.ALLERGY:
        return _allergen(mention, allowed(lexicon.allergens), drugs, lexicon)
    # A user's value set is of RxNorm, and no substance is a member of it.
    substances = None if Kind.DRUG in bound else within(lexicon.substances)
    return _product(mention, drugs) or _drug(mention, drugs, lexicon, substances)


def _drug(
    mention: Mention, drugs: ValueSet, lexicon: Lexicon, substances: ValueSet | None = None
) -> Candidates:
    """Drugs are linked by their exact name or not at all: look-alike names are other drugs."""
    found = exactly(mention.readings[:1], drugs, DRUG_NAME_TYPES)
    if found.ranked:
        return found
    written, generic = (
        exactly((name,), lexicon.substances, _SUBSTANCE).ranked
        for name in (mention.readings[0], mention.readings[-1])
    )
    ingredient = (*mention.readings[1:], *(each.match.concept.terms[0] for each in written))
    found = exactly(ingredient, drugs, DRUG_NAME_TYPES)
    if not found.ranked and substances:
        substance = exactly(mention.readings, substances, _SUBSTANCE)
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
    found = exactly(
        (f"{mention.readings[0]} {strength} oral {dosage.form}",), drugs, DRUG_PRODUCT_TYPES
    )
    return found if found.ranked else None


def _allergen(
    mention: Mention, allergens: ValueSet, drugs: ValueSet, lexicon: Lexicon
) -> Candidates:
    names = mention.readings
    options = (
        exactly(names, allergens, ("situation", "substance")),
        exactly(tuple(f"allergy to {name}" for name in names), allergens, ("finding",)),
        exactly(
            tuple(f"product containing {name}" for name in names),
            allergens,
            ("medicinal product", "product"),
        ),
        # US Core takes RxNorm too, and a code serves an allergy check better than text does.
        _drug(mention, drugs, lexicon),
    )
    return next((option for option in options if option.ranked), options[0])
