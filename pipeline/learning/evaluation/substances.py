"""Scores a drug's UNII as the RxNorm ingredient that it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from notecoder.extraction.generics import generic_of, spellings_of
from notecoder.extraction.lexicon import DRUG_NAME_TYPES
from notecoder.learning.evaluation.claims import Claim, Code
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.systems import RXNORM, UNII
from notecoder.terminologies.stores.words import NormTokens, norm_tokens


def names_of(substance: Concept) -> set[NormTokens]:
    """Its own names and brands, and those of its ingredient if it is a salt."""
    generic = generic_of(substance.terms[0])
    names = (*substance.terms, *spellings_of(generic.name if generic else substance.terms[0]))
    return set(map(norm_tokens, names))


def as_labelled(found: Sequence[Claim], gold: Sequence[Claim], catalog: Catalog) -> list[Claim]:
    """Each claim with a UNII is led by the labelled RxNorm codes that name its substance."""
    labelled = {code for claim in gold for code in claim.codes or ()}
    displays = {code: text for claim in gold for code, text in claim.displays.items()}

    def same(code: Code) -> list[Code]:
        is_unlabelled = code[0] == UNII and code not in labelled
        substance = catalog.store("unii").lookup(code[1]) if is_unlabelled else None
        names = names_of(substance) if substance else set()
        return [
            each
            for each in sorted(labelled if names else ())
            if each[0] == RXNORM
            and not names.isdisjoint(map(norm_tokens, _names(each[1], displays.get(each), catalog)))
        ]

    return [
        replace(claim, codes=tuple(e for code in claim.codes or () for e in (*same(code), code)))
        for claim in found
    ]


def _names(code: str, display: str | None, catalog: Catalog) -> Iterator[str]:
    """Those of a labelled code, and of its one ingredient if RxNorm links it as a brand."""
    yield from filter(None, [display])
    store = catalog.store("rxnorm")
    if (row := store.row(code)) is not None and store.concept(row).kind in DRUG_NAME_TYPES:
        yield from store.concept(row).terms
        parts = [other for kind, other in store.links.of(row) if kind == "tradename_of"]
        if len(parts) == 1:
            yield from store.concept(parts[0]).terms
