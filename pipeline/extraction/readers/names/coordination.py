"""Completes a name from its neighbour in a list: "chest and arm pain", "chest pain or pressure"."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile

from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.word_classes import (
    DEGREES,
    LOCAL_SIGNS,
    PAIRED,
    PLACE_WORDS,
    SITES,
    VAGUE_HEADS,
)
from notecoder.terminologies.stores.words import WORD, normalize, words_of

_QUALIFIERS = PLACE_WORDS | PAIRED | DEGREES


def completed(mentions: Sequence[Mention]) -> list[Mention]:
    whole = list(mentions)
    listed = [at for at in range(len(whole) - 1) if _are_listed(whole[at], whole[at + 1])]
    for at in reversed(listed):
        if set(words_of(whole[at].readings[0])) <= _QUALIFIERS:
            shared = dropwhile(_is_qualifier, WORD.findall(whole[at + 1].readings[0]))
            whole[at] = replace(whole[at], readings=(" ".join([whole[at].readings[0], *shared]),))
    for at in listed:
        before, mention = whole[at : at + 2]
        site = list(takewhile(_is_qualifier, WORD.findall(before.readings[0])))
        is_last = mention.sentence.norm(before.last) in ("and", "or")
        # "Chest pain or swelling" is seldom a swollen chest, but tightness is nothing by itself.
        if is_last and SITES & set(map(normalize, site)) and _needs_a_site(mention):
            whole[at + 1] = replace(mention, readings=(" ".join([*site, mention.readings[0]]),))
    return whole


def _is_qualifier(word: str) -> bool:
    return normalize(word) in _QUALIFIERS


def _needs_a_site(mention: Mention) -> bool:
    return set(words_of(mention.readings[0])) <= LOCAL_SIGNS & VAGUE_HEADS


def _are_listed(one: Mention, other: Mention) -> bool:
    return (
        one.sentence is other.sentence
        and one.kind is other.kind in (Kind.PROBLEM, Kind.PROCEDURE)
        and one.sentence.norms[one.last : other.first] in ([], ["and"], ["or"], ["and", "or"])
    )
