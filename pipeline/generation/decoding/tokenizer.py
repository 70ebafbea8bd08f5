"""A model's tokenizer, as llguidance and the token tries need it."""

import hashlib
import json
import re
import string
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from llguidance import LLTokenizer

from notecoder.common.columns import Numbers
from notecoder.generation.decoding.lark import SLICES, string_text
from notecoder.generation.decoding.settings import DecodingError

#: How many vocabularies one grammar can hold.
MAX_VOCABULARIES = 512
THINK, THOUGHT = "<think>", "</think>"
#: Stands for a message's text while the chat template is applied.
_CONTENT = re.compile("\ue000([0-9]+)\ue001")
#: Templates such as SmolLM3's write today's date, which would change answers from day to day.
_NOW = re.compile(r"""strftime_now\s*\(\s*(["'])(.*?)\1\s*\)""")
_FIXED_DAY = datetime(2025, 1, 1)
_SPACE_MARK = "▁"
_JSON_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " "


class Tokenizer:
    def __init__(self, source: Any, logit_count: int, ends: Sequence[int] = ()) -> None:
        """`source` is a fast tokenizer of transformers. A model may have more logits than it."""
        self._source = source
        self.size = min(len(source), logit_count)
        # A mask is whole 32-bit words, and the markers of slots follow it.
        self.mask_bytes = -(-max(len(source), logit_count) // 32) * 4
        self.first_marker = self.mask_bytes * 8
        #: Tokens with which the model ends its text.
        self.ends = list(dict.fromkeys([source.eos_token_id, *ends]))
        definition = _for_guidance(source.backend_tokenizer.to_str())
        size = self.first_marker + MAX_VOCABULARIES
        self.guidance = LLTokenizer(definition, n_vocab=size, eos_token=self.ends, slices=SLICES)
        self.digest = hashlib.sha256(definition.encode()).hexdigest()[:16]
        if self._spelling(_JSON_CHARACTERS) is None:
            raise ValueError("its tokenizer cannot write every ASCII character, as JSON needs.")
        #: Tokens that close a string: a quote alone, or joined to what follows it.
        self.closing = np.array([n for n, text in enumerate(self._texts) if text[:1] == b'"'])
        #: Tokens after which a slot's term may start.
        self.opening = {n for n, text in enumerate(self._texts) if text[-1:] == b'"'}
        # Some tokenizers add a start token to each text, and their models depend on it.
        bos = source.bos_token_id
        self.start: list[int] = [bos] if source.encode("a")[0] == bos else []

    @cached_property
    def _texts(self) -> list[bytes]:
        return [self.decode([token]) for token in range(self.size)]

    @cached_property
    def lengths(self) -> Numbers:
        return np.array(list(map(len, self._texts)), np.uint16)

    @cached_property
    def first_bytes(self) -> Numbers:
        return np.array([text[0] if text else 0 for text in self._texts], np.uint8)

    @cached_property
    def reasons(self) -> bool:
        """Whether the model was trained to think between tags."""
        return THOUGHT in str(self._source.chat_template) or len(self.encode_markup(THOUGHT)) == 1

    def encode(self, text: str) -> list[int]:
        """Text stays text, even where it spells a control token."""
        tokens: list[int] = self._source.encode(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return tokens

    def encode_markup(self, text: str) -> list[int]:
        """Our own text, or a template's, with its control tokens."""
        return self.guidance.tokenize_str(text, parse_special=True)

    def encode_chat(self, messages: Sequence[Mapping[str, str]], thinking: bool) -> list[int]:
        """Up to the start of the model's turn. The messages' text stays text."""
        if not self._source.chat_template:
            text = "".join(f"{message['content']}\n\n" for message in messages)
            return self.start + self.encode(text)
        held = [{**each, "content": f"\ue000{n}\ue001"} for n, each in enumerate(messages)]
        try:
            text = self._source.apply_chat_template(
                held,
                chat_template=_undated(self._source.get_chat_template()),
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=thinking,
            )
        except Exception as error:  # a template may raise anything
            raise DecodingError(
                f"The model's chat template refuses the messages: {error}"
            ) from None
        tokens = []
        for at, part in enumerate(_CONTENT.split(text)):
            tokens += (
                self._plain(messages[int(part)]["content"]) if at % 2 else self.encode_markup(part)
            )
        return tokens

    def _plain(self, text: str) -> list[int]:
        """With no space before it, which SentencePiece adds to the start of a text."""
        tokens = self.guidance.tokenize_str(text)
        return self.encode(text) if set(tokens) & set(self._source.added_tokens_decoder) else tokens

    def healed(self, tokens: list[int]) -> tuple[list[int], bytes]:
        """A prompt less its last token, and that token's text.

        The model then writes that text again, free to join it to what follows, as in "://".
        """
        text = self.decode(tokens[-1:])
        is_whole = text.decode(errors="ignore").encode() == text
        if len(tokens) < 2 or not is_whole or tokens[-1] in self._source.added_tokens_decoder:
            return tokens, b""
        return tokens[:-1], text

    def encode_term(self, term: str) -> list[int]:
        """A term as it stands right after an opening quote: escaped, with no space before it."""
        text = string_text(term)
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


def _undated(template: str) -> str:
    """transformers lets only plain data into a template, so its clock cannot be replaced."""
    return _NOW.sub(lambda call: json.dumps(_FIXED_DAY.strftime(call[2])), template)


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
