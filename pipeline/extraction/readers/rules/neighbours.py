"""Corrects or doubts a mention's context by the mentions and the sentence beside it."""

from dataclasses import replace
from itertools import pairwise

from notecoder.common.wordlists import WordLists
from notecoder.extraction.context import Action, Certainty, Context
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.readers.rules.cues import PRONOUN_OF
from notecoder.extraction.reasons import Doubt

_LISTS = WordLists(__file__)
_ENDINGS = (Action.STOP, Action.HOLD)
_LIST_WORDS = frozenset(_LISTS.entries("list words"))
_SETS_A_LIMIT = frozenset(_LISTS.entries("sets a limit"))


def reconciled(
    mentions: list[Mention], sentence: Sentence, before: Sentence | None, closing: Context | None
) -> list[Mention]:
    """`closing` is the context at the end of the sentence `before`."""
    mentions = _limits(mentions)
    drugs = [at for at, mention in enumerate(mentions) if mention.kind is Kind.DRUG]
    for one, other in pairwise(drugs):
        mentions[one], mentions[other] = _next_drug(mentions[one], mentions[other])
    maybe_relative = before and closing and _may_go_on(sentence, before, closing)

    def doubted(mention: Mention) -> Mention:
        context = mention.context
        carried = context.certainty is not Certainty.AFFIRMED or context.action in _ENDINGS
        return mention.doubted(
            Doubt.OTHER_LINE if carried and sentence.starts_unclear_line(mention.first) else None,
            Doubt.MAYBE_RELATIVE if maybe_relative and context.person is None else None,
        )

    return list(map(doubted, mentions))


def _limits(mentions: list[Mention]) -> list[Mention]:
    """In "hold metoprolol for HR < 60" nothing was measured, and nothing is held."""
    limits = [
        mention
        for mention in mentions
        if mention.values
        and mention.values[0].comparator
        and _SETS_A_LIMIT & set(mention.sentence.norms[: mention.first])
    ]
    held = [mention for mention in mentions if limits and mention.context.action in _ENDINGS]
    return [
        replace(each, context=replace(each.context, certainty=Certainty.HYPOTHETICAL))
        if each in limits + held
        else each
        for each in mentions
    ]


def _next_drug(earlier: Mention, later: Mention) -> tuple[Mention, Mention]:
    sentence = earlier.sentence
    between = sentence.norms[sentence.place_after(earlier.span[1]) : later.first]
    if between == ["to"]:  # "changed her furosemide to torsemide"
        ordered = earlier.context.action is Action.ORDER
        begun = replace(later.context, action=Action.ORDER if ordered else Action.STARTED)
        stopped = replace(earlier.context, action=Action.STOP)
        return replace(earlier, context=stopped), replace(later, context=begun)
    if later.context.action in _ENDINGS and later.context.action is earlier.context.action:
        # A drug that is being stopped needs no dose, so one with a dose may be a new item.
        new_item = later.dosage is not None and earlier.dosage is None
        if (
            new_item
            or earlier.doubts
            or (between and not set(between) <= _LIST_WORDS and not _is_told(between))
        ):
            return earlier, later.doubted(Doubt.OTHER_DRUG_STOPPED)
    return earlier, later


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
