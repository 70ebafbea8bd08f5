"""Suggests ICD-10-CM codes for Conditions. By the outpatient rule, a suspicion gets none."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, permutations

from notecoder.coding.fill import Draft
from notecoder.coding.icd_names import IcdNames, default_under
from notecoder.coding.link_phrases import INCIDENTAL, SIDE_WORDS, SITE_WORDS
from notecoder.coding.rewordings import Meaning
from notecoder.finding.mention import Mention
from notecoder.finding.phrases import word_set
from notecoder.finding.word_classes import VAGUE_HEADS
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.concepts import EXCLUDES_1, Concept, coding_of
from notecoder.terminologies.releases.icd10cm import MALIGNANT
from notecoder.terminologies.store import Store
from notecoder.terminologies.systems import ICD10CM
from notecoder.terminologies.wordlists import WordLists
from notecoder.terminologies.words import meaning, words_of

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

    def add_to(self, drafts: Sequence[Draft]) -> None:
        coded: list[tuple[Draft, Concept]] = []
        for draft in filter(_is_current, drafts):
            offered = filter(None, map(self._store.lookup, filter(None, self._codes_for(draft))))
            if concept := next((each for each in offered if _fits(each, draft.mention)), None):
                draft.icd10cm = concept.code
                draft.resource["code"].setdefault("coding", []).append(
                    coding_of(concept, self._store.release)
                )
                coded.append((draft, concept))
        excluded = {
            concept.code: list(_excluded_by(self._store, concept.code)) for _, concept in coded
        }
        for (one, first), (other, second) in permutations(coded, 2):
            if first.code != second.code and any(
                _covers(each, second.code) for each in excluded[first.code]
            ):
                doubt = f"ICD-10-CM excludes {second.code} beside {first.code} (Excludes1)"
                one.doubts.append(doubt)
                other.doubts.append(doubt)

    def _codes_for(self, draft: Draft) -> Iterator[str | None]:
        """The most specific first. None of them says more than the note does."""
        mention = draft.mention
        if len(mention.readings) > 1 and draft.coding is None:
            return
        said = meaning(mention.readings[0]) if len(mention.readings) == 1 else frozenset()
        yield self._names.code_for(said)
        if concept := self._concept_of(draft):
            loose = concept.loose_terms
            names = [meaning(term) for term in concept.terms if term not in loose]
            for extra in dict.fromkeys((draft.lost | said & SIDE_WORDS, draft.lost)):
                yield from (self._names.code_for(name | extra) for name in names if extra)
            yield from map(self._names.code_for, _broader(said, mention.head, said - INCIDENTAL))
            yield from self._mapped(concept)
            yield from (self._names.code_for(name) for name in names if not draft.lost & SITE_WORDS)
        yield from map(self._names.code_for, _broader(said, mention.head, frozenset()))

    def _concept_of(self, draft: Draft) -> Concept | None:
        snomed = self._catalog.store("snomed")
        row = snomed.row(draft.coding["code"]) if draft.coding else None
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


def _is_current(draft: Draft) -> bool:
    status = draft.decision.status
    lasting = status == "history" and bool(_LASTING & set(words_of(draft.mention.readings[0])))
    return draft.decision.resource_type == "Condition" and (status == "active" or lasting)


def _fits(concept: Concept, mention: Mention) -> bool:
    """Whether nothing in the sentence speaks against what the code assumes."""
    said, title = " ".join(mention.readings), concept.display.casefold()
    ours, theirs = (meaning(text) & SITE_WORDS - _ANYWHERE for text in (said, title))
    if MALIGNANT.search(said):
        if concept.code.startswith("D49") or (ours and "neoplasm, unspecified" in title):
            return False
    elif concept.code.startswith("C") and meaning(said) & {"tumor", "neoplasm", "mass", "lesion"}:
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
        and not (meaning(" ".join(ruled_out)) - meaning(_RULED_OUT.sub("", title)) - {"or"}) & near
    )


def _broader(said: Meaning, head: Meaning, kept: Meaning) -> Iterator[Meaning]:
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
