"""Delivers one note: links it, settles what is unsure, plans, and writes."""

import uuid
from collections.abc import Mapping
from dataclasses import replace

from notecoder.common.json import Json
from notecoder.ehr.client import Client, RefusedError
from notecoder.ehr.sending.chart import Chart, mark_of
from notecoder.ehr.sending.digests import digest_of
from notecoder.ehr.sending.linking import Linker
from notecoder.ehr.sending.outbound import Outbound
from notecoder.ehr.sending.planning import Plan, Rules
from notecoder.ehr.sending.receipts import Outcome, Receipt, Row, Stage
from notecoder.ehr.sending.recovery import Recovery, WaitError
from notecoder.ehr.sending.writing import Done, Write
from notecoder.fhir.links import Reference
from notecoder.fhir.references import repointed
from notecoder.terminologies.stores.tags import NOTE_COPY

_STANDING = (Outcome.CREATED, Outcome.UPDATED, Outcome.SENT_BEFORE)
_CONFLICTS = (409, 412)


class Courier:
    def __init__(self, client: Client, rules: Rules, linker: Linker) -> None:
        self._client, self._rules, self._linker = client, rules, linker
        self._recovery = Recovery(client, rules.receipts, rules.writer)

    def deliver(self, note: str, outbound: Outbound, scope: str, is_forced: bool) -> Plan:
        patient = self._linker.patient(outbound.patient, note, is_forced)
        targets = {
            outbound.patient.url: patient,
            outbound.encounter.url: self._linker.encounter(outbound.encounter, patient, is_forced),
        }
        plan = self._plan(note, patient, scope, is_forced)
        plan.origin = str(outbound.origin or "")
        plan.add_facts({url: repointed(fact, targets) for url, fact in outbound.facts.items()})
        targets[outbound.document_url] = self._add_document(plan, outbound, targets)
        if self._rules.capabilities.takes_transactions and plan.writes:
            whole = replace(plan, writes=list(plan.writes), rows=list(plan.rows))
            self._add_provenances(whole, outbound, plan.writes)
            if self._write_together(whole, targets):
                return whole
        self._write_singly(plan, targets)
        self._add_provenances(plan, outbound, [])
        self._write_singly(plan, targets)
        return plan

    def withdraw(self, note: str, patient: str) -> Plan:
        plan = self._plan(note, patient, "", is_forced=False)
        for receipt in self._own(plan):
            if receipt.resource_type != "Provenance":
                plan.drop(receipt)
        self._write_singly(plan, {})
        return plan

    def _plan(self, note: str, patient: str, scope: str, is_forced: bool) -> Plan:
        def locate(url: str) -> str:
            own = self._rules.receipts.of_note(note)
            return next((each.location for each in own if url in (each.url, each.location)), "")

        chart = Chart(self._client, self._rules.capabilities, patient, locate)
        plan = Plan(self._rules, note, patient, chart, scope, is_forced)
        # A Provenance is found by its targets, so they come first.
        for receipt in sorted(self._own(plan), key=lambda each: bool(each.target)):
            if receipt.is_open:
                self._recovery.settle(receipt, chart, is_forced)
        return plan

    def _own(self, plan: Plan) -> list[Receipt]:
        return [r for r in self._rules.receipts.of_note(plan.note) if r.patient == plan.patient]

    def _add_document(
        self, plan: Plan, outbound: Outbound, targets: Mapping[str, str | None]
    ) -> str | None:
        """Gives what the facts' evidence is to refer to."""
        own = self._own(plan)
        old = next((each for each in own if each.resource_type == "DocumentReference"), None)
        if not (plan.writes or any(each.canonical for each in own)):
            return None
        if not old and (origin := self._on_server(outbound.origin, plan.chart)):
            return origin
        document = repointed(outbound.document, {**targets, str(outbound.origin): None})
        document["meta"] = document.get("meta", {}) | {"tag": [NOTE_COPY]}
        for content in () if self._rules.gate.passes_text else document["content"]:
            content["attachment"].pop("data", None)
        facts = list(plan.writes)
        plan.writes.clear()
        plan.add(outbound.document_url, document, old)
        is_new = any(each.receipt.stage is Stage.CREATING for each in plan.writes)
        plan.writes += facts
        return outbound.document_url if is_new else plan.rows[-1].location or None

    def _on_server(self, origin: Reference | None, chart: Chart) -> str | None:
        if origin is None or origin.base not in ("", self._client.base):
            return None
        location = str(origin._replace(base=""))
        try:
            document = self._client.read(location)
        except RefusedError:
            return None
        return location if document and chart.is_about_patient(document) else None

    def _add_provenances(self, plan: Plan, outbound: Outbound, coming: list[Write]) -> None:
        """A new one for each state of its targets, so that none has to be changed."""
        if not self._rules.capabilities.can("create", "Provenance"):
            return
        own = self._own(plan)
        by_place = {r.location or r.url: r for r in [*own, *(write.receipt for write in coming)]}
        sent = {
            row.reference: by_place[row.location or row.reference]
            for row in plan.rows
            if row.outcome in _STANDING and row.reference in outbound.facts
            if (row.location or row.reference) in by_place
        }
        for provenance in outbound.provenances:
            urls = (each["reference"] for each in provenance["target"])
            if not (targets := [sent[url] for url in urls if url in sent]):
                continue
            states = sorted((each.patient, each.slot, each.digest) for each in targets)
            state = digest_of([states, provenance["agent"], provenance.get("activity")])
            url = uuid.UUID(state, version=5).urn
            body = provenance | {
                "meta": provenance.get("meta", {}) | {"tag": [mark_of(url)]},
                "target": [{"reference": each.location or each.url} for each in targets],
            }
            plan.add(url, body, next((each for each in own if each.slot == url), None), state)

    def _write_together(self, plan: Plan, targets: Mapping[str, str | None]) -> bool:
        """False if it is refused: then one bad fact need not cost the others."""
        try:
            done = self._rules.writer.write(plan.writes, targets)
        except RefusedError as error:
            _wait_on_conflict(error)
            return False
        self._note(plan, plan.writes, done)
        return True

    def _write_singly(self, plan: Plan, targets: dict[str, str | None]) -> None:
        while plan.writes:
            write = plan.writes.pop(0)
            try:
                done = self._rules.writer.write([write], targets)
            except RefusedError as error:
                if write.receipt.stage is not Stage.CREATING:
                    _wait_on_conflict(error)
                _amend(plan, write, outcome=Outcome.REFUSED, detail=f"{error}\n{error.issues}")
                location = write.receipt.location
            else:
                self._note(plan, [write], done)
                location = done[0].receipt.location
            if write.receipt.resource_type == "DocumentReference":
                targets[write.receipt.url] = location or None

    def _note(self, plan: Plan, writes: list[Write], done: list[Done]) -> None:
        for write, each in zip(writes, done, strict=True):
            detail = {"detail": f"\n{each.issues}"} if each.issues else {}
            _amend(plan, write, location=each.receipt.location, **detail)
        self._rules.writer.probe(done, plan.chart)


def _amend(plan: Plan, write: Write, **changes: Json) -> None:
    def is_its(row: Row) -> bool:
        is_withdrawal = write.receipt.stage is Stage.WITHDRAWING
        return (
            row.reference == write.receipt.url
            and (row.outcome is Outcome.WITHDRAWN) == is_withdrawal
        )

    plan.rows[:] = [row._replace(**changes) if is_its(row) else row for row in plan.rows]


def _wait_on_conflict(error: RefusedError) -> None:
    """Someone wrote between our read and our write, so the plan must be made again."""
    if error.status in _CONFLICTS:
        raise WaitError(f"{error}\n{error.issues}", 0) from None
