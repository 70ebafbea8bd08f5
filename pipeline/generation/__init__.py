"""Constrained generation: a prompt and a constraint in, a typed value out.

The names in `__all__` are public. docs/generation.md describes them.
"""

from typing import TYPE_CHECKING

from notecoder.common.exports import on_demand

if TYPE_CHECKING:
    from notecoder.generation.answers import Answer, TruncationWarning
    from notecoder.generation.backends.server import Server
    from notecoder.generation.constraints.kinds import (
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
    from notecoder.generation.decoding.settings import Decoding
    from notecoder.generation.engine import Engine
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

_MODULES = dict.fromkeys(__all__, "generation.constraints.kinds") | {
    "Answer": "generation.answers",
    "Decoding": "generation.decoding.settings",
    "Engine": "generation.engine",
    "LogitsProcessor": "generation.processor",
    "Server": "generation.backends.server",
    "TruncationWarning": "generation.answers",
}
__getattr__ = on_demand(__name__, _MODULES)
