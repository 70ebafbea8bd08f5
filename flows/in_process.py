"""What the command line shares with a flow in its own process, and Prefect must not get.

Import the module, not its names: a flow that goes to Dask is pickled with the globals it uses.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from notecoder.batches.outputs.sent import Summary
    from notecoder.batches.runs.batch import Batch

#: By a random id.
BATCHES: dict[str, "Batch"] = {}
#: By work folder: what to call after each note.
WATCHERS: dict[str, Callable[[], None]] = {}
#: By output folder: where to put the summary of a run of `send`.
SUMMARIES: dict[str, list["Summary"]] = {}
