"""Vectors for words and names. A name's is the sum of its words', so it costs microseconds."""

import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from notecoder.common.columns import Numbers

SHIPPED = Path(__file__).with_name("shipped")
_FILE = "embedding.safetensors"
#: A word with no vector of its own takes the mean of those of its pieces, which share this many.
BUCKETS = 2**14


def buckets_of(word: str) -> list[int]:
    framed = f"<{word}>".encode()
    pieces = (framed[at : at + size] for size in (3, 4, 5) for at in range(len(framed) - size + 1))
    return [zlib.crc32(piece) % BUCKETS for piece in pieces]


def unit(vectors: Numbers) -> Numbers:
    scaled: Numbers = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
    return scaled


class Embedding:
    """The table's rows are the buckets, then the words. A vector's length is its word's weight."""

    def __init__(self, words: Sequence[str], table: Numbers) -> None:
        self._rows = {word: BUCKETS + at for at, word in enumerate(words)}
        self._table = table
        self.of_word = lru_cache(maxsize=50_000)(self._of_word)

    def _of_word(self, word: str) -> Numbers:
        row = self._rows.get(word)
        vector: Numbers = self._table[buckets_of(word)].mean(0) if row is None else self._table[row]
        return vector

    def of_words(self, words: Sequence[str]) -> Numbers:
        return np.array([self.of_word(word) for word in words]).reshape(-1, self._table.shape[1])

    def save(self, folder: Path) -> None:
        """With 8 bits to a number, and a scale for each row."""
        scales = np.abs(self._table).max(1, keepdims=True).clip(1e-8) / 127
        words = np.frombuffer("\n".join(self._rows).encode(), np.uint8)
        table = (self._table / scales).round().astype(np.int8)
        save_file({"words": words, "table": table, "scales": scales}, folder / _FILE)


@cache
def shipped_embedding() -> Embedding:
    stored = load_file(SHIPPED / _FILE)
    words = stored["words"].tobytes().decode().split("\n")
    return Embedding(words, stored["table"] * stored["scales"])
