"""A model's tokenizer, as llguidance and the token tries need it."""

import hashlib
from typing import Any

import llguidance.hf
import numpy as np

from notecoder.decoding.lark import json_text

#: How many vocabularies one grammar can hold.
MAX_VOCABULARIES = 16


class Tokenizer:
    def __init__(self, source: Any, logit_count: int) -> None:
        """`source` is a fast tokenizer of transformers. A model may have more logits than it."""
        self._source = source
        self.size = min(len(source), logit_count)
        self.first_marker = max(len(source), logit_count)
        self.guidance = llguidance.hf.from_tokenizer(source, self.first_marker + MAX_VOCABULARIES)
        self.digest = hashlib.sha256(source.backend_tokenizer.to_str().encode()).hexdigest()[:16]
        #: Tokens that close a string: a quote alone, or joined to what follows it.
        self.closing = np.array([n for n in range(self.size) if self.decode([n]).startswith(b'"')])
        # Some tokenizers add a start token to each text, and their models depend on it.
        bos = source.bos_token_id
        self.start: list[int] = [bos] if source.encode("a")[0] == bos else []

    def encode(self, text: str) -> list[int]:
        """Text stays text, even where it spells a control token."""
        tokens: list[int] = self._source.encode(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return tokens

    def encode_term(self, term: str) -> list[int]:
        """A term as it stands right after an opening quote: escaped, with no space before it."""
        return self.guidance.tokenize_str(json_text(term)[1:-1])

    def decode(self, tokens: list[int]) -> bytes:
        return self.guidance.decode_bytes(tokens)
