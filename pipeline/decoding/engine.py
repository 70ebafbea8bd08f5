"""The decode loop: jump over forced text, and ask the model only at open choices, in batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from notecoder.decoding.matcher import END_OF_TERM, DecodingError, Matcher
from notecoder.decoding.model import LanguageModel
from notecoder.decoding.session import Query
from notecoder.decoding.vocabulary import Pick, Vocabulary
from notecoder.profiles.grammar import Grammar, Json
from notecoder.terminologies.columns import Numbers
from notecoder.terminologies.token_trie import NO_VALUE

#: Rows that share forward passes. Attention over a pack grows with the square of its length.
ROWS_PER_PACK = 12
MAX_OPEN_CHOICES = 4000


@dataclass(frozen=True, slots=True)
class Request:
    prompt: str
    grammar: Grammar
    vocabularies: Mapping[str, Vocabulary] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Decoded:
    value: Json
    #: One for each slot, in the order written.
    picks: list[Pick]


@dataclass(frozen=True, slots=True)
class ScoredTerm:
    entry: int
    tokens: list[int]
    log_probability: float


@dataclass(slots=True)
class _Row:
    number: int
    prompt: list[int]
    matcher: Matcher


class Engine:
    def __init__(self, model: LanguageModel, temperature: float = 0.0, seed: int = 0) -> None:
        self.model = model
        self._temperature = temperature
        self._random = np.random.default_rng(seed)

    def decode(self, prefix: str, requests: Sequence[Request]) -> list[Decoded]:
        """One document for each request. The model reads `prefix`, then the request's prompt."""
        decoded: dict[int, Decoded] = {}

        def open_rows() -> Iterator[_Row]:
            for number, request in enumerate(requests):
                matcher = Matcher(self.model.tokenizer, request.grammar, request.vocabularies)
                matcher.jump_forward()
                if matcher.finished:
                    decoded[number] = Decoded(matcher.value(), matcher.picks)
                else:
                    yield _Row(number, self.model.tokenizer.encode(request.prompt), matcher)

        rows = open_rows()
        while pack := list(islice(rows, ROWS_PER_PACK)):
            self._finish(prefix, pack)
            decoded |= {row.number: Decoded(row.matcher.value(), row.matcher.picks) for row in pack}
        return [decoded[number] for number in range(len(requests))]

    def _finish(self, prefix: str, rows: list[_Row]) -> None:
        session = self.model.session(prefix)
        for _ in range(MAX_OPEN_CHOICES):
            queries = [_query(row) for row in rows]
            for row, query, answer in zip(rows, queries, session.step(queries), strict=True):
                if query.trie is None:
                    self._choose_token(row.matcher, answer[0])
                else:
                    self._choose_term(row.matcher, answer)
                row.matcher.jump_forward()
            rows = [row for row in rows if not row.matcher.finished]
            if not rows:
                return
        raise DecodingError(f"a document did not end within {MAX_OPEN_CHOICES} choices")

    def _choose_token(self, matcher: Matcher, log_probabilities: Numbers) -> None:
        allowed = matcher.allowed()
        scores = log_probabilities[allowed]
        if allowed[-1] == END_OF_TERM:
            scores[-1] = self._closing(log_probabilities)
        chosen, probability = self._choose(scores)
        matcher.consume(int(allowed[chosen]), probability)

    def _choose_term(self, matcher: Matcher, log_probabilities: Numbers) -> None:
        """Compare whole terms: token by token, short and common ones would win."""
        slot = matcher.slot
        assert slot is not None and slot.priors is not None
        terms = self.score_terms(slot, log_probabilities)
        whole = np.array([term.log_probability for term in terms])
        priors = np.array([slot.priors[term.entry] for term in terms])
        chosen, probability = self._choose(priors + slot.model_weight * whole)
        for token in terms[chosen].tokens:
            matcher.consume(token)
        masked = max(0.0, 1 - float(np.exp(whole).sum()))
        matcher.end_term(Pick(terms[chosen].entry, probability, masked))

    def score_terms(self, slot: Vocabulary, log_probabilities: Numbers) -> list[ScoredTerm]:
        """`log_probabilities` has a row for each node of the slot's trie."""
        trie = slot.trie
        paths: list[list[int]] = [[]]
        reached = [0.0]
        for parent, token in zip(trie.parents(), trie.edge_token.tolist(), strict=True):
            paths.append([*paths[parent], token])
            reached.append(reached[parent] + float(log_probabilities[parent, token]))
        return [
            ScoredTerm(
                int(trie.value[end]),
                paths[end],
                reached[end] + self._closing(log_probabilities[end]),
            )
            for end in np.flatnonzero(trie.value != NO_VALUE)
        ]

    def _closing(self, log_probabilities: Numbers) -> float:
        return float(np.logaddexp.reduce(log_probabilities[self.model.tokenizer.closing]))

    def _choose(self, scores: Numbers) -> tuple[int, float]:
        """The place of the chosen score, and its probability among them all."""
        odds = np.exp(scores - scores.max())
        if self._temperature == 0:
            chosen = int(scores.argmax())
        else:
            steps = np.cumsum(odds ** (1 / self._temperature), dtype=np.float64)
            chosen = int(np.searchsorted(steps, self._random.random() * steps[-1], side="right"))
        return chosen, float(odds[chosen] / odds.sum())


def _query(row: _Row) -> Query:
    slot = row.matcher.slot
    short_list = slot.trie if slot is not None and slot.priors is not None else None
    return Query(row.number, row.prompt + row.matcher.tokens, short_list)
