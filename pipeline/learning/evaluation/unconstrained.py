"""The model's term with no constraint, to measure what the constraints are worth."""

from collections.abc import Sequence

from notecoder.extraction.linking.by_tokens import PREFIX, opening_of
from notecoder.extraction.linking.candidates import Candidate, Candidates
from notecoder.extraction.linking.questions import NO_MATCH, Chosen, Question, prompt_for
from notecoder.extraction.reasons import Doubt
from notecoder.generation.decoding.compiled import Compiled
from notecoder.generation.decoding.decoder import decode
from notecoder.generation.decoding.model import LanguageModel
from notecoder.generation.decoding.request import Request
from notecoder.generation.decoding.settings import Decoding

#: This only ends the answer: with its line, or with the token that closes its string.
_ANY_LINE = r'start: /[^\n"]{0,120}(\n|"[^\n]{0,3})/'


class Unconstrained:
    def __init__(self, model: LanguageModel, decoding: Decoding) -> None:
        self._model, self._decoding = model, decoding
        self._line = Compiled(model.tokenizer, _ANY_LINE, is_json=False)
        #: Answers that were no term of the value set.
        self.made_up = 0

    def choose(self, questions: Sequence[Question]) -> list[Chosen]:
        requests = [
            Request(prompt_for(each.mention), self._line, opening_of(each) + '"')
            for each in questions
        ]
        lines = decode(self._model, requests, self._decoding, PREFIX)
        return [
            self._looked_up(line.text.partition('"')[0].strip(), question.candidates)
            for line, question in zip(lines, questions, strict=True)
        ]

    def _looked_up(self, term: str, candidates: Candidates) -> Chosen:
        if term == NO_MATCH:
            return Chosen(None)
        rows = candidates.value_set.constraint.named(term)
        if listed := next((each for each in candidates.ranked if each.match.row in rows), None):
            return Chosen(listed)
        if rows and (match := candidates.value_set.match(rows[0])):
            return Chosen(Candidate(match))
        self.made_up += 1
        return Chosen(None, 0.0, fault=Doubt.NOT_A_TERM)
