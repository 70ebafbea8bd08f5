"""Lark as llguidance reads it, and GBNF as llama.cpp and XGrammar do."""

from collections.abc import Iterable

from notecoder.profiles.export.regexes import Letters, parsed, written
from notecoder.profiles.export.rules import RuleWriter, either, literal
from notecoder.profiles.grammar.nodes import Pattern

_QUOTE = literal('"')
_ANY = Letters(frozenset()).inverse()


class LarkWriter(RuleWriter):
    START, DEFINES = "start", ": "

    def pattern(self, node: Pattern) -> str:
        return self.terminal(node, written(parsed(node.regex), self._one_of))

    def terminal(self, node: Pattern, body: str) -> str:
        if node.kind == "number":
            return self.define("NUMBER", body)
        if node.excluded:
            texts = (literal(self.text_of(each)[1:-1]) for each in sorted(node.excluded))
            body = f"({body}) & ~({' | '.join(texts)})"
        return self.define("STRING", f"{_QUOTE} ({body}) {_QUOTE}")

    def _one_of(self, letters: Letters) -> str:
        plain = [f"/{letters.plain()}/"] if letters.plain() else []
        return self.define("LETTER", either([*plain, *map(literal, letters.escapes())]))


class GbnfWriter(RuleWriter):
    START, DEFINES = "root", " ::= "

    def pattern(self, node: Pattern) -> str:
        if node.excluded:
            return self.define("string", f"{_QUOTE} {self._other_than(node.excluded, True)}")
        body = written(parsed(node.regex), self._one_of)
        return self.define(
            node.kind, f"{_QUOTE} {body} {_QUOTE}" if node.kind == "string" else body
        )

    def _one_of(self, letters: Letters) -> str:
        options = [*filter(None, [letters.plain()]), *map(literal, letters.escapes())]
        return options[0] if len(options) == 1 else self.define("letter", either(options))

    def _other_than(self, texts: Iterable[str], is_start: bool = False) -> str:
        """The rest of a string that is none of these. GBNF cannot join that with its format."""
        after: dict[str, list[str]] = {}
        for text in sorted(texts):
            after.setdefault(text[:1], []).append(text[1:])
        ends = [] if after.pop("", None) or is_start else [_QUOTE]
        others = self._one_of(Letters(_ANY.ascii - set(after), wide=True))
        goes_on = [
            f"{literal(self.text_of(first)[1:-1])} {self._other_than(rest)}"
            for first, rest in after.items()
        ]
        return self.define(
            "other", " | ".join([*ends, f"{others} {self._one_of(_ANY)}* {_QUOTE}", *goes_on])
        )
