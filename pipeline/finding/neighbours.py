"""Corrects or doubts a mention's context by the mentions and the sentence beside it."""

from dataclasses import replace
from itertools import pairwise

from notecoder.finding.context import Action, Certainty, Context
from notecoder.finding.cues import PRONOUN_OF
from notecoder.finding.mention import Kind, Mention
from notecoder.finding.sections import Section
from notecoder.finding.sentences import Sentence

_ENDINGS = (Action.STOP, Action.HOLD)
_LIST_WORDS = {"and", "or", "the", "his", "her", "home", "both"}
_SETS_A_LIMIT = {"for", "keep", "maintain", "when", "until", "titrate", "hold", "transfuse"}


def reconcile(
    mentions: list[Mention], sentence: Sentence, before: Sentence | None, closing: Context | None
) -> None:
    """`closing` is the context at the end of the sentence `before`."""
    _limits(mentions)
    drugs = [mention for mention in mentions if mention.kind is Kind.DRUG]
    for earlier, later in pairwise(drugs):
        _next_drug(earlier, later)
    maybe_relative = before and closing and _may_go_on(sentence, before, closing)
    for mention in mentions:
        context = mention.context
        carried = context.certainty is not Certainty.AFFIRMED or context.action in _ENDINGS
        if carried and sentence.starts_unclear_line(mention.first):
            mention.doubts += ("the line before may not apply to this one",)
        if maybe_relative and context.person is None:
            mention.doubts += ("it may be about the relative named before",)


def _limits(mentions: list[Mention]) -> None:
    """In "hold metoprolol for HR < 60" nothing was measured, and nothing is held."""
    limits = [
        mention
        for mention in mentions
        if mention.values
        and mention.values[0].comparator
        and _SETS_A_LIMIT & set(mention.sentence.norms[: mention.first])
    ]
    held = [mention for mention in mentions if limits and mention.context.action in _ENDINGS]
    for mention in limits + held:
        mention.context = replace(mention.context, certainty=Certainty.HYPOTHETICAL)


def _next_drug(earlier: Mention, later: Mention) -> None:
    sentence = earlier.sentence
    between = sentence.norms[sentence.place_after(earlier.span[1]) : later.first]
    if between == ["to"]:  # "changed her furosemide to torsemide"
        ordered = earlier.context.action is Action.ORDER
        later.context = replace(later.context, action=Action.ORDER if ordered else Action.STARTED)
        earlier.context = replace(earlier.context, action=Action.STOP)
    elif later.context.action in _ENDINGS and later.context.action is earlier.context.action:
        # A drug that is being stopped needs no dose, so one with a dose may be a new item.
        new_item = later.dosage is not None and earlier.dosage is None
        if (
            new_item
            or earlier.doubts
            or (between and not set(between) <= _LIST_WORDS and not _is_told(between))
        ):
            later.doubts += ("the word that stops another drug may not apply to this one",)


def _is_told(words: list[str]) -> bool:
    return words[-1].startswith(("stop", "hold", "held", "discontinu"))


def _may_go_on(sentence: Sentence, before: Sentence, closing: Context) -> bool:
    """Whether a sentence may still be about the relative of the one before."""
    if sentence.norm(0) == PRONOUN_OF.get(closing.person or ""):
        return True
    return (closing.person is not None and sentence.norm(0) == "also") or (
        before.section is Section.FAMILY
        and sentence.section is not Section.FAMILY
        and sentence.note[before.end : sentence.start].isspace()
        and sentence.note.count("\n", before.end, sentence.start) < 2
    )
