"""`$validate-code`, on a value set or on a code system."""

from collections.abc import Iterator
from dataclasses import dataclass

from notecoder.common.json import Json
from notecoder.terminologies.service.request import BadRequestError, Request, parameter, parameters
from notecoder.terminologies.stores.concepts import STATUS
from notecoder.terminologies.stores.registry import version_fits
from notecoder.terminologies.validation.check import Checker, Rules
from notecoder.terminologies.validation.displays import display_of
from notecoder.terminologies.validation.findings import (
    ERROR,
    INFORMATION,
    TX_ISSUE_TYPE,
    WARNING,
    Checked,
    Coding,
    Finding,
    Verdict,
    issue_of,
)
from notecoder.terminologies.value_sets.faults import NotFoundError

_OF_MEMBERSHIP = (Verdict.OUTSIDE, Verdict.UNDECIDED, Verdict.INACTIVE_BARRED)


@dataclass(frozen=True, slots=True)
class _Subject:
    """The Codings asked about, each with the path that issues point at."""

    codings: list[Coding]
    paths: list[str]
    concept: Json = None


def in_value_set(request: Request) -> Json:
    value_set = request.value_set
    rules = Rules(
        value_set, request.versions, request.languages(value_set), bool(request.flag("activeOnly"))
    )
    return _validate(
        request, rules, _subject(request, request.text("system"), request.text("systemVersion"))
    )


def in_code_system(request: Request) -> Json:
    given = [each.get("url") for each in request.resources("codeSystem", "CodeSystem")]
    system, _, version = (
        next(iter(given), None) or request.url("CodeSystem", "url", "system") or ""
    ).partition("|")
    subject = _subject(request, system or None, request.text("version") or version or None)
    if system and not any(coding.system == system for coding in subject.codings):
        raise BadRequestError(f"No coding has the system {system}.")
    return _validate(request, Rules(None, request.versions, request.languages()), subject)


def _subject(request: Request, system: str | None, version: str | None) -> _Subject:
    if (codings := request.codings("codeableConcept")) is not None:
        paths = [f"CodeableConcept.coding[{at}]" for at in range(len(codings))]
        return _Subject(codings, paths, request.all("codeableConcept")[0])
    if coding := request.coding("coding"):
        return _Subject([coding], ["Coding"])
    if code := request.text("code"):
        return _Subject([Coding(system, code, request.text("display"), version)], [""])
    raise BadRequestError("Give a code, a coding or a codeableConcept.")


def _validate(request: Request, rules: Rules, subject: _Subject) -> Json:
    checker = Checker(request.registry, rules)
    try:
        checks = [
            _check(request, checker, *each)
            for each in zip(subject.codings, subject.paths, strict=True)
        ]
    except NotFoundError as error:
        issues = [issue_of(Finding(Verdict.UNDECIDED, ERROR, str(error)))]
        return _answer(issues, [parameter("codeableConcept", "CodeableConcept", subject.concept)])
    issues = [
        issue
        for checked, path in zip(checks, subject.paths, strict=True)
        for issue in _issues(request, checked, path, subject.concept is not None)
    ]
    fitting = [each for each in checks if each.member is not False]
    best = max(fitting, key=lambda each: each.concept is not None, default=None)
    if subject.concept is None:
        best = checks[0]
    elif best is None:
        issues.append(issue_of(Finding(Verdict.OUTSIDE, ERROR, "No coding is in the value set.")))
    about = [*(_about(best, rules) if best else ()), *_not_loaded(checks)]
    return _answer(
        issues, [*about, parameter("codeableConcept", "CodeableConcept", subject.concept)]
    )


def _check(request: Request, checker: Checker, coding: Coding, path: str) -> Checked:
    if not coding.system and not path and checker.rules.value_set:
        parts = checker.expansion(None, None).parts
        systems = {part.store.release.system for part in parts if part.holds(coding.code)}
        if len(systems) != 1:
            message = f"{coding.code} is in the value set under {len(systems)} systems, not one."
            return Checked(
                coding,
                findings=[
                    Finding(Verdict.OUTSIDE, ERROR, message),
                    Finding(Verdict.NO_SYSTEM, ERROR, "Give its system."),
                ],
                member=False,
            )
        coding = coding._replace(system=systems.pop())
    checked = checker.check(coding)
    if checked.concept and checked.concept.abstract and request.flag("abstract") is False:
        checked.findings = [
            f._replace(severity=ERROR) if f.verdict is Verdict.ABSTRACT else f
            for f in checked.findings
        ]
        if checked.member:
            checked.member = False
            checked.add(Verdict.OUTSIDE, ERROR, "Abstract codes do not count as members here.")
    else:
        checked.findings = [
            each for each in checked.findings if each.verdict is not Verdict.ABSTRACT
        ]
    required = request.pins("check-system-version").get(coding.system or "")
    if checked.store is not None and not version_fits(required, checked.store.release.version):
        checked.add(Verdict.BARRED_VERSION, ERROR, f"The version must be {required}.", "version")
    return checked


def _issues(request: Request, checked: Checked, path: str, one_of_many: bool) -> Iterator[Json]:
    for finding in checked.findings:
        if request.flag("valueset-membership-only") and finding.verdict not in _OF_MEMBERSHIP:
            continue
        wrong_display = (finding.verdict, finding.severity) == (Verdict.WRONG_DISPLAY, ERROR)
        if wrong_display and request.flag("lenient-display-validation"):
            finding = finding._replace(severity=WARNING)
        issue = issue_of(finding, ".".join(filter(None, (path, finding.element))) or "code")
        if one_of_many and finding.verdict is Verdict.OUTSIDE:
            issue["severity"] = INFORMATION
            issue["details"]["coding"][0] = {"system": TX_ISSUE_TYPE, "code": "this-code-not-in-vs"}
        yield issue


def _about(checked: Checked, rules: Rules) -> Iterator[Json]:
    store, concept = checked.store, checked.concept
    yield parameter("code", "Code", checked.coding.code)
    yield parameter("system", "Uri", checked.coding.system)
    if store is not None:
        yield parameter("version", "String", store.release.version)
    if store is not None and concept is not None:
        yield parameter("display", "String", display_of(concept, store.release, rules.languages))
        if concept.code != checked.coding.code:
            yield parameter("normalized-code", "Code", concept.code)
        if not concept.active:
            yield parameter("inactive", "Boolean", True)
        if not concept.active or concept.discouraged:
            yield parameter("status", "Code", concept.properties.get(STATUS, "").lower())


def _not_loaded(checks: list[Checked]) -> Iterator[Json]:
    for checked in checks:
        if checked.has(Verdict.NOT_LOADED):
            name = "x-unknown-system" if checked.member is False else "x-caused-by-unknown-system"
            yield parameter(name, "Canonical", checked.coding.system)


def _answer(issues: list[Json], others: list[Json]) -> Json:
    serious = [issue["details"]["text"] for issue in issues if issue["severity"] != INFORMATION]
    outcome = {"resourceType": "OperationOutcome", "issue": issues} if issues else None
    return parameters(
        [
            parameter("result", "Boolean", all(issue["severity"] != ERROR for issue in issues)),
            parameter("message", "String", " ".join(serious)),
            *others,
            parameter("issues", "resource", outcome),
        ]
    )
