"""Constrained generation: a prompt and a constraint in, a typed value out.

The names in `__all__` are public. docs/generation.md describes them.
"""

from typing import TYPE_CHECKING, Any

from notecoder.constraints.kinds import (
    Choice,
    Code,
    Coding,
    Copy,
    JsonSchema,
    Lark,
    Profile,
    Regex,
    Terms,
)
from notecoder.decoding.settings import Decoding
from notecoder.generation.answers import Answer, TruncationWarning
from notecoder.generation.engine import Engine
from notecoder.remote.server import Server

if TYPE_CHECKING:
    from notecoder.generation.processor import LogitsProcessor

__all__ = [
    "Answer",
    "Choice",
    "Code",
    "Coding",
    "Copy",
    "Decoding",
    "Engine",
    "JsonSchema",
    "Lark",
    "LogitsProcessor",
    "Profile",
    "Regex",
    "Server",
    "Terms",
    "TruncationWarning",
]


def __getattr__(name: str) -> Any:
    # On demand, so that those who use a server don't wait for torch.
    if name != "LogitsProcessor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from notecoder.generation.processor import LogitsProcessor

    return LogitsProcessor
