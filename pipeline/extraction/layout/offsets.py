"""Text that has been edited, with the way back to the offsets of the text as given."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

#: A span, and the text that takes its place.
Edit = tuple[int, int, str]


@dataclass(frozen=True, eq=False, slots=True)
class Edited:
    text: str = field(repr=False)
    #: For each character, the span of the original that it stands for.
    starts: NDArray[np.int32] = field(repr=False)
    ends: NDArray[np.int32] = field(repr=False)

    @classmethod
    def of(cls, text: str) -> "Edited":
        starts = np.arange(len(text), dtype=np.int32)
        return cls(text, starts, starts + np.int32(1))

    def edited(self, edits: Iterable[Edit]) -> "Edited":
        """The edits are in order, do not overlap, and each replaces at least one character."""
        texts, starts, ends, at = [], [], [], 0
        for start, end, new in edits:
            texts += [self.text[at:start], new]
            starts += [self.starts[at:start], self.starts[start : start + 1].repeat(len(new))]
            ends += [self.ends[at:start], self.ends[end - 1 : end].repeat(len(new))]
            at = end
        return Edited(
            "".join(texts) + self.text[at:],
            np.concatenate([*starts, self.starts[at:]]),
            np.concatenate([*ends, self.ends[at:]]),
        )

    def original(self, start: int, end: int) -> tuple[int, int]:
        return int(self.starts[start]), int(self.ends[end - 1])

    def current(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the original stands now. It is empty if all of it was removed."""
        first = self.ends.searchsorted(np.int32(start), "right")
        return int(first), int(self.starts.searchsorted(np.int32(end)))
