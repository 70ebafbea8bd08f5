"""Codes labelled notes, and scores the result."""

from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial

import simplejson

from notecoder.common.errors import NotecoderError
from notecoder.fhir.check import code_faults
from notecoder.fhir.coded_note import CodedNote
from notecoder.learning.evaluation import from_bundle
from notecoder.learning.evaluation.claims import Claim, Code, LabelledNote
from notecoder.learning.evaluation.matching import Pair, counts_of, pairs_of
from notecoder.learning.evaluation.scores import Score, scores_of
from notecoder.learning.evaluation.substances import as_labelled
from notecoder.profiles.validation.validator import resource_faults
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import PARENT
from notecoder.terminologies.stores.systems import ICD10CM, SNOMED


@dataclass
class Evaluation:
    pairs: list[tuple[LabelledNote, list[Pair]]] = field(default_factory=list)
    scores: dict[str, dict[str, Score]] = field(default_factory=dict)
    #: Faults of form, which are counted apart from wrong meanings.
    format_errors: Counter[str] = field(default_factory=Counter)
    #: For each note that could not be coded, why. Its facts count as missed.
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def confidences(self) -> list[tuple[float, bool]]:
        return [(p.found.confidence, p.right) for _, pairs in self.pairs for p in pairs if p.found]


def evaluate(
    notes: Sequence[LabelledNote], code: Callable[[LabelledNote], CodedNote], catalog: Catalog
) -> Evaluation:
    result = Evaluation(format_errors=Counter({"invalid resources": 0, "invalid codes": 0}))
    systems = {system for note in notes for claim in note.claims for system, _ in claim.codes or ()}
    for note in notes:
        try:
            found = found_claims(code(note), catalog, result.format_errors, systems)
        except NotecoderError as error:
            result.failures[note.id], found = str(error), []
        result.pairs.append((note, pairs_of(note.claims, as_labelled(found, note.claims, catalog))))
    counts = [counts_of(pairs, partial(_related, catalog)) for _, pairs in result.pairs]
    result.scores = scores_of(counts, PARENT in catalog.store("snomed").links.kinds)
    return result


def found_claims(
    coded: CodedNote, catalog: Catalog, errors: Counter[str], labelled: Set[str] = frozenset()
) -> list[Claim]:
    """A Condition is scored by its ICD-10-CM code only where the labels are in that system."""
    unscored = {SNOMED} - labelled if ICD10CM in labelled else {ICD10CM}
    bundle = simplejson.loads(coded.bundle_json, use_decimal=True)
    for entry in bundle["entry"]:
        errors["invalid resources"] += bool(resource_faults(entry["resource"]))
        errors["invalid codes"] += len(list(code_faults(entry["resource"], catalog)))
    facts = {fact.reference: fact for fact in coded.facts}
    return [
        replace(
            claim,
            codes=tuple(code for code in claim.codes or () if code[0] not in unscored),
            alternatives=tuple((each.system, each.code) for each in fact.alternatives),
            confidence=fact.confidence,
            needs_review=fact.needs_review,
        )
        for url, claim in from_bundle.claims_of(bundle)
        if (fact := facts.get(url or ""))
    ]


def _related(catalog: Catalog, one: Code, other: Code) -> bool:
    store = catalog.registry.code_system(one[0]) if one[0] == other[0] else None
    if store is None or (a := store.row(one[1])) is None or (b := store.row(other[1])) is None:
        return False
    return (PARENT, b) in store.links.of(a) or (PARENT, a) in store.links.of(b)
