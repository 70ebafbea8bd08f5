"""A model's tokenizer, as llguidance and the token tries need it."""

import hashlib
import json
import string
from typing import Any

import numpy as np
from llguidance import LLTokenizer

from notecoder.decoding.lark import json_text

#: How many vocabularies one grammar can hold.
MAX_VOCABULARIES = 16
_SPACE_MARK = "▁"
_JSON_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " "


class Tokenizer:
    def __init__(self, source: Any, logit_count: int) -> None:
        """`source` is a fast tokenizer of transformers. A model may have more logits than it."""
        self._source = source
        self.size = min(len(source), logit_count)
        self.first_marker = max(len(source), logit_count)
        definition = _for_guidance(source.backend_tokenizer.to_str())
        size = self.first_marker + MAX_VOCABULARIES
        self.guidance = LLTokenizer(definition, n_vocab=size, eos_token=source.eos_token_id)
        self.digest = hashlib.sha256(definition.encode()).hexdigest()[:16]
        if self._spelling(_JSON_CHARACTERS) is None:
            raise ValueError("its tokenizer cannot write every ASCII character, as JSON needs.")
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
        text = json_text(term)[1:-1]
        if text.isascii():
            return self.guidance.tokenize_str(text)
        # A tokenizer may lack a letter, and then two terms could get the same tokens.
        escaped = (letter if letter.isascii() else json.dumps(letter)[1:-1] for letter in text)
        return self._spelling(text) or self.guidance.tokenize_str("".join(escaped))

    def decode(self, tokens: list[int]) -> bytes:
        return self.guidance.decode_bytes(tokens)

    def _spelling(self, text: str) -> list[int] | None:
        tokens = self.guidance.tokenize_str(text)
        return tokens if self.decode(tokens) == text.encode() else None


def _for_guidance(definition: str) -> str:
    """llguidance reads SentencePiece only in Llama's layout, which changes no text."""
    fields = json.loads(definition) | {"padding": None, "truncation": None}
    if (fields.get("decoder") or {}).get("type") == "Metaspace":
        spaces = {"type": "Replace", "pattern": {"String": _SPACE_MARK}, "content": " "}
        fields["decoder"] = {"type": "Sequence", "decoders": [spaces, {"type": "ByteFallback"}]}
        fields["normalizer"] = None
        marks = {"replacement": _SPACE_MARK, "prepend_scheme": "never", "split": True}
        fields["pre_tokenizer"] = {"type": "Metaspace", **marks}
    return json.dumps(fields)
