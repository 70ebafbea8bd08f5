"""Wordings of the training notes, each model-linked to a concept of the shipped content, or none.

A table's columns are the wording, its relation to the concept, the code, and the concept's name.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from notecoder.terminologies.stores.words import NormTokens, norm_tokens_of, words_of
from notecoder.terminologies.value_sets.value_set import Match, ValueSet

#: The third relation is "broader": the concept is true of the wording, and says less.
SAME, NONE = "same", "none"


class Link(NamedTuple):
    relation: str
    code: str

    def match_in(self, value_set: ValueSet) -> Match | None:
        row = value_set.store.row(self.code) if self.code else None
        return None if row is None else value_set.match(row)


Links = dict[NormTokens, Link]


@cache
def links(table: str) -> Links:
    """`table` is "problems", "procedures" or "tests"."""
    lines = Path(__file__).with_name(f"{table}.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    return {norm_tokens_of(words_of(row[0])): Link(row[1], row[2]) for row in rows}
