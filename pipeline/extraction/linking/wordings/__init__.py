"""How notes word the concepts of the shipped content. All of it is model-written or model-linked.

In `written/`, a line has a concept's code and name, the wordings that mean it, and the wordings of
narrower things. In `linked/`, a line has a wording of the training notes, the concept's relation
to it ("same", "broader" or "none"), and the concept's code and name.
"""

from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import Literal, NamedTuple

FOLDER = Path(__file__).parent
Table = Literal["problems", "procedures", "tests"]


class Source(IntEnum):
    """Where a wording is from. The greater is the surer."""

    SYNONYM, WRITTEN, LINKED, RELEASE = range(4)


class Wording(NamedTuple):
    text: str
    #: Empty if no concept fits.
    code: str
    source: Source
    #: Whether it says more than the concept, which is still true of it.
    narrower: bool = False


def _rows(path: Path) -> Iterator[list[str]]:
    return (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())


def written(table: Table) -> Iterator[Wording]:
    for code, _, *lists in _rows(FOLDER / "written" / f"{table}.txt"):
        for narrower, listed in enumerate(lists):
            for text in filter(None, listed.split("; ")):
                yield Wording(text, code, Source.WRITTEN, bool(narrower))


def linked(table: Table) -> Iterator[Wording]:
    for text, relation, code, _ in _rows(FOLDER / "linked" / f"{table}.txt"):
        yield Wording(text, code, Source.LINKED, relation == "broader")
