"""Gives each reaction to its allergy."""

from collections.abc import Sequence, Set
from dataclasses import replace

from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt

#: Characters between an allergy and its reaction, as in a table's row.
_REACH = 60
_LINKS = ("with", "to", "from", "after", "on")


def with_reactions(mentions: Sequence[Mention], reactions: Set[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    waiting: list[Mention] = []
    for mention in mentions:
        if mention not in reactions:
            # In "hives with penicillin" the reaction comes first.
            while waiting and _is_of(mention, waiting[-1]):
                mention = _with(mention, waiting.pop())
            kept += [*(each.doubted(Doubt.NO_ALLERGEN) for each in waiting), mention]
            waiting = []
        elif kept and not (waiting or _leads(mention)) and _is_of(kept[-1], mention):
            kept[-1] = _with(kept[-1], mention)
        else:
            waiting.append(mention)
    return kept + [each.doubted(Doubt.NO_ALLERGEN) for each in waiting]


def _leads(reaction: Mention) -> bool:
    sentence = reaction.sentence
    return sentence.joined(reaction.last) and sentence.norm(reaction.last) in _LINKS


def _is_of(allergy: Mention, reaction: Mention) -> bool:
    (_, end), (start, _) = sorted((allergy.span, reaction.span))
    between = allergy.sentence.note[end:start]
    is_near = len(between) <= _REACH and between.count("\n") < 2
    is_next_item = ";" in between or ". " in between
    return allergy.kind is Kind.ALLERGY and is_near and not is_next_item


def _with(allergy: Mention, reaction: Mention) -> Mention:
    start, end = min(allergy.span[0], reaction.span[0]), max(allergy.span[1], reaction.span[1])
    note = allergy.sentence.note
    end += note[end : end + 1] == ")" and note.count("(", start, end) > note.count(")", start, end)
    outcome = ", ".join(filter(None, (allergy.outcome, reaction.name)))
    return replace(allergy, outcome=outcome, quote_span=(start, end))
