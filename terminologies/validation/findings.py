"""What validation can say about a code or a resource."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from notecoder.common.json import Json
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.store import Store

TX_ISSUE_TYPE = "http://hl7.org/fhir/tools/CodeSystem/tx-issue-type"
FINDINGS = "urn:notecoder:finding"
ERROR, WARNING, INFORMATION = "error", "warning", "information"


class Coding(NamedTuple):
    system: str | None
    code: str
    display: str | None = None
    version: str | None = None


class Verdict(StrEnum):
    VALID = "valid"
    INVALID = "invalid"
    MALFORMED = "malformed"
    DAMAGED = "spreadsheet-damage"
    UNKNOWN = "unknown"
    RESPELT = "respelt"
    INACTIVE = "inactive"
    INACTIVE_BARRED = "inactive-not-allowed"
    DISCOURAGED = "discouraged"
    NOT_BILLABLE = "not-billable"
    ABSTRACT = "abstract"
    WRONG_DISPLAY = "wrong-display"
    OUTSIDE = "outside-value-set"
    UNDECIDED = "membership-unknown"
    WRONG_SYSTEM = "wrong-system"
    NOT_LOADED = "system-not-loaded"
    LISTED_ONLY = "listed-only"
    NOT_CHECKED = "not-checked"
    WRONG_VERSION = "other-version"
    BARRED_VERSION = "version-not-allowed"
    NO_SYSTEM = "cannot-infer-system"
    STRUCTURE = "structure"
    CARDINALITY = "cardinality"
    VALUE = "wrong-value"
    SLICE = "slice"
    INVARIANT = "invariant"
    REFERENCE = "reference"
    EXTENSION = "extension"
    UNTESTED = "rule-not-tested"
    NO_DEFINITION = "definition-not-loaded"
    UNREADABLE = "unreadable"
    COULD_NOT_RUN = "could-not-run"
    SUMMARY = "summary"


#: For each verdict: FHIR's issue type, and that of HL7's terminology services.
_ISSUE_TYPES: dict[Verdict, tuple[str, str | None]] = {
    Verdict.VALID: ("informational", None),
    Verdict.INVALID: ("code-invalid", "invalid-code"),
    Verdict.MALFORMED: ("code-invalid", "invalid-code"),
    Verdict.DAMAGED: ("code-invalid", "invalid-code"),
    Verdict.UNKNOWN: ("code-invalid", "invalid-code"),
    Verdict.RESPELT: ("business-rule", "code-rule"),
    Verdict.INACTIVE: ("business-rule", "code-comment"),
    Verdict.INACTIVE_BARRED: ("business-rule", "code-rule"),
    Verdict.DISCOURAGED: ("business-rule", "code-comment"),
    Verdict.NOT_BILLABLE: ("business-rule", "code-comment"),
    Verdict.ABSTRACT: ("business-rule", "code-rule"),
    Verdict.WRONG_DISPLAY: ("invalid", "invalid-display"),
    Verdict.OUTSIDE: ("code-invalid", "not-in-vs"),
    Verdict.UNDECIDED: ("not-found", "not-found"),
    Verdict.WRONG_SYSTEM: ("invalid", "invalid-data"),
    Verdict.NOT_LOADED: ("not-found", "not-found"),
    Verdict.LISTED_ONLY: ("not-found", "not-found"),
    Verdict.NOT_CHECKED: ("incomplete", None),
    Verdict.WRONG_VERSION: ("invalid", "vs-invalid"),
    Verdict.BARRED_VERSION: ("exception", "version-error"),
    Verdict.NO_SYSTEM: ("not-found", "cannot-infer"),
    Verdict.COULD_NOT_RUN: ("exception", None),
    Verdict.SUMMARY: ("informational", None),
    Verdict.STRUCTURE: ("structure", None),
    Verdict.CARDINALITY: ("required", None),
    Verdict.VALUE: ("value", None),
    Verdict.SLICE: ("structure", None),
    Verdict.INVARIANT: ("invariant", None),
    Verdict.REFERENCE: ("invalid", None),
    Verdict.EXTENSION: ("extension", None),
    Verdict.UNTESTED: ("incomplete", None),
    Verdict.NO_DEFINITION: ("not-found", None),
    Verdict.UNREADABLE: ("structure", None),
}


class Finding(NamedTuple):
    verdict: Verdict
    severity: str
    message: str
    #: The element of the Coding that it is about. None for the whole.
    element: str | None = "code"


@dataclass(slots=True)
class Checked:
    coding: Coding
    store: Store | None = None
    concept: Concept | None = None
    findings: list[Finding] = field(default_factory=list)
    #: Whether the value set holds it. None if that cannot be told, or no value set was given.
    member: bool | None = None

    def add(
        self, verdict: Verdict, severity: str, message: str, element: str | None = "code"
    ) -> None:
        self.findings.append(Finding(verdict, severity, message, element))

    def has(self, *verdicts: Verdict) -> bool:
        return any(finding.verdict in verdicts for finding in self.findings)


def issue_of(finding: Finding, expression: str | None = None) -> Json:
    """The finding as an OperationOutcome's issue."""
    issue_type, tx_type = _ISSUE_TYPES[finding.verdict]
    codings = [{"system": TX_ISSUE_TYPE, "code": tx_type}] if tx_type else []
    codings.append({"system": FINDINGS, "code": finding.verdict.value})
    details = {"coding": codings, "text": finding.message}
    issue = {"severity": finding.severity, "code": issue_type, "details": details}
    return issue | ({"expression": [expression]} if expression else {})
