"""Tracks one document through its grammar: llguidance for structure, a token trie in a slot.

Where a slot is one of several options, or a term is the start of a longer one, the text so far has
several readings. A token is allowed if any of them takes it.
"""

from typing import NamedTuple

import numpy as np
import simplejson
from llguidance import LLMatcher

from notecoder.common.columns import Numbers
from notecoder.common.json import Json
from notecoder.generation.decoding.bitmasks import tokens_in, union_of
from notecoder.generation.decoding.compiled import Compiled
from notecoder.generation.decoding.settings import DecodingError
from notecoder.generation.decoding.vocabulary import Vocabulary
from notecoder.terminologies.tries.token_trie import NO_VALUE, ROOT


class _Term(NamedTuple):
    """The entry that the tokens from `first` up to `last` spell, and the terms before it."""

    vocabulary: Vocabulary
    entry: int
    first: int
    last: int
    before: "_Term | None"


class _Reading(NamedTuple):
    parser: LLMatcher
    #: How many tokens the parser has taken.
    depth: int = 0
    terms: _Term | None = None
    #: The vocabulary whose term is being spelled, from the token at `first`.
    slot: Vocabulary | None = None
    node: int = ROOT
    first: int = 0


class Mark(NamedTuple):
    """A place to roll back to."""

    length: int
    readings: list[_Reading]
    may_branch: bool


