"""A model behind a server picks a concept by its number in the message."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from notecoder.coding.candidates import ShortList
from notecoder.coding.questions import NO_MATCH, Question, priors_of, prompt_for
from notecoder.constraints.fillers import quoted
from notecoder.constraints.forms import Forms
from notecoder.constraints.kinds import Choice
from notecoder.constraints.reading import AnswerError
from notecoder.decoding.settings import Decoding
from notecoder.decoding.vocabulary import Pick
from notecoder.generation.answers import Task, Writer
from notecoder.profiles.grammar import Node
from notecoder.terminologies.errors import NotecoderError

_TASK = (
    "Which option is the standard term that means the same as {} in this note? "
    f'If none does, choose "{NO_MATCH}".'
)


class ByNumber:
    def __init__(self, writer: Writer, forms: Forms, decoding: Decoding) -> None:
        self._writer, self._forms, self._decoding = writer, forms, decoding

    def check(self, short_list: ShortList) -> None:
        for candidate in short_list.candidates:
            if not short_list.value_set.members[candidate.match.row]:
                raise LookupError(f"{candidate.match.concept.code} is not in this value set")

    def choose(self, asked: Sequence[tuple[Question, Node]]) -> list[Pick | str]:
        questions = [question for question, _ in asked]
        answers = self._writer.write(list(map(self._task, questions)), self._decoding)
        picks: list[Pick | str] = []
        for question, answer in zip(questions, answers, strict=True):
            if isinstance(answer, AnswerError):
                picks.append(f"the model gave no code: {answer}")
            elif isinstance(answer, NotecoderError):
                raise answer
            else:
                # A server gives no odds. A pick against the link step's is then a doubtful one.
                odds = np.exp(priors_of(question.short_list))
                picks.append(Pick(answer.value, float(odds[answer.value] / odds.sum())))
        return picks

    def _task(self, question: Question) -> Task:
        concepts = [candidate.match.concept for candidate in question.short_list.candidates]
        uses = Counter([NO_MATCH, *(concept.display for concept in concepts)])
        names = [c.display if uses[c.display] == 1 else f"{c.display} | {c.code}" for c in concepts]
        names += [] if question.short_list.settled else [NO_MATCH]
        prompt = prompt_for(question.mention) + _TASK.format(quoted(question.mention.name))
        return Task(prompt, self._forms.once(Choice({name: n for n, name in enumerate(names)})))
