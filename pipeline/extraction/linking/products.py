"""Links drugs, allergens and vaccines."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.drug_names import AMBIGUOUS, drug_readings
from notecoder.extraction.generics import (
    AND,
    forms_in,
    generic_of,
    is_in_wide_use,
    is_listed,
    one_slip_away,
    spellings_of,
    without_form,
)
from notecoder.extraction.lexicon import DRUG_NAME_TYPES, DRUG_PRODUCT_TYPES, Lexicon
from notecoder.extraction.linking.candidates import Candidate, Candidates
from notecoder.extraction.linking.exact import exactly
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.shipped import everyday_words
from notecoder.terminologies.stores.words import NormTokens, norm_tokens, words_of
from notecoder.terminologies.value_sets.value_set import ValueSet

_ONLY_SALT = WordLists(__file__).table("sold as one salt")
_SUBSTANCE = ("substance",)
# A shorter word is one letter away from too many others.
_RESPELLABLE = re.compile(r"[a-z]{7,30}")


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
    """Look-alike names are other drugs, so any but an exact name is marked for review."""
    names, doubt = mention.readings, None
    if respelt := _respelt(names[0], lexicon):
        names, doubt = drug_readings(respelt, None), Doubt.RESPELT
    elif words_of(mention.name) in AMBIGUOUS and words_of(names[0]) != words_of(mention.name):
        doubt = Doubt.AMBIGUOUS
    generic = generic_of(names[0])
    # RxNorm has some brands with their form, as "Effexor XR".
    whole = (mention.name,) if norm_tokens(names[0]) < norm_tokens(mention.name) else ()
    found = exactly(whole, drugs, ("BN",))
    found = found if found.ranked else exactly(names[:1], drugs, DRUG_NAME_TYPES)
    if not found.ranked:
        found = _ingredient(names, drugs, lexicon, substances)
        doubt = doubt or (Doubt.LISTED_INGREDIENT if generic and not generic.is_sure else None)
    lost = forms_in(mention.name) - forms_in(names[0]) if mention.kind is Kind.DRUG else frozenset()
    return _of_generic(found, names[0], doubt, lost)


def _ingredient(
    names: tuple[str, ...], drugs: ValueSet, lexicon: Lexicon, substances: ValueSet | None
) -> Candidates:
    """A combination has a code of its own or none, and so never a substance's."""
    generic = names[-1]
    spellings = spellings_of(generic)
    found = exactly(spellings, drugs, DRUG_NAME_TYPES)
    if found.ranked or AND in generic:
        return found
    known = exactly(spellings, lexicon.substances, _SUBSTANCE).ranked
    terms = (term for each in known for term in each.match.concept.terms)
    # RxNorm may have it by another name, but a brand or "carbonyl iron" says more than the note.
    others = tuple(term for term in terms if not norm_tokens(generic) < norm_tokens(term))
    found = exactly(others, drugs, ("IN",))
    if found.ranked or not substances:
        return found
    substance = exactly((*spellings, names[0]), substances, _SUBSTANCE)
    return substance if substance.ranked else found


def _respelt(name: str, lexicon: Lexicon) -> str | None:
    """The one drug that an unknown word is a slip away from."""

    def is_a_drug(word: str) -> bool:
        return is_listed(word) or bool(lexicon.drugs.with_tokens(norm_tokens(word)))

    word = name.lower()
    if not _RESPELLABLE.fullmatch(word) or words_of(word)[0] in everyday_words() or is_a_drug(word):
        return None
    near = sorted(filter(is_a_drug, set(one_slip_away(word))))
    drugs = {norm_tokens(drug_readings(each, None)[-1]) for each in near}
    return next(filter(is_in_wide_use, near), None) if len(drugs) == 1 else None


def _product(mention: Mention, drugs: ValueSet) -> Candidates | None:
    """The clinical drug, where the note gives both strength and form."""
    dosage, name = mention.dosage, mention.readings[0]
    if not (dosage and dosage.strength and dosage.form in ("tablet", "capsule")):
        return None
    # A tablet that is vaginal or that melts is another product.
    has_form = without_form(mention.name) != mention.name
    is_oral = all(step.route in (None, "oral route") for step in dosage.steps)
    (value, *others), unit = dosage.strength.values, dosage.strength.unit
    if not is_oral or dosage.modified_release or has_form or others:
        return None
    value, unit = (value / 1000, "mg") if unit == "mcg" else (value, unit)
    names = (name, f"{name} {_ONLY_SALT.get(name.lower(), '')}")
    products = tuple(f"{each} {value.normalize():f} {unit} oral {dosage.form}" for each in names)
    found = exactly(products, drugs, DRUG_PRODUCT_TYPES)
    return _of_generic(found, name) if found.ranked else None


def _of_generic(
    found: Candidates, name: str, doubt: Doubt | None = None, lost: frozenset[str] = frozenset()
) -> Candidates:
    ranked = (
        replace(each, doubt=doubt, lost=lost, ingredient=_generic_words(name, each, found))
        for each in found.ranked
    )
    return replace(found, ranked=tuple(ranked))


def _generic_words(name: str, candidate: Candidate, found: Candidates) -> NormTokens:
    """RxNorm's own word outweighs the lists of names, and a site's term means its concept."""
    store, concept = found.value_set.store, candidate.match.concept
    links = store.links.of(candidate.match.row) if concept.kind == "BN" else []
    names = [store.displays[row] for kind, row in links if kind == "tradename_of"]
    if not names:
        is_known = concept.kind in DRUG_PRODUCT_TYPES or generic_of(name)
        names = [name if is_known else concept.terms[0]]
    is_its_own_name = concept.kind == "IN" and norm_tokens(name) == norm_tokens(concept.display)

    def generic(each: str) -> str:
        known = generic_of(each)
        return known.name if known and (known.is_sure or not is_its_own_name) else each

    return norm_tokens(" ".join(map(generic, names)))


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
