"""The model's term with no constraint, to measure what the constraints are worth."""

from collections.abc import Sequence

from notecoder.coding.by_tokens import PREFIX, opening_of
from notecoder.coding.candidates import Candidate, ShortList
from notecoder.coding.questions import NO_MATCH, Question, prompt_for
from notecoder.decoding.compiled import Compiled
from notecoder.decoding.decoder import decode
from notecoder.decoding.model import LanguageModel
from notecoder.decoding.request import Request
from notecoder.decoding.settings import Decoding
from notecoder.decoding.vocabulary import Pick
from notecoder.profiles.grammar import Node

#: This only ends the answer: with its line, or with the token that closes its string.
_ANY_LINE = r'start: /[^\n"]{0,120}(\n|"[^\n]{0,3})/'


class Unconstrained:
    def __init__(self, model: LanguageModel, decoding: Decoding) -> None:
        self._model, self._decoding = model, decoding
        self._line = Compiled(model.tokenizer, _ANY_LINE, is_json=False)
        #: Answers that were no term of the value set.
        self.made_up = 0

    def check(self, short_list: ShortList) -> None:
        """Nothing is ruled out."""

    def choose(self, asked: Sequence[tuple[Question, Node]]) -> list[Pick | Candidate | str]:
        requests = [
            Request(prompt_for(question.mention), self._line, opening_of(outline) + '"')
            for question, outline in asked
        ]
        lines = decode(self._model, requests, self._decoding, PREFIX)
        return [
            self._looked_up(line.text.partition('"')[0].strip(), question.short_list)
            for line, (question, _) in zip(lines, asked, strict=True)
        ]

    def _looked_up(self, term: str, short_list: ShortList) -> Pick | Candidate | str:
        if term == NO_MATCH:
            return Pick(len(short_list.candidates), 1.0)
        rows = short_list.value_set.constraint.named(term)
        for entry, candidate in enumerate(short_list.candidates):
            if candidate.match.row in rows:
                return Pick(entry, 1.0)
        if rows and (match := short_list.value_set.match(rows[0])):
            return Candidate(match)
        self.made_up += 1
        return "the model's term is not in the value set"
