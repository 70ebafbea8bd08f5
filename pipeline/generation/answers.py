"""What a model is asked, and what comes back, wherever it runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from notecoder.common.errors import NotecoderError
from notecoder.generation.constraints.forms import Form
from notecoder.generation.decoding.request import Prompt
from notecoder.generation.decoding.settings import Decoding

if TYPE_CHECKING:
    from notecoder.generation.decoding.model import LanguageModel

T_co = TypeVar("T_co", covariant=True)


class TruncationWarning(UserWarning):
    """The token budget ran out. The value is valid, but the model did not write its end."""


@dataclass(frozen=True, kw_only=True)
class Answer(Generic[T_co]):
    value: T_co
    #: Of the model's choices among what was allowed. With beams, the share among the answers
    #: found. A server gives none.
    probability: float | None = None
    #: With beams, the answers that rank below this one.
    alternatives: tuple["Answer[T_co]", ...] = ()
    #: Whether `max_tokens` ran out, so that the end was written without the model.
    truncated: bool = False
    scratchpad: str = ""


class Task(NamedTuple):
    prompt: Prompt
    form: Form


class Writer(Protocol):
    @property
    def model(self) -> "LanguageModel | None":
        """None if it runs elsewhere."""
        ...

    def check_settings(self, decoding: Decoding) -> None: ...

    def write(
        self, tasks: Sequence[Task], decoding: Decoding
    ) -> list[Answer[Any] | NotecoderError]:
        """A task that fails gives its error, and costs no other."""
        ...

    def about(self) -> dict[str, str | None]:
        """For `report.json`."""
        ...
