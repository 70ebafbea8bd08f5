"""Spells a mention's name out: by the note's definitions, our list, and what the tagger learnt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from notecoder.extraction.abbreviations import TERMS
from notecoder.extraction.drug_names import drug_readings
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.readers.names.allergies import allergy_readings
from notecoder.extraction.readers.names.definitions import Definitions
from notecoder.extraction.readers.names.vaccines import vaccine_readings
from notecoder.extraction.readers.tagger.labels import PART, Expansions
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.words import WORD, norm_tokens, words_of

_OF_PRODUCTS = {
    Kind.DRUG: drug_readings,
    Kind.ALLERGY: allergy_readings,
    Kind.VACCINE: vaccine_readings,
}
_SHORT_FORM = re.compile(r"\s?\(([^()]{2,10})\)?")


@dataclass(frozen=True, slots=True)
class Speller:
    lexicon: Lexicon
    learnt: Expansions
    defined: Definitions

    def readings(self, written: str, kind: Kind) -> tuple[str, ...]:
        """Several, for a problem or a procedure, mean that the name is ambiguous."""
        if words_of(written) in self.lexicon.site_terms:
            return (written,)
        written = _SHORT_FORM.sub(lambda m: "" if words_of(m[1]) in self.defined else m[0], written)
        written = self.defined.get(words_of(written), written)
        learnt = self.learnt.get(kind, {}).get(" ".join(words_of(written)), [])
        if kind in _OF_PRODUCTS:
            return _OF_PRODUCTS[kind](written, learnt[0] if len(learnt) == 1 else None)
        if kind is Kind.TEST:
            return (learnt[0] if len(learnt) == 1 else written,)
        return self._of_phrase(written, kind, learnt)

    def _of_phrase(self, written: str, kind: Kind, learnt: Sequence[str]) -> tuple[str, ...]:
        words = words_of(written)
        length, (listed, is_a_word) = TERMS.starting(words) or (0, ((), False))
        # The list has every sense of such a word, and the tagger has learnt those of this kind.
        if length == len(words) and not (is_a_word and learnt):
            return listed
        terms = self.lexicon.problems if kind is Kind.PROBLEM else self.lexicon.procedures
        is_a_term = bool(terms.with_tokens(norm_tokens(written)))
        if learnt and (is_a_word or not is_a_term):
            return tuple(map(self._in_parts, learnt))
        return (written if is_a_term else self._in_parts(written),)

    def _in_parts(self, name: str) -> str:
        found, words = list(WORD.finditer(name)), words_of(name)
        spelled, at, reached = "", 0, 0
        while at < len(words):
            length, meant = self._part(words[at:])
            # The L of "L4" is no side.
            if meant and not name[found[at + length - 1].end() :][:1].isdigit():
                spelled += f"{name[reached : found[at].start()]} {meant} "
                reached = found[at + length - 1].end()
            at += length
        return " ".join((spelled + name[reached:]).split())

    def _part(self, words: tuple[str, ...]) -> tuple[int, str | None]:
        length, (listed, is_a_word) = TERMS.starting(words) or (1, ((), False))
        if len(listed) == 1 and not is_a_word:
            return length, listed[0]
        for length in (2, 1):
            learnt = self.learnt.get(PART, {}).get(" ".join(words[:length]), [])
            if meant := self.defined.get(words[:length]) or (len(learnt) == 1 and learnt[0]):
                return min(length, len(words)), meant
        return 1, None


def disambiguated(mentions: Sequence[Mention]) -> list[Mention]:
    """An ambiguous abbreviation means the one of its readings that the note spells out."""
    spelled = {norm_tokens(each.readings[0]) for each in mentions if len(each.readings) == 1}

    def settled(mention: Mention) -> Mention:
        if len(mention.readings) == 1 or mention.kind in _OF_PRODUCTS:
            return mention
        named = tuple(reading for reading in mention.readings if norm_tokens(reading) in spelled)
        return (
            replace(mention, readings=named)
            if len(named) == 1
            else mention.doubted(Doubt.AMBIGUOUS)
        )

    return list(map(settled, mentions))
