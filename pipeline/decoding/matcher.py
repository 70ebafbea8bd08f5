"""Tracks one document through its grammar: llguidance for structure, a token trie in a slot."""

from collections.abc import Mapping

import numpy as np
import simplejson
from llguidance import LLMatcher, LLParserLimits

from notecoder.decoding.lark import to_lark
from notecoder.decoding.tokenizer import MAX_VOCABULARIES, Tokenizer
from notecoder.decoding.vocabulary import Pick, Vocabulary
from notecoder.profiles.grammar import Grammar, Json
from notecoder.terminologies.columns import Numbers
from notecoder.terminologies.errors import NotecoderError
from notecoder.terminologies.token_trie import NO_VALUE, ROOT

#: Stands among a slot's allowed tokens for "the term ends here".
END_OF_TERM = -1
# A grammar holds text from the note, and llguidance's full errors would print it.
_LIMITS = LLParserLimits(verbose_errors=False)


class DecodingError(NotecoderError):
    pass


class Matcher:
    def __init__(
        self, tokenizer: Tokenizer, grammar: Grammar, vocabularies: Mapping[str, Vocabulary]
    ) -> None:
        if len(vocabularies) > MAX_VOCABULARIES:
            raise DecodingError(f"a grammar holds at most {MAX_VOCABULARIES} vocabularies")
        self._tokenizer = tokenizer
        self._vocabularies = list(vocabularies.values())
        markers = {name: tokenizer.first_marker + n for n, name in enumerate(vocabularies)}
        lark = to_lark(grammar, markers)
        self._structure = LLMatcher(tokenizer.guidance, lark, log_level=0, limits=_LIMITS)
        self._node = ROOT
        self._probability = 1.0
        self._document = bytearray()
        self._drop_quote = False
        #: The vocabulary whose term is being spelled, if any.
        self.slot: Vocabulary | None = None
        #: Everything written so far, as the model reads it.
        self.tokens: list[int] = []
        self.picks: list[Pick] = []
        self._raise_if_failed()

    @property
    def finished(self) -> bool:
        return self.slot is None and self._structure.is_stopped()

    def jump_forward(self) -> None:
        """Write whatever is forced, up to the next open choice or the end."""
        while not self.finished:
            if self.slot is not None:
                if len(self.slot.priors or ()) > 1:
                    return
                allowed = self.allowed()
                forced = allowed.tolist() if len(allowed) == 1 else []
            else:
                forced = self._structure.compute_ff_tokens()
            if not forced:
                return
            for token in forced:
                self.consume(token)
                if self.slot is not None:
                    break

    def allowed(self) -> Numbers:
        if self.slot is not None:
            tokens = self.slot.trie.next_tokens(self._node)
            if self.slot.trie.value[self._node] != NO_VALUE:
                return np.append(tokens, END_OF_TERM)
        else:
            mask = np.frombuffer(self._structure.compute_logit_bias(), np.uint8)
            self._raise_if_failed()
            tokens = np.flatnonzero(mask[: self._tokenizer.size])
        if not len(tokens):
            raise DecodingError("no token is allowed here: a vocabulary is empty")
        return tokens

    def consume(self, token: int, probability: float = 1.0) -> None:
        if self.slot is None:
            self._consume_structure(token)
            return
        self._probability *= probability
        if token == END_OF_TERM:
            self.end_term(Pick(int(self.slot.trie.value[self._node]), self._probability))
            return
        child = self.slot.trie.child(self._node, token)
        if child is None:
            raise DecodingError("the token is not allowed in this slot")
        self._node = child
        self.tokens.append(token)

    def end_term(self, pick: Pick) -> None:
        """Put the entry's value in the document, in place of the string that the model reads."""
        assert self.slot is not None
        self._document[-1:] = simplejson.dumps(self.slot.value_of(pick.entry)).encode()
        self._drop_quote = True
        self.picks.append(pick)
        self.slot = None

    def value(self) -> Json:
        return simplejson.loads(bytes(self._document), use_decimal=True)

    def _consume_structure(self, token: int) -> None:
        self._structure.consume_token(token)
        self._raise_if_failed()
        if token >= self._tokenizer.first_marker:
            self.slot = self._vocabularies[token - self._tokenizer.first_marker]
            self._node, self._probability = ROOT, 1.0
            return
        self.tokens.append(token)
        self._document += self._tokenizer.decode([token])[self._drop_quote :]
        self._drop_quote = False

    def _raise_if_failed(self) -> None:
        if self._structure.is_error():
            raise DecodingError(f"the grammar failed ({self._structure.stop_reason()})")