class Matcher:
    def __init__(self, compiled: Compiled, lead: bytes = b"") -> None:
        """`lead` is text that comes before the document: the end of a prompt that is healed."""
        self.compiled = compiled
        self.tokenizer = compiled.tokenizer
        #: Everything written so far, as the model reads it.
        self.tokens: list[int] = []
        self._lead = lead
        self._readings = [_Reading(compiled.parser(lead))]
        self._depths: dict[LLMatcher, int] = {}
        #: Whether a quote was just written, so that a slot may start here.
        self._may_branch = False
        self._mask: bytes | None = None

    @property
    def finished(self) -> bool:
        return any(each.slot is None and each.parser.is_stopped() for each in self._readings)

    @property
    def candidates(self) -> Vocabulary | None:
        """The vocabulary with priors whose term must come next."""
        [first, *others] = self._readings
        at_start = first.slot and first.slot.priors and first.node == ROOT and not others
        return first.slot if at_start else None

    def bitmask(self) -> bytes:
        """Token `n` is allowed if bit `n % 8` of byte `n // 8` is set."""
        if self._mask is None:
            if self._may_branch:
                self._branch()
            readings = self._readings
            if len(readings) == 1:
                self._mask = self._mask or self._mask_of(readings[0])
            else:
                self._mask = union_of(list(map(self._mask_of, readings)))
        return self._mask

    def allowed(self) -> Numbers:
        tokens = tokens_in(self.bitmask(), self.tokenizer.size)
        if not len(tokens):
            raise DecodingError("No token is allowed here: a vocabulary is empty.")
        return tokens

    def consume(self, token: int) -> None:
        """Raises `DecodingError`, and changes nothing, if the token is not allowed."""
        if self._may_branch:
            self._branch()
        after: list[_Reading] = []
        for reading in self._readings:
            parser, depth, terms, slot, node, first = reading
            if slot is None:
                if self._parser_takes(parser, token):
                    self._depths[parser] = depth + 1
                    after.append(_Reading(parser, depth + 1, terms))
            elif (child := slot.trie.child(node, token)) is not None:
                entry, goes_on = slot.trie.ending(child)
                if entry != NO_VALUE:
                    # The closing quote is no child's token, so these two never share a next one.
                    term = _Term(slot, entry, first, len(self.tokens) + 1, terms)
                    after.append(_Reading(parser, depth, term))
                if goes_on:
                    after.append(_Reading(parser, depth, terms, slot, child, first))
        if not after:
            raise DecodingError("The constraint does not allow this token here.")
        self._readings, self._mask = after, None
        self.tokens.append(token)
        self._may_branch = bool(self.compiled.vocabularies) and token in self.tokenizer.opening

    def consume_term(self, tokens: list[int]) -> None:
        """A whole term, which ends even if a longer one starts with it."""
        for token in tokens:
            self.consume(token)
        self._readings, self._mask = self._readings[:1], None

    def jump_forward(self) -> None:
        """Write whatever is forced, up to the next open choice or the end."""
        while not self.finished:
            if self._may_branch:
                self._branch()
            if not (forced := self._forced()):
                return
            for token in forced:
                if token >= self.tokenizer.first_marker:
                    self._may_branch = True
                    break
                self.consume(token)

    def held_back(self) -> bytes:
        """Forced text that `jump_forward` leaves, as the next token may join it to more."""
        [first, *others] = self._readings
        return b"" if others or first.slot else first.parser.compute_ff_bytes()

    def mark(self) -> Mark:
        return Mark(len(self.tokens), self._readings, self._may_branch)

    def roll_back(self, mark: Mark) -> None:
        """To a mark that was made on the way here."""
        depths = {reading.parser: reading.depth for reading in mark.readings}
        for parser, depth in depths.items():
            if steps := self._depths.get(parser, 0) - depth:
                parser.rollback(steps)
        self._depths = depths
        del self.tokens[mark.length :]
        self._readings, self._may_branch, self._mask = mark.readings, mark.may_branch, None

    def copy(self) -> "Matcher":
        twin = object.__new__(Matcher)
        twin.__dict__ = self.__dict__.copy()
        parsers = {old: old.deep_copy() for old in {each.parser for each in self._readings}}
        twin._readings = [each._replace(parser=parsers[each.parser]) for each in self._readings]
        twin._depths = {each.parser: each.depth for each in twin._readings}
        twin.tokens = self.tokens.copy()
        return twin

    def release(self) -> None:
        """Hand the parser on to the next document. This matcher is of no more use."""
        self.compiled.keep(self._lead, self._readings.pop().parser)

    def text(self) -> str:
        """What the model wrote."""
        return self._spelled(self.tokens)[len(self._lead) :].decode(errors="replace")

    def value(self) -> Json:
        """Of a finished document. Each term's value stands in place of the string that was read."""
        if not self.compiled.is_json:
            return self.text()
        term = next(each for each in self._readings if each.parser.is_stopped()).terms
        parts, end = list[bytes](), len(self.tokens)
        while term:
            parts.append(self._spelled(self.tokens[term.last : end])[1 : -1 if parts else None])
            parts.append(simplejson.dumps(term.vocabulary.value_of(term.entry)).encode())
            end, term = term.first, term.before
        parts.append(self._spelled(self.tokens[:end])[len(self._lead) : -1 if parts else None])
        try:
            return simplejson.loads(b"".join(reversed(parts)), use_decimal=True)
        except (ValueError, ArithmeticError, RecursionError):
            raise DecodingError("The answer nests too deep, or has too long a number.") from None

    def _spelled(self, tokens: list[int]) -> bytes:
        return self.tokenizer.decode([t for t in tokens if t not in self.tokenizer.ends])

    def _parser_takes(self, parser: LLMatcher, token: int) -> bool:
        # A parser that is given a wrong token stays in error, so it is asked first.
        if self._mask is None or len(self._readings) > 1:
            return parser.try_consume_tokens([token]) == 1
        return bool(self._mask[token >> 3] >> (token & 7) & 1) and parser.consume_token(token)

    def _mask_of(self, reading: _Reading) -> bytes:
        if reading.slot is not None:
            return reading.slot.bitmask(reading.node, self.tokenizer.mask_bytes)
        return self._parser_mask(reading.parser)[: self.tokenizer.mask_bytes]

    def _parser_mask(self, parser: LLMatcher) -> bytes:
        mask = parser.compute_bitmask()
        if parser.is_error():
            raise DecodingError(f"The grammar failed ({parser.stop_reason()}).")
        return mask

    def _forced(self) -> list[int]:
        if len(self._readings) > 1 or self.candidates:
            return []
        [reading] = self._readings
        if reading.slot is None:
            return reading.parser.compute_ff_tokens()
        tokens = reading.slot.trie.next_tokens(reading.node)
        return [int(tokens[0])] if len(tokens) == 1 else []

    def _branch(self) -> None:
        """Give each slot that may start here a reading of its own."""
        size, readings = self.tokenizer.mask_bytes, []
        for reading in self._readings:
            if reading.slot is not None:
                readings.append(reading)
                continue
            mask = self._parser_mask(reading.parser)
            if not mask[size:].strip(b"\0"):
                readings.append(reading)
                self._mask = mask[:size] if len(self._readings) == 1 else None
                continue
            numbers = tokens_in(mask[size:], len(self.compiled.vocabularies)).tolist()
            goes_on = bool(np.frombuffer(mask, np.uint32, size // 4).any())
            readings += [reading] * goes_on
            for number in numbers:
                parser = reading.parser
                if goes_on or number != numbers[-1]:
                    parser = parser.deep_copy()
                parser.consume_token(self.tokenizer.first_marker + number)
                depth = self._depths[parser] = reading.depth + 1
                slot = self.compiled.vocabularies[number]
                readings.append(
                    _Reading(parser, depth, reading.terms, slot, ROOT, len(self.tokens))
                )
        self._readings, self._may_branch = readings, False
