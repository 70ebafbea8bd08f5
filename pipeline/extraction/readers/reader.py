"""What every reader does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from notecoder.extraction.layout.document import Document
from notecoder.extraction.mention import Mention


@dataclass(frozen=True, slots=True)
class Reading:
    """What one reader found in one document."""

    mentions: tuple[Mention, ...]
    #: They never quote the note.
    warnings: tuple[str, ...] = ()


class Reader(Protocol):
    def read(self, documents: Sequence[Document]) -> Sequence[Reading]: ...
