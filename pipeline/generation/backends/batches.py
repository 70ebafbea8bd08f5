"""Keeps one item's error from costing the rest of its batch."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from notecoder.common.errors import NotecoderError

Given = TypeVar("Given")
Ready = TypeVar("Ready")
Done = TypeVar("Done")


def or_error(action: Callable[[Given], Done], given: Given) -> Done | NotecoderError:
    try:
        return action(given)
    except NotecoderError as error:
        return error


def each_apart(
    items: Iterable[Given],
    prepare: Callable[[Given], Ready],
    run: Callable[[Sequence[Ready]], Sequence[Done | NotecoderError]],
) -> list[Done | NotecoderError]:
    """Runs those items together that could be prepared. The others keep their errors."""
    prepared = [or_error(prepare, item) for item in items]
    done = iter(run([each for each in prepared if not isinstance(each, NotecoderError)]))
    return [each if isinstance(each, NotecoderError) else next(done) for each in prepared]
