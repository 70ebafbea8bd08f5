"""The one exception type that Notecoder raises for faults a user can mend."""


class NotecoderError(Exception):
    """A fault in the input or the set-up. Its message never holds note text."""
