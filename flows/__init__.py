"""Prefect flows, for your own deployments. The names in `__all__` are the public interface."""

import os
from typing import TYPE_CHECKING

from notecoder.common.exports import on_demand

if TYPE_CHECKING:
    from notecoder.batches.runs.options import Coding, Options
    from notecoder.ehr.access import Access
    from notecoder.ehr.sending.policy import Policy
    from notecoder.flows.coding import code_notes
    from notecoder.flows.inbox import code_inbox
    from notecoder.flows.sending import send_bundles

__all__ = ["Access", "Coding", "Options", "Policy", "code_inbox", "code_notes", "send_bundles"]

_MODULES = {
    "Access": "ehr.access",
    "Coding": "batches.runs.options",
    "Options": "batches.runs.options",
    "Policy": "ehr.sending.policy",
    "code_inbox": "flows.inbox",
    "code_notes": "flows.coding",
    "send_bundles": "flows.sending",
}

os.environ.setdefault("DO_NOT_TRACK", "1")
# The command line must set Prefect up before it is imported.
__getattr__ = on_demand(__name__, _MODULES)
