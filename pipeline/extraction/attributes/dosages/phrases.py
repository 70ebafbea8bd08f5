"""Groups tokens into the longest phrases that the grammar has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import lark

from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.dosages.tokens import Token

#: Each phrase is found by a deterministic parse of at most this many tokens, so cost is linear.
_LONGEST = 16


@dataclass(frozen=True, slots=True)
class Phrase:
    #: A rule's name, in lower case, or the kind of a token that stands alone.
    kind: str
    tokens: tuple[Token, ...]

    @property
    def start(self) -> int:
        return min(each.start for each in self.tokens)

    @property
    def end(self) -> int:
        return max(each.end for each in self.tokens)

    @property
    def first(self) -> Token:
        return self.tokens[0]

    def token(self, *kinds: str) -> Token | None:
        return next((each for each in self.tokens if each.kind in kinds), None)


def phrases_of(tokens: Sequence[Token]) -> Iterator[Phrase]:
    kinds, at = tuple(token.kind for token in tokens), 0
    while at < len(tokens):
        kind, size = _longest(kinds[at : at + _LONGEST])
        # In "days 2-5, 250 mg" the last number is the next phrase's.
        if kind == "day_numbers" and kinds[at + size : at + size + 1] in (("UNIT",), ("FORM",)):
            kind, size = _longest(kinds[at : at + size - 1])
        yield Phrase(kind, tuple(tokens[at : at + size]))
        at += size


@cache
def _parser() -> lark.Lark:
    return lark.Lark(WordLists(__file__).text, parser="lalr", lexer="basic")


@lru_cache(maxsize=4096)
def _longest(kinds: tuple[str, ...]) -> tuple[str, int]:
    parser, viable = _parser().parse_interactive(), 0
    while viable < len(kinds):
        try:
            parser.feed_token(lark.Token(kinds[viable], ""))
        except lark.UnexpectedToken:
            break
        viable += 1
    rules = ((_rule(kinds[:size]), size) for size in range(viable, 0, -1))
    return next(((rule, size) for rule, size in rules if rule), (kinds[0], 1))


@lru_cache(maxsize=4096)
def _rule(kinds: tuple[str, ...]) -> str | None:
    parser = _parser().parse_interactive()
    try:
        for kind in kinds:
            parser.feed_token(lark.Token(kind, ""))
        return str(parser.feed_token(lark.Token("$END", "")).data)
    except lark.UnexpectedToken:
        return None
