"""One model, and the calls that make it write under a constraint."""

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, overload

from notecoder.common.defaults import DEFAULT_MODEL, default_home
from notecoder.common.errors import NotecoderError
from notecoder.generation.answers import Answer, Task, TruncationWarning
from notecoder.generation.backends.batches import each_apart
from notecoder.generation.backends.server import Server
from notecoder.generation.backends.writers import writer_of
from notecoder.generation.clinical import Content
from notecoder.generation.constraints.forms import Forms
from notecoder.generation.constraints.kinds import Constraint
from notecoder.generation.decoding.request import Prompt
from notecoder.generation.decoding.settings import GREEDY, Decoding, DecodingError

T = TypeVar("T")


class Engine:
    """Making one loads the model, so keep it. It serves one thread at a time.

    A prompt is text to go on from, or a chat's messages. A constraint is one of this package's,
    or any type that pydantic knows.
    """

    def __init__(
        self,
        model: str | PathLike[str] = DEFAULT_MODEL,
        *,
        server: Server | None = None,
        home: str | PathLike[str] | None = None,
    ) -> None:
        """`model` is a name on Hugging Face, a folder, or the name that `server` knows it by.

        `home` holds the terminologies and profiles.
        """
        home = default_home() if home is None else Path(home)
        self._forms = Forms(Content(home))
        self._writer = writer_of(str(model), server, home)

    @overload
    def generate(
        self, prompt: Prompt, constraint: Constraint[T] | type[T], decoding: Decoding = ...
    ) -> T: ...
    @overload
    def generate(self, prompt: Prompt, constraint: object, decoding: Decoding = ...) -> Any: ...
    def generate(self, prompt: Prompt, constraint: object, decoding: Decoding = GREEDY) -> Any:
        """The value alone. Warns with `TruncationWarning` if the token budget ran out."""
        answer = self.answer(prompt, constraint, decoding)
        if answer.truncated:
            message = f"max_tokens={decoding.max_tokens} ran out, so the answer was closed early."
            warnings.warn(message, TruncationWarning, stacklevel=2)
        return answer.value

    @overload
    def answer(
        self, prompt: Prompt, constraint: Constraint[T] | type[T], decoding: Decoding = ...
    ) -> Answer[T]: ...
    @overload
    def answer(
        self, prompt: Prompt, constraint: object, decoding: Decoding = ...
    ) -> Answer[Any]: ...
    def answer(
        self, prompt: Prompt, constraint: object, decoding: Decoding = GREEDY
    ) -> Answer[Any]:
        """The value with its probability, alternatives and scratchpad."""
        [answer] = self.answer_all([(prompt, constraint)], decoding)
        if isinstance(answer, NotecoderError):
            raise answer
        return answer

    def answer_all(
        self, questions: Iterable[tuple[Prompt, object]], decoding: Decoding = GREEDY
    ) -> list[Answer[Any] | NotecoderError]:
        """Answers pairs of prompt and constraint together. One that fails gives its error."""
        self._writer.check_settings(decoding)
        return each_apart(questions, self._task, lambda tasks: self._writer.write(tasks, decoding))

    def _task(self, question: tuple[Prompt, object]) -> Task:
        prompt, constraint = question
        return Task(prompt, self._forms.of(constraint, _own_text(prompt)))


def _own_text(prompt: Prompt) -> str:
    """What a `Copy` copies from: of a chat, the user's last message."""
    if isinstance(prompt, str):
        texts = [prompt]
    elif all(
        isinstance(each, Mapping) and all(isinstance(each.get(k), str) for k in ("role", "content"))
        for each in prompt
    ):
        texts = [each["content"] for each in sorted(prompt, key=lambda m: m["role"] == "user")]
    else:
        raise DecodingError('A prompt is text, or messages that each have a "role" and "content".')
    if not any(texts):
        raise DecodingError("The prompt is empty.")
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        raise DecodingError("The prompt holds half of a character (a lone surrogate).") from None
    return texts[-1]
