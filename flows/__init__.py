"""Prefect flows, for your own deployments. The names in `__all__` are the public interface."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from notecoder.batches.options import Coding, Options
    from notecoder.ehr.access import Access
    from notecoder.flows.coding import code_notes
    from notecoder.flows.inbox import code_inbox
    from notecoder.flows.sending import send_bundles
    from notecoder.sending.policy import Policy

__all__ = ["Access", "Coding", "Options", "Policy", "code_inbox", "code_notes", "send_bundles"]

_MODULES = {
    "Access": "ehr.access",
    "Coding": "batches.options",
    "Options": "batches.options",
    "Policy": "sending.policy",
    "code_inbox": "flows.inbox",
    "code_notes": "flows.coding",
    "send_bundles": "flows.sending",
}

os.environ.setdefault("DO_NOT_TRACK", "1")


def __getattr__(name: str) -> Any:
    # On demand: the command line must set Prefect up before it is imported.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"notecoder.{_MODULES[name]}"), name)
