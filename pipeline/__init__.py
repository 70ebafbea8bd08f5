"""Clinical notes to coded FHIR R4.

The names in `__all__` are the whole public interface. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from notecoder.bundles.coded_note import CodedNote
    from notecoder.coder import Coder
    from notecoder.coding.facts import Alternative, Fact, Quote, SetAside
    from notecoder.terminologies.errors import NotecoderError

__all__ = ["Alternative", "CodedNote", "Coder", "Fact", "NotecoderError", "Quote", "SetAside"]

_MODULES = {
    "Alternative": "coding.facts",
    "CodedNote": "bundles.coded_note",
    "Coder": "coder",
    "Fact": "coding.facts",
    "NotecoderError": "terminologies.errors",
    "Quote": "coding.facts",
    "SetAside": "coding.facts",
}


def __getattr__(name: str) -> Any:
    # On demand, so that commands that need no model don't wait for torch.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
