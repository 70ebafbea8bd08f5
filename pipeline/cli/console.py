"""What the commands share: where they print, and how they fail."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer
from rich.console import Console

from notecoder.terminologies.errors import NotecoderError

SOME_FAILED, COULD_NOT_RUN = 1, 2

# File names and terms are text, never markup.
results = Console(markup=False, emoji=False, highlight=False)
messages = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(line: str, console: Console = messages) -> None:
    printable = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)
    console.print(printable, soft_wrap=True)


@contextmanager
def clear_errors() -> Iterator[None]:
    try:
        yield
    except NotecoderError as error:
        say(f"error: {error}")
        raise typer.Exit(COULD_NOT_RUN) from None
    except OSError as error:
        say(f"error: {error.filename or 'a file'}: {error.strerror}.")
        raise typer.Exit(COULD_NOT_RUN) from None
