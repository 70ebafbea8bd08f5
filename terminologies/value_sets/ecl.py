"""SNOMED CT's Expression Constraint Language: hierarchy operators, member-of, AND, OR and MINUS."""

import re
from typing import NoReturn

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.terminologies.stores.links import IN, OUT
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.value_sets import hierarchy
from notecoder.terminologies.value_sets.faults import InvalidSetError, UnsupportedError

MAX_LENGTH = 200_000
MAX_DEPTH = 50
_TOKEN = re.compile(r"\s+|/\*.*?\*/|\|[^|]*\||(\d+|[A-Za-z]+|<<!?|>>!?|[<>]!?|!![<>]|\{\{|.)", re.S)
#: For each operator: its direction, whether it takes one step only, and whether it keeps its own.
_HIERARCHY = {
    spelling: (direction, near, keeps)
    for direction, sign, far_word, near_word in (
        (IN, "<", "descendant", "child"),
        (OUT, ">", "ancestor", "parent"),
    )
    for near, keeps in ((False, False), (False, True), (True, False), (True, True))
    for spelling in (
        sign * (1 + keeps) + "!" * near,
        (near_word if near else far_word) + "orself" * keeps + "of",
    )
}
_JOINS = {"and": "and", ",": "and", "or": "or", "minus": "minus"}
_NOT_SUPPORTED = {
    ":": "refinements",
    ".": "dotted attributes",
    "{{": "filters and history supplements",
    "[": "reference set fields",
    "#": "alternate identifiers",
    "!!>": "top of set",
    "!!<": "bottom of set",
}


def select(store: Store, expression: str) -> Numbers:
    """A mask of the store's rows."""
    if len(expression) > MAX_LENGTH:
        raise InvalidSetError(f"An ECL expression may have up to {MAX_LENGTH:,} characters.")
    parser = _Parser(store, expression)
    mask = parser.expression(0)
    parser.expect("")
    return mask


class _Parser:
    def __init__(self, store: Store, expression: str) -> None:
        self._store = store
        found = [(m[1].lower(), m.start() + 1) for m in _TOKEN.finditer(expression) if m[1]]
        for token, place in found:
            if token in _NOT_SUPPORTED:
                raise UnsupportedError(
                    f"ECL {_NOT_SUPPORTED[token]} are not supported ('{token}' at character "
                    f"{place}). Hierarchy operators, ^, AND, OR and MINUS are."
                )
        self._tokens = [("", len(expression) + 1), *reversed(found)]

    def expression(self, depth: int) -> Numbers:
        if depth > MAX_DEPTH:
            self._refuse(f"brackets nest more than {MAX_DEPTH} deep")
        mask, first = self._operand(depth), None
        while join := _JOINS.get(self._next):
            if first and (join != first or join == "minus"):
                self._refuse("brackets must say which of these operators comes first")
            first = join
            self._tokens.pop()
            other = self._operand(depth)
            mask = mask | other if join == "or" else mask & (other if join == "and" else ~other)
        return mask

    def expect(self, token: str) -> None:
        if self._next != token:
            self._refuse(f"'{token}' is missing" if token else f"'{self._next}' is out of place")
        self._tokens.pop()

    @property
    def _next(self) -> str:
        return self._tokens[-1][0]

    def _take(self, *tokens: str) -> str | None:
        return self._tokens.pop()[0] if self._next in tokens else None

    def _operand(self, depth: int) -> Numbers:
        operator = self._take(*_HIERARCHY)
        member_of = self._take("^", "memberof")
        if operator:
            hierarchy.require_hierarchy(self._store)
        mask = self._focus(depth)
        if member_of:
            mask = hierarchy.members(self._store, mask)
        if operator is None:
            return mask
        direction, near, keeps = _HIERARCHY[operator]
        related = hierarchy.relatives(self._store, mask, direction, near=near)
        return related | mask if keeps else related

    def _focus(self, depth: int) -> Numbers:
        if self._take("*", "any"):
            return np.ones(len(self._store), bool)
        if self._take("("):
            mask = self.expression(depth + 1)
            self.expect(")")
            return mask
        if not self._next.isdecimal():
            self._refuse("a concept id, * or ( is missing")
        return hierarchy.only(self._store, self._tokens.pop()[0])

    def _refuse(self, cause: str) -> NoReturn:
        raise InvalidSetError(f"Not valid ECL at character {self._tokens[-1][1]}: {cause}.")
