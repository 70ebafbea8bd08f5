"""Chooses one of some scores: the best, or one at random."""

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.generation.decoding.settings import Decoding, DecodingError
from notecoder.generation.decoding.tokenizer import Tokenizer


class Sampler:
    def __init__(self, decoding: Decoding, tokenizer: Tokenizer, stream: tuple[int, ...]) -> None:
        """Rows with one seed and different `stream`s draw apart from each other."""
        self._decoding = decoding
        self._random = np.random.default_rng([decoding.seed, *stream])
        bias = {_token_of(key, tokenizer): value for key, value in decoding.bias.items()}
        self._biased, self._bias = list(bias), np.array(list(bias.values()), np.float32)

    def biased(self, log_probabilities: Numbers) -> Numbers:
        if not self._biased:
            return log_probabilities
        scores = log_probabilities.copy()
        scores[..., self._biased] += self._bias
        return scores

    def choose(self, scores: Numbers) -> tuple[int, float]:
        """The place of the chosen score, and its probability among them all."""
        scores = scores.astype(np.float64) - scores.max()
        chosen = self._draw(scores) if self._decoding.temperature else int(scores.argmax())
        return chosen, float(np.exp(scores[chosen]) / np.exp(scores).sum())

    def _draw(self, scores: Numbers) -> int:
        decoding, places = self._decoding, np.arange(len(scores))
        if decoding.top_k or decoding.top_p < 1:
            places = np.argsort(-scores, kind="stable")[: decoding.top_k]
        steps = np.cumsum(np.exp(scores[places] / decoding.temperature))
        total = steps[np.searchsorted(steps, decoding.top_p * steps[-1])]
        return int(places[np.searchsorted(steps, self._random.random() * total, side="right")])


def _token_of(key: int | str, tokenizer: Tokenizer) -> int:
    tokens = tokenizer.encode_term(key) if isinstance(key, str) else [key]
    if len(tokens) != 1 or not 0 <= tokens[0] < tokenizer.size:
        raise DecodingError(f"Decoding: the bias for {key!r} is not for one token of this model.")
    return tokens[0]
