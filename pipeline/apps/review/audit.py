"""The random share of unflagged facts that is reviewed all the same."""

import hashlib
import math

from notecoder.extraction.facts import Fact


def is_audited(fact: Fact, share: float) -> bool:
    """By a hash of its id, so that every reviewer and every restart draws the same facts."""
    draw = int.from_bytes(hashlib.sha256(fact.reference.encode()).digest()[:8]) / 2**64
    return not fact.needs_review and draw < share


def interval_of(right: int, count: int) -> tuple[float, float]:
    """Wilson's, at 95%."""
    z = 1.96
    middle = (right + z * z / 2) / (count + z * z)
    half = z * math.sqrt(right * (count - right) / count + z * z / 4) / (count + z * z)
    return max(0.0, middle - half), min(1.0, middle + half)
