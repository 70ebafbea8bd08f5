"""A constraint in the form that a matcher runs: Lark for llguidance, and tries for its slots."""

import copy
import json
from collections.abc import Mapping, Sequence

from llguidance import LLMatcher, LLParserLimits

from notecoder.generation.decoding.lark import to_lark
from notecoder.generation.decoding.settings import DecodingError
from notecoder.generation.decoding.tokenizer import MAX_VOCABULARIES, Tokenizer
from notecoder.generation.decoding.vocabulary import Vocabulary
from notecoder.profiles.export.rules import literal
from notecoder.profiles.grammar.nodes import Grammar

# A grammar may hold text from the note, and llguidance's full errors would print it.
LIMITS = LLParserLimits(verbose_errors=False, initial_lexer_fuel=20_000_000)
_MOST_SPARE = 32


class Compiled:
    def __init__(
        self,
        tokenizer: Tokenizer,
        lark: str,
        vocabularies: Sequence[Vocabulary] = (),
        is_json: bool = True,
    ) -> None:
        self.tokenizer = tokenizer
        self.vocabularies = vocabularies
        #: Other text has no last bracket, so the model's end token is part of it.
        self.is_json = is_json
        self._lark = lark
        self._spare: dict[bytes, list[LLMatcher]] = {}

    @classmethod
    def of(
        cls,
        tokenizer: Tokenizer,
        grammar: Grammar,
        vocabularies: Mapping[str, Vocabulary] | None = None,
        pieces: Mapping[str, str] | None = None,
    ) -> "Compiled":
        """A slot stands for the vocabulary of its name, or for the piece of Lark."""
        vocabularies = vocabularies or {}
        if len(vocabularies) > MAX_VOCABULARIES:
            raise DecodingError(f"A constraint holds at most {MAX_VOCABULARIES} vocabularies.")
        markers = {name: tokenizer.first_marker + n for n, name in enumerate(vocabularies)}
        return cls(tokenizer, to_lark(grammar, markers, pieces), list(vocabularies.values()))

    def with_vocabularies(self, *vocabularies: Vocabulary) -> "Compiled":
        """The same grammar, which shares its used parsers with this one."""
        twin = copy.copy(self)
        twin.vocabularies = vocabularies
        return twin

    def parser(self, lead: bytes) -> LLMatcher:
        """At its start. It takes the text `lead`, and then a document."""
        if spare := self._spare.get(lead):
            return spare.pop()
        source = self._lark
        if lead:
            outer = {"lark_grammar": f"start: {literal(lead.decode())} @body"}
            source = json.dumps({"grammars": [outer, {"name": "body", "lark_grammar": source}]})
        parser = LLMatcher(self.tokenizer.guidance, source, log_level=0, limits=LIMITS)
        if parser.is_error():
            cause = parser.get_error().strip().partition("\n")[0]
            raise DecodingError(f"The constraint cannot be compiled: {cause}")
        return parser

    def keep(self, lead: bytes, parser: LLMatcher) -> None:
        """A used parser is the faster one: its lexer has built the states that it met."""
        if sum(map(len, self._spare.values())) < _MOST_SPARE and parser.reset():
            self._spare.setdefault(lead, []).append(parser)
