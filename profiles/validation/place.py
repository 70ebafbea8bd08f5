"""Where a value stands, and what its references lead to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from notecoder.common.json import Json
from notecoder.terminologies.validation.findings import ERROR, Finding, Verdict

RESTFUL = re.compile(
    r"(?P<base>https?://\S+/)?(?P<type>[A-Z][A-Za-z]+)/(?P<id>[A-Za-z0-9.-]{1,64})(?:/_history/\S+)?"
)


class Issue(NamedTuple):
    """Its message never quotes the resource's text."""

    path: str
    finding: Finding

    @property
    def is_error(self) -> bool:
        return self.finding.severity == ERROR


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    resource: Json = field(repr=False)
    #: The resource, or the one that contains it.
    container: Json = field(repr=False)
    full_url: str = ""
    #: The resources of the Bundle around it, by fullUrl.
    entries: Mapping[str, "Place"] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, resource: Json) -> "Place":
        return cls(str(resource.get("resourceType")), resource, resource)

    def below(self, step: str) -> "Place":
        return Place(self.path + step, self.resource, self.container, self.full_url, self.entries)

    def issue(self, verdict: Verdict, message: str, severity: str = ERROR) -> Issue:
        return Issue(self.path, Finding(verdict, severity, message, None))

    def with_resource(self, resource: Json) -> "Place":
        return replace(self, resource=resource, container=resource)

    def holding(self, resource: Json) -> "Place":
        """The place of a resource that stands here."""
        if self.path.rpartition(".")[2].startswith("contained["):
            return replace(self, resource=resource)
        known = (self.entries or {}).get(str(id(resource)))
        return known or Place(self.path, resource, resource)

    def with_entries(self) -> "Place":
        """For a Bundle, its place with its entries known."""
        entries: dict[str, Place] = {}
        for at, entry in objects_in(self.resource, "entry"):
            if isinstance(resource := entry.get("resource"), dict):
                path, url = f"{self.path}.entry[{at}].resource", str(entry.get("fullUrl", ""))
                place = entries[str(id(resource))] = Place(path, resource, resource, url, entries)
                entries.setdefault(url, place)
        return replace(self, entries=entries)

    def resolve(self, reference: Json) -> "Place | None":
        """Only what is in the same document can be reached."""
        text = reference.get("reference") if isinstance(reference, dict) else reference
        if not isinstance(text, str) or not text:
            return None
        if text == "#":
            return replace(self, resource=self.container)
        if text.startswith("#"):
            held = (each for _, each in objects_in(self.container, "contained"))
            found = next((each for each in held if each.get("id") == text[1:]), None)
            return found and replace(self, resource=found)
        if restful := RESTFUL.fullmatch(text):
            own = RESTFUL.fullmatch(self.full_url)
            base = restful["base"] or (own and own["base"]) or ""
            text = f"{base}{restful['type']}/{restful['id']}"
        return self.entries.get(text) if self.entries and ":" in text else None


def objects_in(parent: Json, key: str) -> list[tuple[int, Json]]:
    items = parent.get(key) if isinstance(parent, dict) else None
    listed = items if isinstance(items, list) else []
    return [(at, item) for at, item in enumerate(listed) if isinstance(item, dict)]
