"""Pairs each found fact with the labelled one that it is about, and counts how the pairs agree."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from notecoder.learning.evaluation.claims import (
    CONTEXTS,
    DETAILS,
    FAMILY,
    NEGATED,
    UNCERTAIN,
    Claim,
    Code,
    Span,
)

#: Whether one code is the other's parent or child.
Related = Callable[[Code, Code], bool]
SameSpan = Callable[[Span, Span], bool]
TOP = 5


@dataclass(frozen=True, slots=True)
class Pair:
    """A fact that was missed has no `found`, and one that was not labelled has no `gold`."""

    gold: Claim | None
    found: Claim | None

    @property
    def concept_right(self) -> bool:
        if self.gold is None or self.found is None:
            return False
        wanted, given = self.gold.codes, self.found.codes or ()
        return wanted is None or bool(set(wanted) & set(given)) or not (wanted or given)

    @property
    def context_right(self) -> bool:
        return bool(self.gold and self.found and self.gold.context == self.found.context)

    @property
    def right(self) -> bool:
        return self.concept_right and self.context_right


def overlaps(gold: Span, found: Span) -> bool:
    return gold[0] < found[1] and found[0] < gold[1]


def is_same_span(gold: Span, found: Span) -> bool:
    """It covers at least half of the labelled span, and is at most twice as long."""
    length, shared = gold[1] - gold[0], min(gold[1], found[1]) - max(gold[0], found[0])
    return 2 * shared >= length and found[1] - found[0] <= 2 * length


def pairs_of(
    gold: Sequence[Claim], found: Sequence[Claim], same: SameSpan = overlaps
) -> list[Pair]:
    options = [
        (
            pair.right,
            pair.concept_right,
            pair.context_right,
            not wanted.optional,
            _same_details(wanted, given),
            -g,
            -f,
        )
        for g, wanted in enumerate(gold)
        for f, given in enumerate(found)
        if wanted.kind == given.kind
        and _is_about(wanted, given, same)
        and (pair := Pair(wanted, given))
    ]
    gold_left, found_left, pairs = dict(enumerate(gold)), dict(enumerate(found)), []
    for *_, g, f in sorted(options, reverse=True):
        if -g in gold_left and -f in found_left:
            pairs.append(Pair(gold_left.pop(-g), found_left.pop(-f)))
    missed = [Pair(claim, None) for claim in gold_left.values() if not claim.optional]
    return [*pairs, *missed, *(Pair(None, claim) for claim in found_left.values())]


def _is_about(gold: Claim, found: Claim, same: SameSpan) -> bool:
    if not gold.spans:
        return bool(set(gold.codes or ()) & set(found.codes or ()))
    return any(same(one, other) for one in gold.spans for other in found.spans)


def _same_details(gold: Claim, found: Claim) -> int:
    return len(gold.details.items() & found.details.items())


def counts_of(pairs: Sequence[Pair], related: Related) -> Counter[str]:
    counts = Counter[str]()
    for pair in pairs:
        for side, claim in (("gold", pair.gold), ("found", pair.found)):
            for group in ("all", claim.resource_type, claim.kind) if claim else ():
                counts[f"{group} {side}"] += 1
                counts[f"{group} {side} right"] += pair.right
        if pair.found and not pair.found.needs_review:
            counts.update({"unmarked": 1, "unmarked right": pair.right})
        if pair.gold and pair.found:
            counts.update(_of_a_match(pair, pair.gold, pair.found, related))
    return counts + _of_code_sets(pairs)


def _of_a_match(pair: Pair, gold: Claim, found: Claim, related: Related) -> dict[str, int]:
    counts = {"matched": 1, "context right": int(pair.context_right)}
    if gold.codes is not None:
        ranked = (*(found.codes or ())[:1], *found.alternatives)[:TOP]
        near = any(
            related(wanted, given) for wanted in gold.codes for given in (found.codes or ())[:1]
        )
        counts |= {
            "coded": 1,
            "top 1": pair.concept_right,
            "top 5": pair.concept_right or bool(set(gold.codes) & set(ranked)),
            "parent or child": near and not pair.concept_right,
        }
    for context in CONTEXTS:
        counts[f"{context} gold"] = gold.context == context
        counts[f"{context} found"] = found.context == context
        counts[f"{context} gold right"] = counts[f"{context} found right"] = (
            gold.context == found.context == context
        )
    for name in (name for name in DETAILS if name in gold.details):
        counts |= {name: 1, f"{name} right": gold.details[name] == found.details.get(name)}
    return counts


def _of_code_sets(pairs: Sequence[Pair]) -> Counter[str]:
    """The codes that the note affirms of the patient, wherever they stand in it."""

    def affirmed(claim: Claim | None) -> tuple[Code, ...]:
        return (
            (claim.codes or ())
            if claim and claim.context not in (NEGATED, UNCERTAIN, FAMILY)
            else ()
        )

    gold = {frozenset(codes) for pair in pairs if (codes := affirmed(pair.gold))}
    found = {codes[0] for pair in pairs if (codes := affirmed(pair.found))}
    return Counter(
        {
            "codes gold": len(gold),
            "codes gold right": sum(bool(codes & found) for codes in gold),
            "codes found": len(found),
            "codes found right": len(found & frozenset().union(*gold)),
        }
    )
