"""Writes a grammar in llguidance's Lark dialect.

A vocabulary slot becomes a JSON string around one marker token, at which the matcher hands over
to a token trie.
"""

import json
import re
from collections.abc import Mapping

import simplejson

from notecoder.profiles.grammar import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Items,
    Json,
    Member,
    Node,
    Object,
    Pattern,
    Rule,
    Slot,
)

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
# Control tokens are spelled <|like this|> or [LIKE_THIS], and some tokenizers lack rare bytes.
_UNSAFE = re.compile(r"<(?=[^\s\d=])|\[(?=[/A-Z_]{3,}\])|[^ -~\u00c0-\u017f]")


class _Text(str):
    """Literal text, as against a piece of Lark."""


_Pieces = list[str]


def json_text(value: Json) -> str:
    """Compact JSON in which no string can be read as one of the model's control tokens."""
    text = simplejson.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _JSON_STRING.sub(lambda string: _UNSAFE.sub(_escaped, string[0]), text)


def _escaped(letter: re.Match[str]) -> str:
    units = letter[0].encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)


def to_lark(grammar: Grammar, markers: Mapping[str, int]) -> str:
    """`markers` gives the marker token of each vocabulary."""
    return _Writer(grammar, markers).write()


def _joined(pieces: _Pieces) -> str:
    merged: _Pieces = []
    for piece in pieces:
        if merged and isinstance(piece, _Text) and isinstance(merged[-1], _Text):
            piece = _Text(merged.pop() + piece)
        merged.append(piece)
    return " ".join(
        json.dumps(p, ensure_ascii=False) if isinstance(p, _Text) else p for p in merged
    )


def _either(options: list[_Pieces]) -> _Pieces:
    return options[0] if len(options) == 1 else [f"({' | '.join(map(_joined, options))})"]


class _Writer:
    def __init__(self, grammar: Grammar, markers: Mapping[str, int]) -> None:
        self._grammar = grammar
        self._markers = markers
        self._lines: list[str] = []
        self._rule_names: dict[str, str] = {}
        self._unwritten: list[str] = []

    def write(self) -> str:
        start = f"start: {_joined(self._node(self._grammar.start))}"
        while self._unwritten:
            rule = self._unwritten.pop()
            body = _joined(self._node(self._grammar.rules[rule]))
            self._lines.append(f"{self._rule_names[rule]}: {body}")
        return "\n".join([start, *self._lines])

    def _define(self, prefix: str, body: str) -> str:
        name = f"{prefix}{len(self._lines)}"
        self._lines.append(f"{name}: {body}")
        return name

    def _node(self, node: Node) -> _Pieces:
        match node:
            case Fixed():
                return [_Text(json_text(node.value))]
            case Pattern():
                return self._pattern(node)
            case Choice():
                return _either([self._node(option) for option in node.options])
            case Array():
                item = self._define("item", _joined(self._node(node.item)))
                most = "" if node.max_items is None else node.max_items - 1
                more = [] if most == 0 else [f'("," {item}){{{node.min_items - 1},{most}}}']
                return [_Text("["), item, *more, _Text("]")]
            case Items():
                items = [piece for item in node.items for piece in (_Text(","), *self._node(item))]
                return [_Text("["), *items[1:], _Text("]")]
            case Object():
                return [_Text("{"), *self._members(node.members), _Text("}")]
            case Slot():
                return [_Text('"'), f"<[{self._markers[node.vocabulary]}]>", _Text('"')]
            case Rule():
                if node.name not in self._rule_names:
                    self._rule_names[node.name] = f"rule{len(self._rule_names)}"
                    self._unwritten.append(node.name)
                return [self._rule_names[node.name]]

    def _pattern(self, pattern: Pattern) -> _Pieces:
        regex = pattern.regex.replace("/", r"\/")
        # Free text is generated without the characters that JSON would have to escape.
        body = rf'/{regex}/ & /[^"\\\x00-\x1f]{{1,{pattern.max_length}}}/'
        if pattern.kind == "number":
            return [self._define("NUMBER", body)]
        return [self._define("STRING", rf'"\"" ({body}) "\""')]

    def _members(self, members: tuple[Member, ...]) -> _Pieces:
        written = [
            _either([[_Text(f"{json_text(key)}:"), *self._node(node)] for key, node in keys])
            for keys in (member.keys.items() for member in members)
        ]
        # Any member up to the first required one can open the object. Commas follow from there.
        openings: list[_Pieces] = []
        rest: _Pieces = []
        for member, pieces in reversed(list(zip(members, written, strict=True))):
            if member.required:
                openings = [pieces + rest]
                rest = [_Text(","), *pieces, *rest]
            else:
                name = self._define("member", _joined(pieces))
                openings.append([name, *rest])
                rest = [self._define("rest", _joined([f'("," {name})?', *rest]))]
        return _either(openings)
