"""Decides, for each of a note's facts, what is to be written, if anything."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from notecoder.common.json import Json
from notecoder.ehr.capabilities import Capabilities
from notecoder.ehr.sending.canonical import STANDING, Canonical, canonical_forms_of, family_of
from notecoder.ehr.sending.chart import Chart
from notecoder.ehr.sending.digests import digest_of, gist_of
from notecoder.ehr.sending.matching import REASONS, Comparer, Likeness
from notecoder.ehr.sending.pairing import is_of_one_thing, paired
from notecoder.ehr.sending.policy import Gate
from notecoder.ehr.sending.receipts import Outcome, Receipt, Receipts, Row, Stage
from notecoder.ehr.sending.revising import Reviser
from notecoder.ehr.sending.writing import Write, Writer

#: In place of a location, for a create whose outcome is not known. It sorts first.
_UNSURE = " "
_DOUBT = "It is not found on the chart. Look, and if it is not there pass --force for the note"


@dataclass(frozen=True)
class Rules:
    """What is the same for every note of a run."""

    capabilities: Capabilities
    receipts: Receipts
    writer: Writer
    reviser: Reviser
    gate: Gate
    comparer: Comparer
    sends_unchecked: bool


@dataclass
class Plan:
    """One note's writes, and what becomes of each of its resources."""

    rules: Rules
    note: str
    patient: str
    chart: Chart
    scope: str
    is_forced: bool
    #: The source's own document, if it has one.
    origin: str = ""
    writes: list[Write] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    left_behind: set[str] = field(default_factory=set)

    def add_facts(self, facts: Mapping[str, Json]) -> None:
        receipts = self.rules.receipts.of_note(self.note)
        own = [each for each in receipts if each.canonical and each.patient == self.patient]
        pairs = paired(facts, own)
        leaving = [each for each in own if each not in pairs.values()]
        for receipt in leaving:
            self.drop(receipt)
        for url, fact in facts.items():
            self.add(url, fact, pairs.get(url))
        for receipt in receipts:
            if (
                receipt.patient != self.patient
                and receipt.canonical
                and receipt.stage is not Stage.WITHDRAWN
            ):
                self._say(
                    receipt, Outcome.LISTED, "this note's id was sent for another patient before"
                )

    def add(self, url: str, body: Json, old: Receipt | None, digest: str = "") -> None:
        is_fact = body["resourceType"] not in ("DocumentReference", "Provenance")
        evidence = [_without_urls(each) for each in body.get("extension", [])]
        new = Receipt(
            note=self.note,
            patient=self.patient,
            slot=url,
            url=url,
            resource_type=body["resourceType"],
            stage=Stage.CREATING,
            canonical=canonical_forms_of(body)[0] if is_fact else None,
            digest=digest or digest_of([gist_of(body), evidence, body.get("meta"), self.origin]),
            gist=gist_of(body),
            scope=self.scope,
            target=body["target"][0]["reference"] if "target" in body else "",
        )
        held = self.rules.gate.reason_to_hold(body) if is_fact else None
        if not self.rules.capabilities.can("create", new.resource_type):
            held = f"the server takes no {new.resource_type}"
        old = old or (None if held else self._sent_without_receipt(new))
        if old and old.is_open:
            self._doubt(new, old)
        elif old and old.stage is Stage.SENT:
            self._revise(new, old, body, held)
        elif held:
            self._say(new, Outcome.HELD, held)
        elif not self._is_kept_out(new):
            self._write(new, old, body)

    def drop(self, old: Receipt) -> None:
        """For what the note no longer says."""
        self.left_behind.add(old.slot)
        if old.is_open:
            self._say(old, Outcome.IN_DOUBT, f"{old.cause}, and the note no longer says it")
        elif old.stage is Stage.WITHDRAWN:
            self._say(old, Outcome.WITHDRAWN)
        elif self.scope not in ("", old.scope):
            self._say(old, Outcome.SENT_BEFORE, "outside what was coded this time")
        elif not self._handed_over(old):
            write = self.rules.reviser.withdrawal(old)
            if isinstance(write, str):
                self._say(old, Outcome.LISTED, f"the note no longer says it, but {write}")
            else:
                self._say(old, Outcome.WITHDRAWN)
                self.writes.append(write)
                self.left_behind.discard(old.slot)
                self._reopen_dependents(old)

    def _revise(self, new: Receipt, old: Receipt, body: Json, held: str | None) -> None:
        is_same = old.gist in (new.gist, "")
        if old.digest == new.digest or (held and (is_same or _says_the_same(new, old))):
            self._say(new.changed(location=old.location), Outcome.SENT_BEFORE)
            return
        is_new_thing = new.canonical and not is_of_one_thing(new.canonical, old.canonical)
        if held or (is_new_thing and self._is_kept_out(new)):
            self.drop(old)
            if held:
                self._say(new, Outcome.HELD, held)
            return
        write = self.rules.reviser.update(old, new, body)
        new = new.changed(location=old.location)
        if isinstance(write, Write):
            self._say(new, Outcome.UPDATED)
            self.writes.append(write)
            if not is_same:
                self._reopen_dependents(old)
        elif is_same:
            self._say(new, Outcome.SENT_BEFORE)
        else:
            self._say(new, Outcome.LISTED, f"the note now says otherwise, but {write}")

    def _write(self, new: Receipt, withdrawn: Receipt | None, body: Json) -> None:
        # A create would find the withdrawn one by its identifier, and do nothing.
        write = self.rules.reviser.update(withdrawn, new, body) if withdrawn else Write(new, body)
        if isinstance(write, str):
            self._say(new, Outcome.LISTED, f"it was withdrawn before, and {write}")
        else:
            self._say(new, Outcome.UPDATED if withdrawn else Outcome.CREATED)
            self.writes.append(write)

    def _doubt(self, new: Receipt, old: Receipt) -> None:
        """A server may drop our identifier. What it then shows is not surely ours to change."""
        if new.canonical:
            claimed = {
                each.location
                for each in self.rules.receipts.of_patient(self.patient, new.canonical)
            }
            for location, canonical in self.chart.canonical_forms(new.resource_type, new.canonical):
                is_alike = (canonical.state, canonical.when) == (
                    new.canonical.state,
                    new.canonical.when,
                )
                if (
                    is_alike
                    and location not in claimed
                    and is_of_one_thing(canonical, new.canonical, True)
                ):
                    self._say(new.changed(location=location), Outcome.ON_CHART)
                    return
        self._say(new, Outcome.IN_DOUBT, f"{old.cause}. {_DOUBT}")

    def _sent_without_receipt(self, new: Receipt) -> Receipt | None:
        """It may have been sent from another folder, or to this server under another name."""
        if not (copies := self.chart.copies_of(new)):
            return None
        return self.rules.writer.recognize(new, copies[0])

    def _is_kept_out(self, new: Receipt) -> bool:
        if (ours := new.canonical) is None:
            return False
        kind = new.resource_type
        if kind == "Observation" and not (ours.when or ours.encounter):
            return False  # with no day, it may be any reading
        searched = (
            k for k in family_of(kind) if k == kind or self.rules.capabilities.can("search-type", k)
        )
        is_unread = kind in STANDING and any(self.chart.holding(k, ours) is None for k in searched)
        if is_unread and not self.rules.sends_unchecked:
            detail = "the chart cannot be searched for it, so it needs --include unchecked"
            self._say(new, Outcome.REFUSED, detail)
            return True
        likeness, location = max(
            (
                (self.rules.comparer.likeness(ours, theirs), at)
                for at, theirs in self._entries(ours)
            ),
            default=(Likeness.OTHER, ""),
        )
        if likeness is Likeness.OTHER or (self.is_forced and likeness is not Likeness.SAME):
            return False
        outcome, detail = Outcome.LISTED, REASONS.get(likeness, "")
        if location == _UNSURE:
            outcome, detail = Outcome.IN_DOUBT, "another note's write of the same is in doubt"
        elif likeness is Likeness.SAME:
            outcome = Outcome.ON_CHART
        self._say(new.changed(location=location.strip()), outcome, detail)
        return True

    def _entries(self, like: Canonical) -> Iterator[tuple[str, Canonical]]:
        """The chart's, and those of other notes that still wait there for a clinician."""
        receipts = self.rules.receipts.of_patient(self.patient, like)
        passed = {each.location for each in receipts if not self._stands(each)}
        shown = set()
        for kind in family_of(like.resource_type):
            for location, canonical in self.chart.canonical_forms(kind, like):
                shown.add(location)
                if location not in passed:
                    yield location, canonical
        for each in receipts:
            if each.canonical and self._stands(each) and each.location not in shown:
                yield _UNSURE if each.stage is Stage.CREATING else each.location, each.canonical

    def _stands(self, receipt: Receipt) -> bool:
        """This note's own count only if they stay on the chart with no fact of its to match."""
        is_other = receipt.note != self.note or receipt.slot in self.left_behind
        return is_other and receipt.stage is not Stage.WITHDRAWN

    def _handed_over(self, old: Receipt) -> bool:
        """What another note also says stays, and becomes that note's."""
        relying = self.rules.receipts.relying_on(old)
        heir = next((row for row in relying if row.outcome == Outcome.ON_CHART), None)
        if heir and heir.resource_type == old.resource_type:
            inherited = old.changed(note=heir.note, url=heir.reference, digest="", gist="")
            self.rules.receipts.save(inherited, dropped=[old])
            self.rules.receipts.reopen(heir.note)
            self._say(old, Outcome.SENT_BEFORE, "the note no longer says it, but another does")
            return True
        return False

    def _reopen_dependents(self, old: Receipt) -> None:
        for row in self.rules.receipts.relying_on(old):
            self.rules.receipts.reopen(row.note)

    def _say(self, about: Receipt, outcome: Outcome, detail: str = "") -> None:
        system, code = (
            about.canonical.codes[0] if about.canonical and about.canonical.codes else ("", "")
        )
        row = Row(
            self.note,
            about.url,
            about.resource_type,
            f"{system}|{code}" if code else "",
            about.canonical.display if about.canonical else "",
            outcome,
            detail,
            about.location,
        )
        self.rows.append(row)


def _says_the_same(new: Receipt, old: Receipt) -> bool:
    if new.canonical is None or old.canonical is None:
        return False
    return new.canonical.state is old.canonical.state and is_of_one_thing(
        new.canonical, old.canonical, True
    )


def _without_urls(evidence: Json) -> Json:
    """The document's URL changes with its text, though it is one document on the server."""
    return [each.get("valueInteger") for each in evidence.get("extension", [])]
