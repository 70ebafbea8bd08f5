"""Settles writes whose reply never came, by a look at the server."""

import time

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.ehr.client import Client
from notecoder.ehr.sending.chart import Chart
from notecoder.ehr.sending.digests import gist_of
from notecoder.ehr.sending.receipts import Receipt, Receipts, Stage
from notecoder.ehr.sending.writing import Writer, is_edited

#: After a 500, for a search index to catch up.
SETTLE_SECONDS = 2.0
#: After silence, where nothing but our look keeps a duplicate out.
LONG_SETTLE_SECONDS = 900.0


class WaitError(NotecoderError):
    """The note must be looked at again, and not before `until`."""

    def __init__(self, cause: str, until: float) -> None:
        super().__init__(cause)
        self.until = until


class Recovery:
    def __init__(self, client: Client, receipts: Receipts, writer: Writer) -> None:
        self._client, self._receipts, self._writer = client, receipts, writer

    def settle(self, opened: Receipt, chart: Chart, is_forced: bool) -> None:
        """What is still open afterwards is in doubt."""
        if opened.stage is Stage.CREATING:
            self.settle_create(opened, chart.copies_of(opened), is_forced)
            return
        current = self._client.read(opened.location)
        is_as_before = current and opened.before and not is_edited(opened.before, current)
        if current and not is_as_before and gist_of(current) == opened.written:
            self._writer.adopt(opened, current)
        else:
            # Its next try names the version that it replaces, so it cannot be made twice.
            self._writer.undo(opened)

    def settle_create(self, opened: Receipt, copies: list[Json] | None, is_forced: bool) -> None:
        if copies:
            self._writer.adopt(opened, copies[0])
            return
        is_guarded = self._writer.is_guarded(opened.resource_type)
        is_absent = copies is not None and self._receipts.shows_writes(opened.resource_type)
        if is_forced:
            self._writer.undo(opened)
        elif is_guarded or (is_absent and opened.is_over):
            # A conditional create that overlaps its first try has made duplicates on real servers.
            until = opened.began + (SETTLE_SECONDS if opened.is_over else 2 * self._client.timeout)
            if time.time() < until:
                raise WaitError(opened.cause, until)
            self._writer.undo(opened)
        elif is_absent and time.time() > opened.began + LONG_SETTLE_SECONDS:
            self._writer.undo(opened)
