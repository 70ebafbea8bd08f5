"""What every request for a decision says, and how it can be refused."""

from typing import Annotated

from pydantic import BaseModel, StringConstraints

from notecoder.common.errors import NotecoderError

Reviewer = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]+$", max_length=200)
]


class OnNote(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    name: str
    #: Of what the reviewer saw.
    revision: str
    reviewer: Reviewer
    #: Whether to save it in spite of a warning.
    is_confirmed: bool = False


class EditError(NotecoderError):
    """What a reviewer asked for cannot be done."""


class UnconfirmedError(NotecoderError):
    """What a reviewer asked for is unlikely. It is done if they confirm it."""


class NotFoundError(NotecoderError):
    pass


class ConflictError(NotecoderError):
    """The page that asked is behind."""
