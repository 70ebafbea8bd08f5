"""Writes a grammar as context-free rules for compact JSON, with keys in the grammar's order.

Each literal is one token of JSON. A lexer that takes the longest match then never goes astray.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator

import simplejson

from notecoder.common.json import Json
from notecoder.profiles.export.names import plain_name
from notecoder.profiles.export.regexes import repeated
from notecoder.profiles.grammar.nodes import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Items,
    Member,
    Mixed,
    Node,
    Object,
    Pattern,
    Rule,
    Slot,
)

#: No JSON holds this, so a choice with no options allows nothing.
_NOTHING = '"\\u0001"'
_EMPTY = ' ""'
#: The part that an ordered array has reached, each part's count so far, and the total.
_State = tuple[int, tuple[int, ...], int]


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def either(options: list[str]) -> str:
    return options[0] if len(options) == 1 else f"({' | '.join(options) or _NOTHING})"


class RuleWriter(ABC):
    START: str
    DEFINES: str

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._lines: list[str] = []
        self._taken = {self.START}
        self._of_body: dict[str, str] = {}
        self._of_rule: dict[str, str] = {}
        self._unwritten: list[str] = []

    @abstractmethod
    def pattern(self, node: Pattern) -> str: ...

    def slot(self, node: Slot) -> str:
        return self.node(node.otherwise or Choice(()))

    def text_of(self, value: Json) -> str:
        return simplejson.dumps(value, ensure_ascii=False)

    def write(self) -> str:
        self.add(self.START, self.node(self._grammar.start))
        while self._unwritten:
            rule = self._unwritten.pop()
            self.add(self._of_rule[rule], self.node(self._grammar.rules[rule]))
        return (
            "\n".join(
                sorted(self._lines, key=lambda line: not line.startswith(self.START + self.DEFINES))
            )
            + "\n"
        )

    def add(self, name: str, body: str) -> None:
        self._lines.append(f"{name}{self.DEFINES}{body}")

    def new_name(self, stem: str) -> str:
        self._taken.add(name := f"{stem}-{len(self._taken)}")
        return name

    def define(self, stem: str, body: str) -> str:
        if body not in self._of_body:
            self._of_body[body] = self.new_name(stem)
            self.add(self._of_body[body], body)
        return self._of_body[body]

    def node(self, node: Node) -> str:
        match node:
            case Fixed():
                return self._value(node.value)
            case Pattern():
                return self.pattern(node)
            case Choice():
                return either([self.node(option) for option in node.options])
            case Array():
                return self._array(node)
            case Mixed():
                return self._mixed(node)
            case Items():
                return _listed("[]", [self.node(item) for item in node.items])
            case Object():
                return self.define("object", f'"{{" {self._members(node.members)} "}}"')
            case Slot():
                return self.slot(node)
            case Rule():
                return self._rule(node.name)

    def _rule(self, rule: str) -> str:
        if rule not in self._of_rule:
            self._of_rule[rule] = plain_name(rule, self._taken).lower()
            self._unwritten.append(rule)
        return self._of_rule[rule]

    def _key(self, key: str) -> str:
        return literal(f"{self.text_of(key)}:")

    def _value(self, value: Json) -> str:
        if isinstance(value, dict):
            return _listed(
                "{}", [f"{self._key(key)} {self._value(item)}" for key, item in value.items()]
            )
        if isinstance(value, list):
            return _listed("[]", list(map(self._value, value)))
        return literal(self.text_of(value))

    def _array(self, node: Array) -> str:
        item = self.define("item", self.node(node.item))
        most = None if node.max_items is None else node.max_items - 1
        more = [] if most == 0 else [repeated(f'("," {item})', node.min_items - 1, most)]
        return self.define("array", " ".join(['"["', item, *more, '"]"']))

    def _mixed(self, node: Mixed) -> str:
        """One rule for each count of the parts so far that can still lead to a whole array."""
        items = [self.define("item", self.node(part.item)) for part in node.parts]
        start: _State = (0, (0,) * len(items), 0)
        names, pending = {start: self.new_name("items")}, [start]
        for state in pending:
            options = []
            for at, after in _steps(node, state):
                if after not in names and any(_steps(node, after)):
                    names[after] = self.new_name("items")
                    pending.append(after)
                may_end = after[2] >= node.min_items and not _lacking(node, after)
                more = f' ("," {names[after]}){"?" * may_end}' if after in names else ""
                options += [items[at] + more] if more or may_end else []
            self.add(names[state], either(options))
        return f'"[" {names[start]} "]"'

    def _members(self, members: tuple[Member, ...]) -> str:
        # Any member up to the first required one can open the object. Commas follow from there.
        openings: list[str] = []
        rest = ""
        for member in reversed(members):
            values = {
                key: f"{self._key(key)} {self.node(node)}" for key, node in member.keys.items()
            }
            forms = [' "," '.join(values[key] for key in form) for form in member.forms()]
            own = either(forms) if member.required else self.define("member", " | ".join(forms))
            if member.required:
                openings, rest = [own + rest], f' "," {own}{rest}'
            else:
                openings.append(own + rest)
                # With no brackets or "?", for each of which llguidance uses up one of its symbols.
                rest = " " + self.define("rest", f'"," {own}{rest} |{rest or _EMPTY}')
        return either(openings)


def _listed(brackets: str, items: list[str]) -> str:
    return " ".join((literal(brackets[0]), ' "," '.join(items), literal(brackets[1])))


def _lacking(node: Mixed, state: _State) -> int:
    first, counts, _ = state
    pairs = zip(node.parts[first:], counts[first:], strict=True)
    return sum(max(0, part.min_items - count) for part, count in pairs)


def _steps(node: Mixed, state: _State) -> Iterator[tuple[int, _State]]:
    """Counts stop where more makes no difference, so that the states are few."""
    first, counts, total = state
    for at, part in enumerate(node.parts[first:], first):
        if counts[at] != part.max_items:
            after = [0] * len(counts) if node.ordered else list(counts)
            after[at] = min(counts[at] + 1, part.max_items or part.min_items)
            reached = (
                at if node.ordered else 0,
                tuple(after),
                min(total + 1, node.max_items or node.min_items),
            )
            if node.max_items is None or total + 1 + _lacking(node, reached) <= node.max_items:
                yield at, reached
        if node.ordered and counts[at] < part.min_items:
            return
