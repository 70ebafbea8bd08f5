"""Suggests ICD-10-CM codes for Conditions. By the outpatient rule, a suspicion gets none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, permutations

from notecoder.common.wordlists import WordLists
from notecoder.extraction.linking.linker import Linked
from notecoder.extraction.linking.phrases import INCIDENTAL, SIDE_WORDS, SITE_WORDS
from notecoder.extraction.mention import Mention
from notecoder.extraction.phrases import word_set
from notecoder.extraction.reasons import Doubt
from notecoder.extraction.word_classes import VAGUE_HEADS
from notecoder.icd10cm.names import IcdNames, default_under
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.releases.icd10cm import MALIGNANT
from notecoder.terminologies.stores.concepts import EXCLUDES_1, Concept, coding_of
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import ICD10CM
from notecoder.terminologies.stores.words import NormTokens, norm_tokens, words_of

_LISTS = WordLists(__file__)
_LASTING = word_set(_LISTS.entries("lasting"))
_LATER = word_set(_LISTS.entries("not the first encounter"))
_ANYWHERE = word_set(_LISTS.entries("in any part of the body"))
_RULED_OUT = re.compile(r"(?:without|\bnot) (?!elsewhere|specified)([^,]*)|uncomplicated")
_MOST_WORDS = 8
_REFERENCE = re.compile(
    r"([A-Z]\d[\dA-Z](?:\.[\dA-Z]+)?)\.?-?(?:\s?-\s?([A-Z]\d[\dA-Z](?:\.[\dA-Z]+)?))?"
)


class DiagnosisCodes:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._store = catalog.store("icd10cm")

    @cached_property
    def _names(self) -> IcdNames:
        return IcdNames(self._catalog.wordings(self._store))

    def added_to(self, facts: Sequence[Linked]) -> list[Linked]:
        concepts = {f: concept for f in filter(_is_current, facts) if (concept := self._best(f))}
        coded = {
            fact: replace(fact, icd10cm=coding_of(concept, self._store.release))
            for fact, concept in concepts.items()
        }
        excluded = {c.code: list(_excluded_by(self._store, c.code)) for c in concepts.values()}
        for (one, first), (other, second) in permutations(concepts.items(), 2):
            if first.code != second.code and any(
                _covers(each, second.code) for each in excluded[first.code]
            ):
                doubt = Doubt.EXCLUDED.format(first=first.code, second=second.code)
                coded[one], coded[other] = coded[one].doubted(doubt), coded[other].doubted(doubt)
        return [coded.get(fact, fact) for fact in facts]

    def of_words(self, text: str) -> list[str]:
        return list(filter(None, [self._names.code_for(norm_tokens(text))]))

    def _best(self, fact: Linked) -> Concept | None:
        offered = filter(None, map(self._store.lookup, filter(None, self._codes_for(fact))))
        return next((each for each in offered if _fits(each, fact.mention)), None)

    def _codes_for(self, fact: Linked) -> Iterator[str | None]:
        """The most specific first. None of them says more than the note does."""
        mention = fact.mention
        if len(mention.readings) > 1 and fact.coding is None:
            return
        said = norm_tokens(mention.readings[0]) if len(mention.readings) == 1 else frozenset()
        yield self._names.code_for(said)
        head = self._head_of(fact, said)
        if concept := self._concept_of(fact):
            loose = concept.loose_terms
            names = [norm_tokens(term) for term in concept.terms if term not in loose]
            for extra in dict.fromkeys((fact.lost | said & SIDE_WORDS, fact.lost)):
                yield from (self._names.code_for(name | extra) for name in names if extra)
            yield from map(self._names.code_for, _broader(said, head, said - INCIDENTAL))
            yield from self._mapped(concept)
            yield from (self._names.code_for(name) for name in names if not fact.lost & SITE_WORDS)
        yield from map(self._names.code_for, _broader(said, head, frozenset()))

    def _head_of(self, fact: Linked, said: NormTokens) -> NormTokens:
        """The words that a code must cover to be this thing at all: those that its concept does."""
        return said - fact.lost - INCIDENTAL - SITE_WORDS if fact.coding else frozenset()

    def _concept_of(self, fact: Linked) -> Concept | None:
        snomed = self._catalog.store("snomed")
        row = snomed.row(fact.coding["code"]) if fact.coding else None
        return None if row is None else self._catalog.wordings(snomed).concept(row)

    def _mapped(self, concept: Concept) -> Iterator[str]:
        """The release's own map, where its first group has one target that always applies."""
        targets = [
            t for t in concept.maps if t.system == ICD10CM and t.advice.startswith("group 1:")
        ]
        for target in (each for each in targets if each.advice.startswith("group 1: ALWAYS")):
            row = self._store.row(target.code.rstrip("?X."))
            if row is not None and (billable := default_under(self._store, row)) is not None:
                yield self._store.code(billable)


def _is_current(fact: Linked) -> bool:
    status = fact.decision.status
    lasting = status == "history" and bool(_LASTING & set(words_of(fact.mention.readings[0])))
    return fact.decision.resource_type == "Condition" and (status == "active" or lasting)


def _fits(concept: Concept, mention: Mention) -> bool:
    """Whether nothing in the sentence speaks against what the code assumes."""
    said, title = " ".join(mention.readings), concept.display.casefold()
    ours, theirs = (norm_tokens(text) & SITE_WORDS - _ANYWHERE for text in (said, title))
    if MALIGNANT.search(said):
        if concept.code.startswith("D49") or (ours and "neoplasm, unspecified" in title):
            return False
    elif concept.code.startswith("C") and norm_tokens(said) & {
        "tumor",
        "neoplasm",
        "mass",
        "lesion",
    }:
        return False
    if ours and theirs and "unspecified" in title and not ours & theirs:
        return False
    sentence = mention.sentence
    near = set(sentence.norms[max(0, mention.first - 3) : mention.last + 5])
    if "initial encounter" in title and near & _LATER:
        return False
    if not (ruled_out := _RULED_OUT.findall(title)):
        return True
    near |= {"hemorrhage"} if "bleeding" in near else set()
    goes_on = sentence.norm(mention.last) == "with" or "remission" in near
    return (
        not goes_on
        and not (norm_tokens(" ".join(ruled_out)) - norm_tokens(_RULED_OUT.sub("", title)) - {"or"})
        & near
    )


def _broader(said: NormTokens, head: NormTokens, kept: NormTokens) -> Iterator[NormTokens]:
    needed = kept | (head & said or said - INCIDENTAL)
    optional = sorted(said - needed, key=lambda word: (word in INCIDENTAL, word))[:_MOST_WORDS]
    # Without its "non", a name means the opposite.
    for size in range(len(optional) - 1, -1, -1):
        for words in map(needed.union, combinations(optional, size)):
            if "non" not in said - words and not words <= VAGUE_HEADS | SITE_WORDS:
                yield words


def _excluded_by(store: Store, code: str) -> Iterator[tuple[str, str]]:
    """Ranges of codes, from the notes of a code and of those above it."""
    for above in filter(None, (store.lookup(code[:end]) for end in range(3, len(code) + 1))):
        for references in re.findall(r"\(([^()]*)\)", above.properties.get(EXCLUDES_1, "")):
            # Such a note is about some codes of the range only.
            if "with" not in references:
                yield from ((low, high or low) for low, high in _REFERENCE.findall(references))


def _covers(span: tuple[str, str], code: str) -> bool:
    low, high = span
    return low <= code and code[: len(high)] <= high
