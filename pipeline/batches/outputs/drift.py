"""What the facts of a run say, in figures, and how far that is from an earlier run's."""

import math

from pydantic import BaseModel

from notecoder.extraction.facts import Fact

#: A change is notable if it is this large, and this many standard errors.
_LARGE, _BEYOND_CHANCE = 0.05, 3.0
_BANDS = 10


class Figures(BaseModel):
    notes: int = 0
    facts: int = 0
    facts_per_note: float = 0
    share_in_review: float = 0
    share_with_no_code: float = 0
    mean_confidence: float = 0
    #: Facts in each tenth of confidence, from 0 up.
    confidence_bands: list[int] = [0] * _BANDS
    share_by_resource_type: dict[str, float] = {}


class Drift(BaseModel):
    baseline: Figures
    #: This run's figure less the baseline's.
    changes: dict[str, float]
    #: The names of the changes that are both large and beyond chance.
    notable: list[str]


class Tally:
    def __init__(self) -> None:
        self._notes = self._in_review = self._uncoded = 0
        self._confidence = 0.0
        self._bands = [0] * _BANDS
        self._types: dict[str, int] = {}

    def add(self, facts: tuple[Fact, ...]) -> None:
        self._notes += 1
        for fact in facts:
            self._in_review += fact.needs_review
            self._uncoded += fact.code is None
            self._confidence += fact.confidence
            self._bands[min(_BANDS - 1, int(fact.confidence * _BANDS))] += 1
            self._types[fact.resource_type] = self._types.get(fact.resource_type, 0) + 1

    def figures(self) -> Figures:
        facts = sum(self._bands)

        def share(part: float) -> float:
            return round(part / max(1, facts), 4)

        return Figures(
            notes=self._notes,
            facts=facts,
            facts_per_note=round(facts / max(1, self._notes), 2),
            share_in_review=share(self._in_review),
            share_with_no_code=share(self._uncoded),
            mean_confidence=share(self._confidence),
            confidence_bands=self._bands,
            share_by_resource_type={name: share(n) for name, n in sorted(self._types.items())},
        )


def drift_of(now: Figures, baseline: Figures | None) -> Drift | None:
    if baseline is None or not (now.facts and baseline.facts):
        return None
    new, old = _shares(now), _shares(baseline)
    changes, notable = {}, []
    for name in new | old:
        after, before = new.get(name, 0.0), old.get(name, 0.0)
        changes[name] = round(after - before, 4)
        pooled = (after * now.facts + before * baseline.facts) / (now.facts + baseline.facts)
        error = math.sqrt(pooled * max(0, 1 - pooled) * (1 / now.facts + 1 / baseline.facts))
        notable += [name] * (abs(after - before) >= max(_LARGE, _BEYOND_CHANCE * error))
    # Facts come in clumps, so notes are what is counted here, each as varying by its mean.
    change = now.facts_per_note - baseline.facts_per_note
    chance = _BEYOND_CHANCE * math.sqrt(1 / now.notes + 1 / baseline.notes)
    notable += ["facts_per_note"] * (abs(change) >= max(_LARGE, chance) * baseline.facts_per_note)
    return Drift(
        baseline=baseline, changes={"facts_per_note": round(change, 2), **changes}, notable=notable
    )


def _shares(figures: Figures) -> dict[str, float]:
    return {
        "share_in_review": figures.share_in_review,
        "share_with_no_code": figures.share_with_no_code,
        "mean_confidence": figures.mean_confidence,
        **{f"share_of_{name}": share for name, share in figures.share_by_resource_type.items()},
    }
