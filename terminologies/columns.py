"""Memory-mapped columns: numbers, strings, and string keys to lists of numbers."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import marisa_trie
import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]


def open_numbers(folder: Path, name: str) -> Numbers:
    # A plain view indexes several times faster than numpy's memmap subclass.
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))


def write_numbers(folder: Path, name: str, numbers: Numbers) -> None:
    np.save(folder / f"{name}.npy", numbers)


def starts_of(lengths: Iterable[int]) -> Numbers:
    """Where each run starts when runs of these lengths lie end to end, then the end."""
    return np.concatenate([[0], np.cumsum(np.fromiter(lengths, np.int64))]).astype(np.int64)


def open_keys(folder: Path, name: str) -> Any:
    return marisa_trie.Trie().mmap(str(folder / f"{name}.marisa"))


def write_keys(folder: Path, name: str, keys: Iterable[str]) -> list[str]:
    """Save the keys, and return them in the order of the ids that the trie gave them."""
    trie = marisa_trie.Trie(keys)
    trie.save(str(folder / f"{name}.marisa"))
    return [trie.restore_key(key_id) for key_id in range(len(trie))]


class Strings:
    def __init__(self, folder: Path, name: str) -> None:
        self._bytes = open_numbers(folder, f"{name}.bytes")
        self._starts = open_numbers(folder, f"{name}.starts")

    def __getitem__(self, row: int) -> str:
        return self._bytes[self._starts[row] : self._starts[row + 1]].tobytes().decode()

    @staticmethod
    def write(folder: Path, name: str, strings: Iterable[str]) -> None:
        encoded = [string.encode() for string in strings]
        write_numbers(folder, f"{name}.bytes", np.frombuffer(b"".join(encoded), np.uint8))
        write_numbers(folder, f"{name}.starts", starts_of(map(len, encoded)))


class Postings:
    def __init__(self, folder: Path, name: str) -> None:
        self._keys = open_keys(folder, name)
        self._rows = open_numbers(folder, f"{name}.rows")
        self._starts = open_numbers(folder, f"{name}.starts")

    def __getitem__(self, key: str) -> Numbers:
        key_id = self._keys.get(key)
        if key_id is None:
            return self._rows[:0]
        return self._rows[self._starts[key_id] : self._starts[key_id + 1]]

    def keys_that_start(self, text: str) -> list[str]:
        return list(self._keys.iter_prefixes(text))

    @staticmethod
    def write(folder: Path, name: str, postings: Mapping[str, Sequence[int]]) -> None:
        lists = [postings[key] for key in write_keys(folder, name, postings)]
        rows = np.fromiter((row for rows in lists for row in rows), np.int32)
        write_numbers(folder, f"{name}.rows", rows)
        write_numbers(folder, f"{name}.starts", starts_of(map(len, lists)))
