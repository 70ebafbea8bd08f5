"""Checks one value against what its element says of values: format, pattern, limits, binding."""

import re
from collections.abc import Iterator
from decimal import Decimal

from notecoder.common.json import Json
from notecoder.profiles.definitions.elements import Element
from notecoder.profiles.definitions.structures import Typed
from notecoder.profiles.definitions.value_sets import ValueSets
from notecoder.profiles.grammar.accept import accepts, same
from notecoder.profiles.grammar.discriminators import holds_pattern
from notecoder.profiles.grammar.nodes import Grammar
from notecoder.profiles.grammar.primitives import primitive
from notecoder.profiles.validation.narrative import narrative_fault
from notecoder.profiles.validation.place import Issue, Place, objects_in
from notecoder.terminologies.validation.findings import INFORMATION, WARNING, Verdict
from notecoder.terminologies.value_sets.members import any_known

MAX_STRING = 1024 * 1024
_REGEX_SECONDS = 1
_URIS = ("uri", "url", "canonical")
_URNS = {"urn:oid:": "oid", "urn:uuid:": "uuid"}


def format_fault(value: Json, type_name: str) -> str | None:
    if not accepts(Grammar(primitive(type_name)), value):
        return f"Not a valid {type_name}."
    if type_name in ("string", "markdown") and len(value) > MAX_STRING:
        return "A string may have 1,048,576 characters at most."
    if type_name == "canonical" and not re.match(r"#|[a-z]+:", value):
        return "A canonical URL must be absolute, or a fragment."
    for start, kind in _URNS.items() if type_name in _URIS else ():
        if value.startswith(start):
            return format_fault(re.split("[|#]", value)[0], kind)
    return narrative_fault(value) if type_name == "xhtml" else None


def value_issues(value: Json, typed: Typed, place: Place) -> Iterator[Issue]:
    fields, name = typed.element.fields, typed.element.id
    if "fixed" in fields and not same(value, fields["fixed"]):
        yield place.issue(Verdict.VALUE, f"{name} must be exactly {fields['fixed']}.")
    if "pattern" in fields and not holds_pattern(value, fields["pattern"]):
        yield place.issue(Verdict.VALUE, f"{name} must hold {fields['pattern']}.")
    if isinstance(value, str) and len(value) > fields.get("maxLength", len(value)):
        yield place.issue(
            Verdict.VALUE, f"{name} may have {fields['maxLength']} characters at most."
        )
    is_uri = typed.type == "Identifier" and value.get("system") == "urn:ietf:rfc:3986"
    if is_uri and not re.match(r"[A-Za-z][\w+.-]*:", str(value.get("value", "urn:"))):
        yield place.issue(Verdict.VALUE, "An identifier of this system must be a whole URI.")
    for key, sign, word in (("minValue", -1, "least"), ("maxValue", 1, "most")):
        if key not in fields or value is None:
            continue
        if (order := compared(value, fields[key])) is None:
            yield place.issue(
                Verdict.UNTESTED,
                f"Not checked: the {key} of {name} is of another unit or type.",
                WARNING,
            )
        elif order == sign:
            yield place.issue(Verdict.VALUE, f"{name} must be at {word} {fields[key]}.")


def regex_issues(value: Json, element: Element, place: Place) -> Iterator[Issue]:
    if not (element.regex and isinstance(value, str)):
        return
    import regex  # unlike re, it can give up on a pattern that would run for hours

    try:
        if not regex.fullmatch(element.regex, value, timeout=_REGEX_SECONDS):
            yield place.issue(Verdict.VALUE, f"{element.id} must match {element.regex}.")
    except (regex.error, TimeoutError):
        yield place.issue(
            Verdict.UNTESTED, f"Not checked: the regex of {element.id} fails.", WARNING
        )


def compared(value: Json, limit: Json) -> int | None:
    """Dates are compared as far as both are given, and Quantities only in one unit."""
    if isinstance(value, dict) and isinstance(limit, dict):
        alike = value.get("code") == limit.get("code")
        return compared(value.get("value"), limit.get("value")) if alike else None
    if isinstance(value, str) and isinstance(limit, str):
        size = min(len(value), len(limit))
        value, limit = value[:size], limit[:size]
    elif not all(isinstance(each, int | Decimal) for each in (value, limit)):
        return None
    return int(value > limit) - int(value < limit)


def is_in(value_sets: ValueSets, url: str, value: Json) -> bool | None:
    """For a code, a Coding, a Quantity or a CodeableConcept. None if it cannot be told."""
    if isinstance(value, str):
        return value_sets.holds(url, None, value)
    codings = [each for _, each in objects_in(value, "coding")] or [value or {}]
    coded = [(each.get("system"), each.get("code")) for each in codings if isinstance(each, dict)]
    answers = [
        value_sets.holds(url, system, code)
        for system, code in coded
        if isinstance(system, str) and isinstance(code, str)
    ]
    return any_known(answers)


def _has_code(value: Json) -> bool:
    return isinstance(value, str) or bool({"coding", "code"} & set(value or ()))


def binding_issues(
    value_sets: ValueSets, value: Json, typed: Typed, place: Place
) -> Iterator[Issue]:
    element = typed.element
    bindable = (
        typed.type in ("code", "string", "uri", "CodeableConcept") or "code" in element.children
    )
    widest = element.widest_value_set if bindable and _has_code(value) else None
    if widest and is_in(value_sets, widest, value) is False:
        yield place.issue(Verdict.OUTSIDE, f"A code of the value set {widest} is required.")
    if not bindable or not (url := element.bound_to("required", "extensible")):
        return
    required = bool(element.bound_to("required"))
    # A value[x] that is bound for its coded types may also be free text, or a number with a unit.
    if (element.is_choice and typed.type == "string") or not (required or _has_code(value)):
        return
    # A filter can take a second to work out, which mere advice is not worth.
    if not required and value_sets.has_filters(url):
        return
    answer, url = is_in(value_sets, url, value), url.partition("|")[0]
    if answer is False and required:
        yield place.issue(Verdict.OUTSIDE, f"A code of the value set {url} is required.")
    elif answer is False:
        message = (
            f"No code is of the value set {url}, which must be used where it has one that fits."
        )
        yield place.issue(Verdict.OUTSIDE, message, INFORMATION)
    elif answer is None and not required and not value_sets.is_loaded(url):
        yield place.issue(Verdict.UNDECIDED, f"The value set {url} is not loaded.", INFORMATION)
    elif answer is None and required and value_sets.members(url) is None:
        message = f"Not checked: the value set {url}, or what it is built on, is not loaded."
        yield place.issue(Verdict.UNTESTED, message, WARNING)
    elif answer is None and required:
        message = f"Not checked: no loaded release lists all the codes of {url}."
        yield place.issue(Verdict.NOT_CHECKED, message, INFORMATION)
