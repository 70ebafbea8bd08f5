"""Joins the readings of one document. No reader has a veto: a disagreement goes to review."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from notecoder.extraction.deciding import FORMS, Decision, decide
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.readers.reader import Reading
from notecoder.extraction.reasons import Doubt


def combine(readings: Sequence[Reading]) -> Reading:
    """The stronger reader comes first. Its context is reported, and its word alone is enough."""
    return reduce(_joined, readings)


def _joined(lead: Reading, other: Reading) -> Reading:
    by_sentence = defaultdict[int, list[Mention]](list)
    for mention in other.mentions:
        by_sentence[mention.sentence.start].append(mention)
    joined: dict[tuple[object, ...], Mention] = {}
    matched = set[Mention]()
    for mention in lead.mentions:
        same = _same_words(mention, by_sentence[mention.sentence.start])
        matched.update(same)
        if _has_result(mention):
            same = [each for each in same if _has_result(each) or each.kind is not Kind.TEST]
        for each in [_both(mention, twin) for twin in same] or [mention]:
            key = getattr(decide(each), "resource_type", None), each.span, each.readings
            if (first := joined.setdefault(key, each)).context != each.context:
                joined[key] = first.doubted(Doubt.LISTED_TWICE)
    alone = (each.doubted(Doubt.ONE_READER) for each in other.mentions if each not in matched)
    mentions = sorted([*joined.values(), *alone], key=lambda mention: mention.span)
    return Reading(tuple(mentions), lead.warnings + other.warnings)


def _same_words(mention: Mention, others: Sequence[Mention]) -> list[Mention]:
    """A name that runs over several mentions speaks of the one that it covers most."""

    def overlap(other: Mention) -> int:
        return min(mention.last, other.last) - max(mention.first, other.first)

    decision = decide(mention)
    kinds = FORMS[decision.resource_type].kinds if isinstance(decision, Decision) else ()
    alike = [each for each in others if each.kind in (mention.kind, *kinds) and overlap(each) > 0]
    best = max(alike, key=overlap, default=mention)
    return [each for each in alike if (each.first, each.last) == (best.first, best.last)]


def _has_result(mention: Mention) -> bool:
    return bool(mention.values or mention.outcome)


def _both(lead: Mention, other: Mention) -> Mention:
    """The other's words and details, in the lead's context."""
    joined = replace(other, term=lead.term or other.term)
    joined = joined.doubted(*(doubt for doubt in lead.doubts if doubt is Doubt.NOT_IN_QUOTE))
    if _has_result(lead) and other.span[1] < lead.span[1]:
        joined = joined.doubted(Doubt.OTHER_DETAIL)
    if (decide(lead), lead.context.person) == (decide(other), other.context.person):
        return joined
    joined = replace(joined, context=lead.context)
    return (joined if decide(joined) == decide(lead) else lead).doubted(Doubt.READERS_DISAGREE)
