"""Prints validation's findings as they come: as lines for people, or as one OperationOutcome."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from notecoder.cli.console import tell
from notecoder.common.errors import NotecoderError
from notecoder.terminologies.stores.systems import label
from notecoder.terminologies.validation.findings import (
    INFORMATION,
    Checked,
    Finding,
    Verdict,
    issue_of,
)
from notecoder.terminologies.validation.run import Report, Tally
from notecoder.terminologies.value_sets.hierarchy import described


class Printer(ABC):
    @abstractmethod
    def report(self, report: Report) -> None: ...

    @abstractmethod
    def conclude(self, text: str, verdict: Verdict) -> None: ...

    @contextmanager
    def reporting_failure(self) -> Iterator[None]:
        yield

    def reports(self, reports: Iterable[Report]) -> None:
        for report in reports:
            self.report(report)

    def one(self, checked: Checked, reports: list[Report]) -> None:
        self.reports(reports)
        sound = all(report.finding.severity == INFORMATION for report in reports)
        if checked.store is None and sound:
            self.conclude(f"valid: {checked.coding.code} is in the value set.", Verdict.VALID)
        elif checked.store is not None and (concept := checked.concept):
            name = f" '{concept.display}'" * (concept.display not in ("", concept.code))
            text = f"{concept.code}{name} is in {described(checked.store)}."
            self.conclude(
                f"valid: {text}" if sound else text, Verdict.VALID if sound else Verdict.SUMMARY
            )

    def summary(self, tally: Tally) -> None:
        counts = {
            "Files": tally.files,
            "Codes": tally.codes,
            "Valid": tally.codes - tally.flagged - tally.skipped,
            "With findings": tally.flagged,
        }
        others = {
            "Resources": tally.resources,
            "Resources with findings": tally.flagged_resources,
            "Tested against the value set": tally.against_value_set,
            "Not checked, as their system is not loaded": tally.skipped,
            "Rows with no code": tally.rows_without_code,
            "Files that could not be read": tally.unreadable_files,
        }
        counts |= {name: count for name, count in others.items() if count}
        text = " ".join(f"{name}: {count:,}." for name, count in counts.items())
        kinds = ", ".join(f"{verdict} {count:,}" for verdict, count in tally.verdicts.most_common())
        self.conclude(f"{text} Findings: {kinds}." if kinds else text, Verdict.SUMMARY)


class TextPrinter(Printer):
    def report(self, report: Report) -> None:
        finding = report.finding
        place = ", ".join(filter(None, (_place(report), report.path)))
        tell(f"{place}{place and ': '}{finding.severity}: {finding.verdict}: {finding.message}")
        for near in _near(report):
            tell(f"    near: {near}")

    def conclude(self, text: str, verdict: Verdict) -> None:
        tell(text)


class JsonPrinter(Printer):
    _OPENING = '{"resourceType": "OperationOutcome", "issue": [\n'

    def __init__(self) -> None:
        self._before = self._OPENING

    def report(self, report: Report) -> None:
        column = report.is_row and report.path
        issue = issue_of(report.finding, None if column else report.path)
        if near := "; ".join(_near(report)):
            issue["diagnostics"] = f"Near matches: {near}"
        if report.place:
            issue["location"] = [", ".join(filter(None, (_place(report), column or "")))]
        print(self._before + json.dumps(issue), end="")
        self._before = ",\n"

    def conclude(self, text: str, verdict: Verdict) -> None:
        self.report(Report(Finding(verdict, INFORMATION, text)))

    @contextmanager
    def reporting_failure(self) -> Iterator[None]:
        """A program that reads the output gets an OperationOutcome, whatever happens."""
        try:
            yield
        except (NotecoderError, OSError) as error:
            self.report(Report(Finding(Verdict.COULD_NOT_RUN, "fatal", str(error))))
            raise
        finally:
            print("\n]}" if self._before != self._OPENING else "")


def _place(report: Report) -> str:
    unit = "row" if report.is_row else "line"
    return f"{report.place}, {unit} {report.line}" if report.line else report.place


def _near(report: Report) -> list[str]:
    return [
        " ".join(
            filter(None, (label(system), each.code, each.display, "(inactive)" * (not each.active)))
        )
        for system, each in report.near
    ]
