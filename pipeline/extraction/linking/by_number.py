"""A model behind a server picks a concept by its number in the message."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from notecoder.common.errors import NotecoderError
from notecoder.extraction.linking.questions import (
    NO_MATCH,
    Chosen,
    Question,
    candidate_at,
    priors_of,
    prompt_for,
)
from notecoder.extraction.reasons import Doubt
from notecoder.generation.answers import Task, Writer
from notecoder.generation.constraints.fillers import quoted
from notecoder.generation.constraints.forms import Forms
from notecoder.generation.constraints.kinds import Choice
from notecoder.generation.constraints.reading import AnswerError
from notecoder.generation.decoding.settings import Decoding

_TASK = (
    "Which option is the standard term that means the same as {} in this note? "
    f'If none does, choose "{NO_MATCH}".'
)


class ByNumber:
    def __init__(self, writer: Writer, forms: Forms, decoding: Decoding) -> None:
        self._writer, self._forms, self._decoding = writer, forms, decoding

    def choose(self, questions: Sequence[Question]) -> list[Chosen]:
        answers = self._writer.write(list(map(self._task, questions)), self._decoding)
        chosen = []
        for question, answer in zip(questions, answers, strict=True):
            if isinstance(answer, AnswerError):
                chosen.append(Chosen(None, 0.0, fault=Doubt.NO_ANSWER.format(cause=answer)))
            elif isinstance(answer, NotecoderError):
                raise answer
            else:
                # A server gives no odds. A pick against the retriever's is then a doubtful one.
                odds = np.exp(priors_of(question.candidates))
                share = float(odds[answer.value] / odds.sum())
                chosen.append(Chosen(candidate_at(question, answer.value), share))
        return chosen

    def _task(self, question: Question) -> Task:
        concepts = [candidate.match.concept for candidate in question.candidates.ranked]
        uses = Counter([NO_MATCH, *(concept.display for concept in concepts)])
        names = [c.display if uses[c.display] == 1 else f"{c.display} | {c.code}" for c in concepts]
        names.append(NO_MATCH)
        prompt = prompt_for(question.mention) + _TASK.format(quoted(question.mention.name))
        return Task(prompt, self._forms.once(Choice({name: n for n, name in enumerate(names)})))
