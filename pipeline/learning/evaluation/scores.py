"""Shares and F1 from each note's counts, with intervals from resampling the notes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.learning.evaluation.claims import CONTEXTS, DETAILS, KINDS

_RESAMPLES = 2_000
_BINS = 10


class Score(NamedTuple):
    value: float
    #: The 95% interval.
    low: float
    high: float
    #: How many facts or codes it rests on.
    size: int

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f}-{self.high:.2f})"


class Resampled:
    """Facts of one note err together, so notes are resampled, not facts."""

    def __init__(self, notes: Sequence[Counter[str]]) -> None:
        self._notes = notes
        drawn = np.random.default_rng(0).multinomial(
            len(notes), [1 / len(notes)] * len(notes), _RESAMPLES
        )
        # The first row is the sample itself.
        self._weights = np.vstack([np.ones(len(notes)), drawn])

    def share(self, part: str, whole: str) -> Score | None:
        return self._score(self._ratio(part, whole), whole)

    def f1(self, right: tuple[str, str], found: str, gold: str) -> Score | None:
        """`right` names the count of right ones among the found, and among the gold."""
        precision = np.nan_to_num(self._ratio(right[0], found))
        recall = self._ratio(right[1], gold)
        return self._score(2 * precision * recall / np.maximum(precision + recall, 1e-12), gold)

    def of_group(self, group: str) -> dict[str, Score | None]:
        found, gold = f"{group} found", f"{group} gold"
        right = (f"{found} right", f"{gold} right")
        return {
            "precision": self.share(right[0], found),
            "recall": self.share(right[1], gold),
            "F1": self.f1(right, found, gold),
        }

    def _totals(self, name: str) -> Numbers:
        totals: Numbers = self._weights @ np.array([note[name] for note in self._notes], float)
        return totals

    def _ratio(self, part: str, whole: str) -> Numbers:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self._totals(part) / self._totals(whole)

    def _score(self, values: Numbers, whole: str) -> Score | None:
        if np.isnan(values[0]):
            return None
        low, high = np.nanpercentile(values, [2.5, 97.5]).tolist()
        return Score(float(values[0]), low, high, int(self._totals(whole)[0]))


def scores_of(notes: Sequence[Counter[str]], has_hierarchy: bool) -> dict[str, dict[str, Score]]:
    sample = Resampled(notes)
    concept = {name: sample.share(name, "coded") for name in ("top 1", "top 5")}
    concept |= (
        {"parent or child": sample.share("parent or child", "coded")} if has_hierarchy else {}
    )
    sections = {
        "code and context": sample.of_group("all"),
        "mentions": {
            "precision": sample.share("matched", "all found"),
            "recall": sample.share("matched", "all gold"),
            "F1": sample.f1(("matched", "matched"), "all found", "all gold"),
        },
        "concept of a mention found": concept,
        "context of a mention found": {
            "right": sample.share("context right", "matched"),
            **{f"{context}, F1": sample.of_group(context)["F1"] for context in CONTEXTS},
        },
        "details of a mention found": {
            name: sample.share(f"{name} right", name) for name in DETAILS
        },
        "the note's set of codes": sample.of_group("codes"),
        "not marked for review": {
            "share of facts": sample.share("unmarked", "all found"),
            "right": sample.share("unmarked right", "unmarked"),
        },
        "code and context, F1 by type": {
            **{name: sample.of_group(name)["F1"] for name in KINDS},
            "all drugs": sample.of_group("drug")["F1"],
        },
    }
    kept = {title: {name: s for name, s in rows.items() if s} for title, rows in sections.items()}
    return {title: rows for title, rows in kept.items() if rows}


class Point(NamedTuple):
    confidence: float
    #: The share of facts that are right, among these.
    precision: float
    #: The share of all facts that these are.
    coverage: float


def coverage_curve(facts: Sequence[tuple[float, bool]]) -> Iterator[Point]:
    """For each threshold, the facts with at least that confidence."""
    ordered, right = sorted(facts, reverse=True), 0
    for count, (confidence, is_right) in enumerate(ordered, 1):
        right += is_right
        if count == len(ordered) or ordered[count][0] != confidence:
            yield Point(confidence, right / count, count / len(ordered))


def calibration(facts: Sequence[tuple[float, bool]]) -> list[Point]:
    """For each tenth of the scale, its facts' mean confidence."""
    bins: dict[int, list[tuple[float, bool]]] = {}
    for fact in sorted(facts):
        bins.setdefault(min(int(fact[0] * _BINS), _BINS - 1), []).append(fact)
    means = ((np.mean(members, axis=0).tolist(), len(members)) for members in bins.values())
    return [Point(mean[0], mean[1], size / len(facts)) for mean, size in means]


def calibration_error(bins: Sequence[Point]) -> float:
    return sum(abs(point.confidence - point.precision) * point.coverage for point in bins)
