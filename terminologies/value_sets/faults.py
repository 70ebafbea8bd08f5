"""Why a value set cannot be worked out."""

from notecoder.common.errors import NotecoderError


class NotFoundError(NotecoderError):
    """A value set, a code system or a code that is not loaded."""


class InvalidSetError(NotecoderError):
    """The definition is at fault."""


class CircularSetError(InvalidSetError):
    pass


class UnsupportedError(NotecoderError):
    """The definition may be right, but needs a feature or content that is not here."""
