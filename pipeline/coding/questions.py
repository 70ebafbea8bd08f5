"""What the model is asked about one mention."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from notecoder.coding.candidates import Candidate, ShortList
from notecoder.coding.decide import Decision
from notecoder.decoding.vocabulary import Pick
from notecoder.finding.mention import Mention
from notecoder.profiles.grammar import Node

NO_MATCH = "no match"
#: `python benchmarks/accuracy choices` compares settings of this.
NO_MATCH_PRIOR = -7.5
#: Words of the sentence that the model reads on each side of the mention.
_WORDS_AROUND = 8
_LONGEST_PROMPT = 300


@dataclass(frozen=True, slots=True)
class Question:
    mention: Mention
    decision: Decision
    short_list: ShortList


class Chooser(Protocol):
    def check(self, short_list: ShortList) -> None:
        """Called for every mention, asked about or not. Raises if a candidate is not allowed."""

    def choose(self, asked: Sequence[tuple[Question, Node]]) -> Sequence[Pick | Candidate | str]:
        """For each question and its resource's outline: a pick, or why there is none.

        Only an unconstrained model gives a candidate of its own.
        """
        ...


def priors_of(short_list: ShortList) -> list[float]:
    """The last is that of the way out, unless the list is settled."""
    priors = [candidate.prior for candidate in short_list.candidates]
    return priors if short_list.settled else [*priors, NO_MATCH_PRIOR]


def prompt_for(mention: Mention) -> str:
    sentence = mention.sentence
    around = sentence.text(
        max(0, mention.first - _WORDS_AROUND),
        min(len(sentence.words), mention.last + _WORDS_AROUND),
    )
    return f"Note: {' '.join(around.split())[:_LONGEST_PROMPT]}.\n"
