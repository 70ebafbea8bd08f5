"""Finds billable ICD-10-CM codes by what a note must say for them to apply.

A title says more than that: "Asthma, unspecified, uncomplicated" is the code for plain "asthma".
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from notecoder.common.columns import Columns, Postings
from notecoder.extraction.word_classes import PROBLEM_ENDING, PROBLEM_HEADS, SITES, VAGUE_HEADS
from notecoder.terminologies.stores.cache import cached_columns
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.wordings import Wordings
from notecoder.terminologies.stores.words import RULES_DIGEST, norm_tokens, norm_tokens_of, words_of

_RULES = hashlib.sha256(
    Path(__file__).read_bytes() + repr(sorted(PROBLEM_HEADS | SITES)).encode()
).hexdigest()[:12]
# What holds unless the note says otherwise.
_DEFAULT = re.compile(
    r"(?:,| and| or)? (?:without|not) [^,]*|,? uncomplicated"
    r"|\b(?:unilateral )?primary(?= osteoarthritis)"
    r"|, (?:initial encounter|single episode)[^,]*|, [\w ]*unspecified(?! joint)[^,]*"
    r"|(?: of| due to)? unspecified (?:part|site|type|cause|organism|side|stage|severity|degree"
    r"|behavior|etiology)s?(?= of|,|$)|\b(?:other and )?unspecified\b|\bNOS\b|\bNEC\b",
    re.IGNORECASE,
)
_NEVER_BY_DEFAULT = re.compile(
    r"(?i)^other (?!and)|, other|classified elsewhere|subsequent encounter|, sequela"
)
_OPTIONAL = re.compile(r"\(([^()]*)\)")
_SYNONYM = re.compile(r" ?\[([^\[\]]*)\]")
_EITHER = re.compile(r"(\w+) (?:or|and/or) (\w+)")
#: Codes of pregnancy, of the newborn and of causes need more than a mention tells.
_OTHER_CHAPTERS = "OPVWXY"


class IcdNames:
    def __init__(self, wordings: Wordings) -> None:
        self.store = wordings.store
        name = f"defaults-{wordings.digest}-{RULES_DIGEST}-{_RULES}"
        columns = cached_columns(
            self.store, wordings.cache, name, lambda into: _fill(into, wordings)
        )
        self._rows = Postings(columns, "rows")

    def code_for(self, said: frozenset[str]) -> str | None:
        rows = self._rows[_key(said)]
        return self.store.code(int(rows[0])) if len(rows) else None


def _key(words: frozenset[str]) -> str:
    return " ".join(sorted(words))


def _fill(columns: Columns, wordings: Wordings) -> None:
    store = wordings.store
    offers: dict[str, list[tuple[tuple[object, ...], int]]] = defaultdict(list)
    for row in np.flatnonzero(store.active).tolist():
        code = store.code(row)
        if code[0] in _OTHER_CHAPTERS or (len(code) == 8 and code[0] in "ST"):
            continue
        if (billable := default_under(store, row)) is None:
            continue
        for place, term in enumerate(wordings.terms(row)):
            for effort, said in _sayings(term):
                if _falls_short(said, term, store.displays[row]):
                    continue
                vague = "unspecified" in store.displays[billable].lower()
                offers[_key(said)].append(
                    ((effort, not vague, bool(place), len(store.code(billable)), code), billable)
                )
    columns.put_postings("rows", {key: [min(found)[1]] for key, found in offers.items() if key})


def _falls_short(said: frozenset[str], term: str, title: str) -> bool:
    """Whether the code claims something that these words do not."""
    if said <= PROBLEM_HEADS:
        return bool((norm_tokens(term) - said) & SITES)  # "Fistula, unspecified shoulder"
    # Under "Sepsis due to Pseudomonas", the list names just the organism.
    disease, due_to, _ = title.partition(" due to ")
    return (
        bool(due_to)
        and not said & norm_tokens(disease)
        and not said & (PROBLEM_HEADS | VAGUE_HEADS)
        and not any(map(PROBLEM_ENDING.fullmatch, said))
    )


def _sayings(term: str) -> Iterator[tuple[int, frozenset[str]]]:
    """Each set of words that suffices for the term, and how far it strays from the term."""
    if _NEVER_BY_DEFAULT.search(term):
        return
    optional = _OPTIONAL.findall(term)
    plain = _DEFAULT.sub(" ", _OPTIONAL.sub("", term))
    forms = [(0, _SYNONYM.sub("", plain))]
    if synonym := _SYNONYM.search(plain):
        before = plain[: synonym.start()].split()
        kept = before[: max(0, len(before) - len(synonym[1].split()))]
        forms.append((1, " ".join([*kept, synonym[1], plain[synonym.end() :]])))
    if _EITHER.search(forms[0][1]):
        forms += [(1, _EITHER.sub(side, forms[0][1])) for side in (r"\1", r"\2")]
    for (effort, form), extra in product(forms, ["", *optional]):
        yield effort + bool(extra), norm_tokens_of(words_of(f"{extra} {form}"))


def default_under(store: Store, row: int) -> int | None:
    """The billable code at or below this one that needs no further fact, if there is one."""
    while not store.selectable[row]:
        own = _needed(store.displays[row])
        children = store.links.children(row)
        plain = [c for c in children if not _NEVER_BY_DEFAULT.search(store.displays[c])]
        fitting = [c for c in plain if _needed(store.displays[c]) <= own]
        fitting = fitting or [
            c for c in plain if re.match(r"(?i)unspecified|.*, unspecified$", store.displays[c])
        ]
        if not fitting:
            return None
        row = min(
            fitting, key=lambda c: ("unspecified" not in store.displays[c].lower(), store.code(c))
        )
    return row


def _needed(title: str) -> frozenset[str]:
    return norm_tokens_of(words_of(_DEFAULT.sub(" ", _SYNONYM.sub("", _OPTIONAL.sub("", title)))))
