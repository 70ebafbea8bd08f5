"""Which of two mentions of one thing has the last word."""

from notecoder.extraction.layout.sections import Section
from notecoder.extraction.linking.linker import Linked
from notecoder.extraction.mention import Mention

#: These tell of an earlier time or of none, so they never change what another mention says.
_YIELDING = ("history", "unknown")


def finality(fact: Linked) -> tuple[bool, bool, int]:
    """The greater is the more final: a conclusion over the narrative, then the later one."""
    last = max((_is_a_conclusion(each), each.span[0]) for each in _mentions(fact))
    return fact.decision.status not in _YIELDING, *last


def settles(final: Linked, other: Linked) -> bool:
    """Whether a change of status is the note's own conclusion, and no contradiction."""
    (_, concludes, place), (says_how, also_concludes, other_place) = map(finality, (final, other))
    statuses = final.decision.status, other.decision.status
    if not says_how or statuses == ("active", "unconfirmed"):
        return True
    # A dose that was given does not end a drug that is taken.
    if statuses == ("completed", "active") or not concludes or also_concludes:
        return False
    return place > other_place or final.mention.sentence.section is Section.MEDICATIONS


def _mentions(fact: Linked) -> list[Mention]:
    """Those that give its status."""
    context = fact.mention.context
    return [fact.mention, *(each for each in fact.other_mentions if each.context == context)]


def _is_a_conclusion(mention: Mention) -> bool:
    sentence = mention.sentence
    headings = " ".join(sentence.headings).casefold()
    if sentence.section is Section.MEDICATIONS:
        return "discharge" in headings
    return sentence.section in (Section.ASSESSMENT, Section.PLAN) and "preop" not in headings
