"""What the decoder is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from notecoder.common.json import Json
from notecoder.generation.decoding.compiled import Compiled
from notecoder.generation.decoding.vocabulary import Pick

#: Text to go on from, or a chat's messages, each with a "role" and a "content".
Prompt: TypeAlias = str | Sequence[Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class Request:
    prompt: Prompt
    constraint: Compiled
    #: How the answer starts. It is read after the scratchpad, and is no part of the value.
    opening: str = ""


@dataclass(frozen=True, slots=True)
class Decoded:
    value: Json
    #: As the model wrote it, with terms in place of their values.
    text: str
    #: Of the choices among allowed tokens. With beams, its share among the answers found.
    probability: float
    #: One for each set of candidates, in the order written.
    picks: tuple[Pick, ...] = ()
    truncated: bool = False
    #: With beams, the model's own for the whole text, and the answers that rank below it.
    log_probability: float | None = None
    alternatives: tuple["Decoded", ...] = ()
    scratchpad: str = ""
