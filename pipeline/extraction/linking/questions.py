"""What a chooser is asked about one mention, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from notecoder.extraction.deciding import Decision
from notecoder.extraction.linking.candidates import Candidate, Candidates
from notecoder.extraction.mention import Mention

NO_MATCH = "no match"
#: Words of the sentence that the model reads on each side of the mention.
_WORDS_AROUND = 8
_LONGEST_HEADING, _LONGEST_PROMPT = 30, 300


@dataclass(frozen=True, slots=True)
class Question:
    mention: Mention
    decision: Decision
    candidates: Candidates


@dataclass(frozen=True, slots=True)
class Chosen:
    #: None if the chooser abstains.
    candidate: Candidate | None
    #: Among the candidates and abstaining.
    probability: float = 1.0
    #: The share of a model's probability that fell outside the allowed terms.
    masked: float | None = None
    #: Why the chooser could not answer.
    fault: str | None = None
    #: A model's log probability of each candidate, by its place. Abstaining comes last.
    scores: Mapping[int, float] = field(default_factory=dict)


class Chooser(Protocol):
    def choose(self, questions: Sequence[Question]) -> Sequence[Chosen]:
        """It is asked only where there are candidates, and none is unmistakable."""
        ...


def priors_of(candidates: Candidates) -> list[float]:
    """The last is that of abstaining."""
    return [*(candidate.prior for candidate in candidates.ranked), 0.0]


def by_priors(question: Question) -> Chosen:
    """The retriever's own answer."""
    odds = np.exp(priors_of(question.candidates))
    best = int(odds.argmax())
    return Chosen(candidate_at(question, best), float(odds[best] / odds.sum()))


def candidate_at(question: Question, place: int) -> Candidate | None:
    return (*question.candidates.ranked, None)[place]


def prompt_for(mention: Mention) -> str:
    sentence = mention.sentence
    around = sentence.text(
        max(0, mention.first - _WORDS_AROUND),
        min(len(sentence.words), mention.last + _WORDS_AROUND),
    )
    heading = "".join(f"{each[:_LONGEST_HEADING]}: " for each in sentence.headings[-1:])
    return f"Note: {' '.join((heading + around).split())[:_LONGEST_PROMPT]}.\n"
