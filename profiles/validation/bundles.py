"""Rules for Bundles that R4 gives in prose."""

import re
from collections.abc import Iterator

from notecoder.common.json import Json
from notecoder.profiles.validation.place import RESTFUL, Issue, Place, objects_in
from notecoder.terminologies.validation.findings import Verdict

_NAMES_ALL_ITS_ENTRIES = ("document", "message", "collection", "searchset")


def bundle_issues(bundle: Place) -> Iterator[Issue]:
    for at, entry in objects_in(bundle.resource, "entry"):
        place, url, resource = (
            bundle.below(f".entry[{at}]"),
            entry.get("fullUrl"),
            entry.get("resource"),
        )
        if not isinstance(resource, dict):
            continue
        if not isinstance(url, str):
            is_outcome = resource.get("resourceType") == "OperationOutcome"
            if bundle.resource.get("type") in _NAMES_ALL_ITS_ENTRIES and not is_outcome:
                yield place.issue(Verdict.REFERENCE, "An entry of such a Bundle needs a fullUrl.")
        elif not re.match(r"[a-z]+:", url):
            yield place.issue(Verdict.REFERENCE, "The fullUrl must be absolute.")
        elif not _fits(url, resource):
            message = "The fullUrl must end with the resource's type and id."
            yield place.issue(Verdict.REFERENCE, message)


def _fits(url: str, resource: Json) -> bool:
    named = RESTFUL.fullmatch(url)
    own = resource.get("resourceType"), resource.get("id")
    return not named or "id" not in resource or (named["type"], named["id"]) == own
