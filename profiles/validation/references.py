"""Checks a reference's form, its target's type, and a target that is at hand."""

import re
from collections.abc import Iterator

from notecoder.common.json import Json
from notecoder.profiles.definitions import r4
from notecoder.profiles.definitions.structures import ABSTRACT_RESOURCES, Definitions, Typed
from notecoder.profiles.validation.invariants import Conforms
from notecoder.profiles.validation.place import RESTFUL, Issue, Place
from notecoder.terminologies.validation.findings import WARNING, Verdict


def reference_issues(
    definitions: Definitions, conforms: Conforms, reference: Json, typed: Typed, place: Place
) -> Iterator[Issue]:
    text, target = str(reference.get("reference", "")), place.resolve(reference)
    if target is None and text.startswith("urn:") and place.entries is not None:
        yield place.issue(Verdict.REFERENCE, "No entry of the Bundle has this URN.", WARNING)
    if re.search(r"\s", text.partition("?")[0]):
        yield place.issue(Verdict.REFERENCE, "A reference cannot hold white space.")
    modes = {"contained"} if text.startswith("#") else {"referenced", *["bundled"] * bool(target)}
    if text and (wanted := typed.element.aggregations) and not wanted & modes:
        yield place.issue(Verdict.REFERENCE, f"Its target must be {' or '.join(sorted(wanted))}.")
    restful = RESTFUL.fullmatch(text)
    named = target.resource.get("resourceType") if target else restful and restful["type"]
    given = [each for each in (named, reference.get("type")) if each in r4.resource_types()]
    profiles = list(map(definitions.find, typed.targets))
    if len(set(given)) > 1:
        yield place.issue(Verdict.REFERENCE, "Its type is not that of its target.")
    if not (given and profiles) or any(
        not each or each.type in ABSTRACT_RESOURCES for each in profiles
    ):
        return
    allowed = list(filter(None, profiles))
    if not (fitting := [each for each in allowed if each.type == given[0]]):
        types = ", ".join(dict.fromkeys(each.type for each in allowed))
        yield place.issue(Verdict.REFERENCE, f"It must refer to one of: {types}.")
    elif target and all(
        each.is_profile and not conforms(target, each.canonical) for each in fitting
    ):
        names = " or ".join(each.url for each in fitting)
        yield place.issue(Verdict.REFERENCE, f"Its target does not conform to {names}.")
