"""Validates the codes of files, and keeps the count."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from notecoder.common.archives import File, Unpacker
from notecoder.common.errors import NotecoderError
from notecoder.common.progress import no_progress
from notecoder.common.tables import TABLE_SUFFIXES
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.shipped import hl7_systems
from notecoder.terminologies.stores.systems import HL7_NAMESPACE, SYSTEMS
from notecoder.terminologies.validation.batches import Batch, Examined
from notecoder.terminologies.validation.bulk import check_all
from notecoder.terminologies.validation.check import Checker, Rules
from notecoder.terminologies.validation.findings import (
    ERROR,
    INFORMATION,
    WARNING,
    Checked,
    Coding,
    Finding,
    Verdict,
)
from notecoder.terminologies.validation.lists import TableOptions, read_lists
from notecoder.terminologies.validation.near import near_matches
from notecoder.terminologies.validation.resources import Examine, holds_resources, read_resources

SUFFIXES = (".json", ".ndjson", ".jsonl", *TABLE_SUFFIXES)
#: Findings that are true of a whole system. They are told once, with their count.
_OF_A_SYSTEM = (Verdict.NOT_LOADED, Verdict.WRONG_VERSION)


class Report(NamedTuple):
    """One finding, where it was made."""

    finding: Finding
    place: str = ""
    line: int = 0
    path: str = ""
    is_row: bool = False
    near: Sequence[tuple[str, Concept]] = ()


@dataclass
class Tally:
    files: int = 0
    unreadable_files: int = 0
    resources: int = 0
    flagged_resources: int = 0
    codes: int = 0
    #: Codes that have an error or a warning, or that could not be checked.
    flagged: int = 0
    skipped: int = 0
    against_value_set: int = 0
    rows_without_code: int = 0
    verdicts: Counter[Verdict] = field(default_factory=Counter)


class Validation:
    def __init__(
        self,
        catalog: Catalog,
        rules: Rules,
        examine: Examine | None = None,
        *,
        loaded_only: bool = False,
    ) -> None:
        """With `loaded_only`, what has no definition here is let be."""
        self._examine = examine
        self.tally = Tally()
        self._loaded_only = loaded_only
        self._system_named = cache(catalog.registry.system_named)
        self._catalog = catalog
        self._near: dict[Coding, list[tuple[str, Concept]]] = {}
        self._in_tables = Checker(catalog.registry, replace(rules, any_spelling=True))
        self._in_resources = Checker(catalog.registry, rules)
        self._without_set = Checker(catalog.registry, replace(rules, value_set=None))
        self._repeated: Counter[Finding] = Counter()

    def code(self, coding: Coding) -> tuple[Checked, list[Report]]:
        system = self._system_named(coding.system) if coding.system else self._only_system(coding)
        checked = self._in_tables.check(coding._replace(system=system))
        if checked.has(Verdict.NOT_LOADED):
            raise NotecoderError(
                f"The code system {system} is not loaded. Give a URL, an OID or one of "
                f"{', '.join(SYSTEMS)}, or import it: notecoder terms import PATH"
            )
        self._count(checked)
        return checked, self._reports(checked)

    def files(self, paths: Sequence[Path], options: TableOptions) -> Iterator[Report]:
        """A file that cannot be read is reported, and the others are still checked."""
        for path in paths:
            with ExitStack() as stack:
                try:
                    files = Unpacker(stack, no_progress).files(path)
                    if not (files := [f for f in files if f.named or f.name.endswith(SUFFIXES)]):
                        raise NotecoderError(
                            f"{path}: holds no files of codes ({', '.join(SUFFIXES)})."
                        )
                except NotecoderError as error:
                    yield self._unreadable(error)
                    continue
                for file in files:
                    yield from self._file(file, options)
        if not (
            self.tally.codes
            or self.tally.resources
            or self.tally.unreadable_files
            or self.tally.verdicts
        ):
            raise NotecoderError("No codes were found, so nothing was checked.")
        if (
            self._in_tables.rules.value_set
            and self.tally.codes
            and not self.tally.against_value_set
        ):
            self.tally.verdicts[Verdict.OUTSIDE] += 1
            yield Report(Finding(Verdict.OUTSIDE, ERROR, "No code is of the value set's systems."))
        for finding, count in self._repeated.items():
            unit = "Codes" if finding.verdict in _OF_A_SYSTEM else "Places"
            yield Report(finding._replace(message=f"{finding.message} {unit}: {count:,}."))

    def _only_system(self, coding: Coding) -> str:
        parts = (
            self._in_tables.expansion(None, None).parts if self._in_tables.rules.value_set else []
        )
        holding = [part for part in parts if part.holds(coding.code)] or parts
        if len(systems := {part.store.release.system for part in holding}) != 1:
            raise NotecoderError("Name the code's system with --system.")
        return systems.pop()

    def _unreadable(self, error: NotecoderError) -> Report:
        self.tally.unreadable_files += 1
        return Report(Finding(Verdict.UNREADABLE, "fatal", str(error), None))

    def _file(self, file: File, options: TableOptions) -> Iterator[Report]:
        self.tally.files += 1
        try:
            if not file.head().strip():
                raise NotecoderError(f"{file.place}: is empty.")
            for batch in (
                read_resources(file, self._examine)
                if holds_resources(file)
                else read_lists(file, options)
            ):
                yield from self._batch(batch)
        except NotecoderError as error:
            yield self._unreadable(error)

    def _batch(self, batch: Batch) -> Iterator[Report]:
        self.tally.codes += len(batch.codes)
        self.tally.rows_without_code += batch.rows_without_code
        for what in batch.passed_over:
            finding = Finding(Verdict.NOT_CHECKED, INFORMATION, f"Not checked: {what}.", None)
            yield Report(finding, batch.place)
        groups: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        for at, key in enumerate(zip(batch.systems, batch.versions, strict=True)):
            groups[key].append(at)
        found = [
            each for key, members in groups.items() for each in self._group(batch, *key, members)
        ]
        for at, reports in sorted(found, key=lambda each: each[0]):
            for report in reports:
                element = None if batch.is_table else report.finding.element
                path = ".".join(filter(None, (batch.paths[at], element)))
                yield report._replace(
                    place=batch.place, line=batch.lines[at], path=path, is_row=batch.is_table
                )
        for each in batch.examined:
            yield from self._of_resource(each, batch.place)
        for line, path, cause in batch.unreadable:
            self.tally.verdicts[Verdict.UNREADABLE] += 1
            yield Report(Finding(Verdict.UNREADABLE, ERROR, cause, None), batch.place, line, path)

    def _of_resource(self, examined: Examined, place: str) -> Iterator[Report]:
        let_be = (Verdict.NO_DEFINITION, Verdict.UNTESTED) if self._loaded_only else ()
        findings = [(path, each) for path, each in examined.findings if each.verdict not in let_be]
        serious = [each.verdict for _, each in findings if each.severity != INFORMATION]
        self.tally.resources += 1
        self.tally.flagged_resources += bool(serious)
        self.tally.verdicts.update(serious)
        for path, finding in findings:
            if finding.severity == INFORMATION or finding.verdict is Verdict.UNTESTED:
                self._repeated[finding] += 1
            else:
                yield Report(finding, place, examined.line, path)

    def _group(
        self, batch: Batch, system: str | None, version: str | None, members: list[int]
    ) -> Iterator[tuple[int, list[Report]]]:
        system = self._system_named(system) if system and batch.is_table else system
        checker = self._in_tables if batch.is_table else self._for_resources(system, version)
        codes = [batch.codes[at] for at in members]
        displays = [batch.displays[at] for at in members]
        self.tally.against_value_set += len(codes) * (checker.rules.value_set is not None)
        for at, checked in check_all(self._catalog, checker, system, version, codes, displays):
            if self._loaded_only and checked.has(Verdict.NOT_LOADED) and len(checked.findings) == 1:
                self.tally.skipped += 1
                continue
            self._count(checked)
            reports = self._reports(checked)
            self._repeated.update(r.finding for r in reports if r.finding.verdict in _OF_A_SYSTEM)
            yield members[at], [r for r in reports if r.finding.verdict not in _OF_A_SYSTEM]

    def _count(self, checked: Checked) -> None:
        serious = {each.verdict for each in checked.findings if each.severity != INFORMATION}
        self.tally.verdicts.update(sorted(serious))
        self.tally.flagged += bool(serious)

    def _for_resources(self, system: str | None, version: str | None) -> Checker:
        """A resource has codes of many systems. A value set is meant for those that it draws on."""
        return (
            self._in_resources if self._in_resources.parts(system, version) else self._without_set
        )

    def _reports(self, checked: Checked) -> list[Report]:
        if checked.coding not in self._near:
            self._near[checked.coding] = near_matches(self._catalog, checked)
        near = self._near[checked.coding]
        reports = []
        for finding in checked.findings:
            if finding.verdict is Verdict.NOT_LOADED:
                finding = _not_loaded(finding, checked.coding.system or "")
            suggests = finding.severity != INFORMATION and finding.verdict not in (
                Verdict.INACTIVE,
                Verdict.OUTSIDE,
            )
            reports.append(Report(finding, near=near if suggests else ()))
            near = [] if suggests else near
        return reports


def _not_loaded(finding: Finding, system: str) -> Finding:
    """Any system may exist, but for those of HL7's namespace, which we have a list of."""
    if not system.startswith(HL7_NAMESPACE) or system in hl7_systems():
        return finding._replace(severity=WARNING)
    message = f"HL7 has no code system {system}. If it is a new one, import HL7's terminology."
    return finding._replace(message=message, verdict=Verdict.WRONG_SYSTEM)
