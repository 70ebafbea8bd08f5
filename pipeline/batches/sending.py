"""Sends a whole output folder, in passes, until nothing more can be settled."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from notecoder.batches.corrections.keeping import Keeper
from notecoder.batches.outputs.folder import OutputFolder, locked, name_of, names_in
from notecoder.batches.outputs.records import Record
from notecoder.batches.outputs.sent import Summary, sum_up
from notecoder.common.defaults import default_home
from notecoder.common.errors import NotecoderError
from notecoder.ehr.access import Access, AccessError
from notecoder.ehr.capabilities import Capabilities
from notecoder.ehr.client import WRITING, Client, ElsewhereError, RefusedError
from notecoder.ehr.sending.delivery import Courier
from notecoder.ehr.sending.linking import Linker
from notecoder.ehr.sending.matching import Comparer
from notecoder.ehr.sending.outbound import HeldError, outbound_of
from notecoder.ehr.sending.planning import Plan, Rules
from notecoder.ehr.sending.policy import Gate, Policy
from notecoder.ehr.sending.receipts import Outcome, Receipts, Row
from notecoder.ehr.sending.recovery import SETTLE_SECONDS, WaitError
from notecoder.ehr.sending.revising import Reviser
from notecoder.ehr.sending.writing import DryWriter, Writer
from notecoder.ehr.wire import UnavailableError, UnsureError
from notecoder.terminologies.catalog import Catalog

#: A run ends after this many passes that write nothing, or this many notes in a row that cannot
#: reach the server.
_IDLE_PASSES, _UNREACHED = 4, 3
_LONGEST_CHAIN = 1000


def send_folder(
    out: Path,
    to: str,
    access: Access,
    policy: Policy,
    is_dry: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    folder = OutputFolder(out)
    if not folder.bundles.is_dir():
        raise NotecoderError(f"{out}: not an output folder of notecoder code: it has no bundles.")
    Keeper(folder).finish_unfinished()
    catalog = Catalog(default_home())
    gate = Gate(policy, catalog)
    with Client(to, access, WRITING) as client, ExitStack() as stack:
        capabilities = Capabilities(client)
        host = name_of(urlsplit(client.base).netloc.replace(":", "_"))
        kept = out / "sent" / f"{host}-{hashlib.sha256(client.base.encode()).hexdigest()[:8]}"
        stack.enter_context(locked(kept, "another run is sending this folder to this server"))
        receipts = stack.enter_context(closing(Receipts(kept / "receipts.sqlite", is_dry)))
        writer = (DryWriter if is_dry else Writer)(client, capabilities, receipts)
        rules = Rules(
            capabilities,
            receipts,
            writer,
            Reviser(client, capabilities),
            gate,
            Comparer(catalog),
            "unchecked" in policy.include,
        )
        courier = Courier(client, rules, Linker(client, capabilities, policy, receipts, writer))
        try:
            _Run(folder, policy, receipts, courier).send(progress)
        except sqlite3.Error as error:
            raise NotecoderError(f"{kept}: the receipts cannot be written ({error}).") from None
        except BaseException:
            with suppress(OSError, sqlite3.Error):
                sum_up(receipts, kept, is_dry)
            raise
        return sum_up(receipts, kept, is_dry)


class _Run:
    def __init__(
        self, folder: OutputFolder, policy: Policy, receipts: Receipts, courier: Courier
    ) -> None:
        self._folder, self._receipts, self._courier = folder, receipts, courier
        self._policy = policy.model_dump_json(exclude={"force"})
        self._unwanted = {"draft", "superseded"} - set(policy.include)
        self._forced = set(map(name_of, policy.force))
        self._not_before, self._unreached = 0.0, 0

    def send(self, progress: Callable[[int, int], None]) -> None:
        receipts = self._receipts
        receipts.enqueue(self._ranked())
        if unknown := sorted(n for n in self._forced if not self._folder.bundle_file(n).exists()):
            raise NotecoderError(f"--force: the folder has no note '{unknown[0]}'.")
        for name in names_in(self._folder.records):
            self._pass_on(name)
        total, idle = receipts.count_due(), 0
        for done, name in enumerate(receipts.due(), 1):
            self._send(name)
            progress(min(done, total), total)
        while idle < _IDLE_PASSES and receipts.resume():
            time.sleep(max(0.0, self._not_before - time.time()))
            self._not_before, writes = 0.0, receipts.count_writes()
            for name in receipts.due():
                self._send(name)
            is_idle = receipts.count_writes() == writes
            idle = idle + 1 if is_idle else 0
            if is_idle and not self._not_before:
                break  # only doubts are left

    def _ranked(self) -> Iterator[tuple[str, str]]:
        """The latest note goes first, so that it is what the chart gets. Withdrawals go last."""
        for name in self._folder.names():
            record = self._folder.record(name)
            yield name, f"1{record.date or ''}" if record else "1"
        for name in names_in(self._folder.records):
            yield name, "0"

    def _pass_on(self, name: str) -> None:
        """What a replaced note sent becomes its replacement's, to be updated in place."""
        if self._folder.bundle_file(name).exists() or not (own := self._receipts.of_note(name)):
            return
        heir = name
        for _ in range(_LONGEST_CHAIN):
            if not ((record := self._folder.record(heir)) and record.replaced_by):
                break
            heir = name_of(record.replaced_by)
        if (
            heir != name
            and self._folder.bundle_file(heir).exists()
            and not self._receipts.of_note(heir)
        ):
            self._receipts.save(*(each.changed(note=heir) for each in own), dropped=own)
            self._receipts.reopen(heir)

    def _send(self, name: str) -> None:
        receipts, record = self._receipts, self._folder.record(name)
        is_withdrawn = record is not None and record.is_withdrawn
        try:
            content = b"" if is_withdrawn else self._folder.bundle_file(name).read_bytes()
        except FileNotFoundError:
            return
        signature = hashlib.sha256(content + self._policy.encode()).hexdigest()
        if receipts.is_settled(name, signature) and name not in self._forced:
            return
        if is_withdrawn and not receipts.of_note(name):
            return
        outcome = self._attempt(name, content, record)
        if isinstance(outcome, Plan):
            done = receipts.done_this_run(name)
            rows = [_with_earlier_passes(row, done) for row in outcome.rows]
        else:
            rows = [*receipts.standing_rows(name), outcome]
        if any(row.outcome in (Outcome.IN_DOUBT, Outcome.FAILED) for row in rows):
            receipts.postpone(name)
        # Once is what the person allowed.
        self._forced.discard(name)
        receipts.conclude(name, signature, rows)

    def _attempt(self, name: str, content: bytes, record: Record | None) -> Plan | Row:
        outcome, unreached, self._unreached = Outcome.FAILED, self._unreached, 0
        try:
            return self._deliver(name, content, record)
        except HeldError as error:
            outcome, detail = Outcome.NOTE_HELD, str(error)
        except RefusedError as error:
            outcome, detail = Outcome.REFUSED, f"{error}\n{error.issues}"
        except ElsewhereError as error:
            outcome, detail = Outcome.REFUSED, str(error)
        except WaitError as error:
            detail = self._wait(str(error), error.until)
        except UnsureError as error:
            detail = self._wait(f"the server {error}", time.time() + SETTLE_SECONDS)
        except UnavailableError as error:
            if (count := unreached + 1) == _UNREACHED:
                raise AccessError(f"{error}. Run again to go on.") from None
            self._unreached, detail = count, self._wait(str(error), 0)
        except (AttributeError, LookupError, TypeError, ValueError):
            outcome, detail = Outcome.REFUSED, "the server gave an answer that is not valid FHIR"
        return Row(name, "", "", "", "", outcome, detail)

    def _deliver(self, name: str, content: bytes, record: Record | None) -> Plan:
        if record and record.is_withdrawn:
            return self._courier.withdraw(name, self._receipts.of_note(name)[-1].patient)
        if record and record.status in self._unwanted:
            raise HeldError(f"it needs --include {record.status}")
        scope = record.scope if record else ""
        return self._courier.deliver(name, outbound_of(content), scope, name in self._forced)

    def _wait(self, cause: str, until: float) -> str:
        self._not_before = max(self._not_before, until, time.time())
        return cause


def _with_earlier_passes(row: Row, done: dict[str, Outcome]) -> Row:
    if row.outcome is Outcome.SENT_BEFORE and row.reference in done:
        return row._replace(outcome=done[row.reference])
    return row
