"""What the ranker sees: how a mention compares with each wording of a candidate concept."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from notecoder.common.columns import Numbers, starts_of
from notecoder.extraction.linking.candidates import Candidate
from notecoder.extraction.linking.phrases import INCIDENTAL, SITE_WORDS, last_noun
from notecoder.extraction.linking.search.embedding import Embedding, unit
from notecoder.extraction.linking.search.index import grams_of
from notecoder.extraction.linking.wordings import Source, Wording
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.words import NormTokens, norm_tokens_of, words_of

#: A concept is judged by its own name and by its nearest wordings, this many in all.
COMPARED = 4
_MOST_WORDS = 24


class Encoded(NamedTuple):
    tokens: NormTokens
    grams: frozenset[str]
    vector: Numbers
    directions: Numbers  # [words, size]
    weights: Numbers  # [words], adding up to 1


class Compared(NamedTuple):
    concept: Concept
    #: Its own name comes first.
    wordings: Sequence[Wording]
    #: As the rules for exact words found it, if they did.
    by_words: Candidate | None


@lru_cache(maxsize=10_000)
def encoded(text: str, embedding: Embedding) -> Encoded:
    words = words_of(text)[:_MOST_WORDS] or ("-",)
    vectors = embedding.of_words(words)
    lengths = np.linalg.norm(vectors, axis=1)
    parts = _vector(text, embedding), vectors / lengths[:, None], lengths / lengths.sum()
    return Encoded(norm_tokens_of(words), grams_of(words), *parts)


@lru_cache(maxsize=50_000)
def _vector(text: str, embedding: Embedding) -> Numbers:
    summed = np.add.reduce([embedding.of_word(word) for word in words_of(text) or ("-",)])
    scaled: Numbers = summed / max(float(summed @ summed), 1e-12) ** 0.5
    return scaled


def traits_of(text: str, compared: Sequence[Compared], embedding: Embedding) -> Numbers:
    """[concepts, COMPARED, traits]. A concept with few wordings repeats its last."""
    query = encoded(text, embedding)
    chosen = [w for each in compared for w in _nearest(query, each.wordings, embedding)]
    names = [encoded(each.text, embedding) for each in chosen]
    head = unit(embedding.of_words(sorted(last_noun(text))).sum(0))
    plain = np.array([_of_words(query, *each) for each in zip(names, chosen, strict=True)])
    pairs = np.hstack([_alignments(query, names, head), plain]).reshape(len(compared), COMPARED, -1)
    best = pairs.max(1)
    of_concepts = np.hstack(
        [
            pairs[:, 0, :_LIKENESSES],
            (best - best.max(0))[:, :_LIKENESSES],
            [_of_concept(query, each, compared) for each in compared],
        ]
    )
    return np.dstack([pairs, of_concepts[:, None].repeat(COMPARED, 1)]).astype(np.float32)


def _nearest(query: Encoded, wordings: Sequence[Wording], embedding: Embedding) -> list[Wording]:
    def likeness(wording: Wording) -> float:
        return float(_vector(wording.text, embedding) @ query.vector)

    nearest = [wordings[0], *sorted(wordings[1:], key=likeness, reverse=True)]
    return (nearest + nearest[-1:] * COMPARED)[:COMPARED]


def _dice(one: Encoded, other: Encoded) -> float:
    return 2 * len(one.grams & other.grams) / (len(one.grams) + len(other.grams))


#: The first traits of a pair, each of which is greater for a better candidate.
_LIKENESSES = 9


def _alignments(query: Encoded, names: Sequence[Encoded], head: Numbers) -> Numbers:
    """Each word is matched with the likest on the other side. An unmatched one says more."""
    starts = starts_of(len(each.weights) for each in names)[:-1]
    directions = np.concatenate([each.directions for each in names])
    weights = np.concatenate([each.weights for each in names])
    likeness = directions @ query.directions.T  # [the names' words, the query's]
    supported = likeness.max(1)
    covered = np.maximum.reduceat(likeness, starts)  # [names, the query's words]
    return np.column_stack(
        [
            np.array([each.vector for each in names]) @ query.vector,
            np.add.reduceat(weights * supported, starts),
            np.minimum.reduceat(weights * (supported - 1), starts),
            np.add.reduceat(weights * (directions @ query.vector), starts),
            covered @ query.weights,
            ((covered - 1) * query.weights).min(1),
            np.maximum.reduceat(directions @ head, starts),
        ]
    )


def _of_words(query: Encoded, name: Encoded, wording: Wording) -> list[float]:
    added, lost = name.tokens - query.tokens, query.tokens - name.tokens - INCIDENTAL
    return [
        _dice(query, name),
        len(query.grams & name.grams) / len(name.grams),
        not added,
        not (added or lost),
        bool(added & SITE_WORDS),
        bool(added & INCIDENTAL),
        bool(lost & SITE_WORDS),
        *np.log1p([len(added), len(lost), len(name.tokens)]),
        wording.narrower,
        *(wording.source is each for each in Source),
    ]


def _of_concept(query: Encoded, one: Compared, every: Sequence[Compared]) -> list[float]:
    found = one.by_words
    priors = [each.by_words.prior for each in every if each.by_words]
    linked = sum(each.source is Source.LINKED for each in one.wordings)
    narrower = sum(each.narrower for each in one.wordings)
    return [
        found is not None,
        bool(found and found.prior == max(priors)),
        bool(found and found.lost),
        max(found.prior, -4) / 2 if found else 0,
        bool(priors),
        one.concept.kind == "disorder",
        one.concept.kind not in ("disorder", "finding"),
        *np.log1p([len(one.wordings), linked, narrower, len(query.tokens)]) / 2,
    ]
