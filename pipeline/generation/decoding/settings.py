"""How tokens are chosen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from notecoder.common.errors import NotecoderError

MOST_BEAMS, MOST_TOKENS = 256, 100_000


class DecodingError(NotecoderError):
    pass


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """The defaults are greedy decoding, with no scratchpad."""

    #: 0 takes the likeliest allowed token. 1 keeps the model's odds among the allowed tokens.
    temperature: float = 0.0
    #: Sample among this many of the likeliest allowed tokens.
    top_k: int | None = None
    #: Sample among the fewest allowed tokens that hold this share of the probability.
    top_p: float = 1.0
    seed: int = 0
    #: Added to logits. A key is a token's id, or text that is one token.
    bias: Mapping[int | str, float] = field(default_factory=dict)
    #: More than 1 searches with that many beams, and gives as many ranked answers.
    beams: int = 1
    #: Tokens of free text that the model may write before its answer.
    scratchpad: int = 0
    #: Past this many tokens, the answer is closed without the model, and marked as truncated.
    max_tokens: int = 4000
    #: Decode each prompt alone, so that rounding cannot make it depend on its batch.
    deterministic: bool = False

    def __post_init__(self) -> None:
        rules = {
            "temperature must be 0 or more": 0 <= self.temperature < math.inf,
            "top_k must be 1 or more": self.top_k is None or self.top_k >= 1,
            "top_p must be above 0, and at most 1": 0 < self.top_p <= 1,
            "seed must be 0 or more": self.seed >= 0,
            "each bias must be a finite number": all(map(math.isfinite, self.bias.values())),
            f"beams must be from 1 to {MOST_BEAMS}": 1 <= self.beams <= MOST_BEAMS,
            f"scratchpad must be from 0 to {MOST_TOKENS:,}": 0 <= self.scratchpad <= MOST_TOKENS,
            f"max_tokens must be from 1 to {MOST_TOKENS:,}": 1 <= self.max_tokens <= MOST_TOKENS,
            "beams do not sample, so give beams or a temperature": not (
                self.beams > 1 and self.temperature
            ),
            "top_k and top_p need a temperature above 0": bool(self.temperature)
            or (self.top_k is None and self.top_p == 1),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise DecodingError(f"Decoding: {'; '.join(broken)}.")


GREEDY = Decoding()
