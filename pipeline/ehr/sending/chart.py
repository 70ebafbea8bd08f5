"""What a server holds of one patient, read once for each note."""

from collections.abc import Callable, Iterator, Mapping

from notecoder.common.json import Json
from notecoder.ehr.capabilities import Capabilities
from notecoder.ehr.client import Client, RefusedError
from notecoder.ehr.sending.canonical import Canonical, canonical_forms_of
from notecoder.ehr.sending.receipts import Receipt
from notecoder.fhir.assemble import URI
from notecoder.fhir.links import Identifier, reference_in
from notecoder.terminologies.stores.tags import has_tag

#: Of these a patient has thousands, so they are searched by code.
_MANY = ("Observation",)
_PAGE = "200"


class Chart:
    def __init__(
        self, client: Client, capabilities: Capabilities, patient: str, locate: Callable[[str], str]
    ) -> None:
        """`locate` gives the location of what was sent under a URL, if it is known."""
        self._client, self._capabilities, self._patient = client, capabilities, patient
        self._locate = locate
        self._searches: dict[tuple[str, ...], list[Json] | None] = {}

    def forget(self) -> None:
        self._searches.clear()

    def holding(self, resource_type: str, like: Canonical | None) -> list[Json] | None:
        """The patient's resources that may be like this. None if the server will not say."""
        query = {"patient": self._patient.partition("/")[2]}
        if resource_type in _MANY and like and like.codes:
            query["code"] = Identifier(*like.codes[0]).as_token()
            if len(like.when) == len("YYYY-MM-DD") and self._capabilities.searches(
                resource_type, "date"
            ):
                query["date"] = like.when
        if not self._capabilities.searches(resource_type, "patient"):
            if not self._capabilities.searches(resource_type, "subject"):
                return None
            query["subject"] = f"Patient/{query.pop('patient')}"
        found = self._search(resource_type, query)
        return found and [each for each in found if self.is_about_patient(each)]

    def canonical_forms(
        self, resource_type: str, like: Canonical
    ) -> Iterator[tuple[str, Canonical]]:
        for resource in self.holding(resource_type, like) or []:
            for canonical in canonical_forms_of(self._with_drug(resource)):
                yield location_of(resource), canonical

    def copies_of(self, receipt: Receipt) -> list[Json] | None:
        """The resources that bear our mark for it. None if the server will not say."""
        kind, identifier = receipt.resource_type, Identifier(URI, receipt.url)
        if kind == "Provenance":
            if not self._capabilities.searches(kind, "target"):
                return None
            target = self._locate(receipt.target)
            found = self._search(kind, {"target": target}) if target else []
            return found and [each for each in found if has_tag(each, mark_of(receipt.url))]
        is_many = receipt.canonical is None or (kind in _MANY and not receipt.canonical.when)
        if is_many and self._capabilities.searches(kind, "identifier"):
            found = self._search(kind, {"identifier": identifier.as_token()})
        else:
            found = self.holding(kind, receipt.canonical)
        return found and [each for each in found if has_identifier(each, identifier)]

    def is_about_patient(self, resource: Json) -> bool:
        """A server that ignores a parameter gives every patient's."""
        return patient_of(resource) == self._patient

    def _search(self, resource_type: str, query: Mapping[str, str]) -> list[Json] | None:
        key = (resource_type, *query.values())
        if key not in self._searches:
            try:
                found = list(self._client.search(resource_type, {**query, "_count": _PAGE}))
            except RefusedError:
                self._searches[key] = None
            else:
                self._searches[key] = found
        return self._searches[key]

    def _with_drug(self, resource: Json) -> Json:
        url = resource.get("medicationReference", {}).get("reference", "")
        drugs = [each for each in resource.get("contained", []) if f"#{each.get('id')}" == url]
        if named := reference_in(url, "Medication"):
            drugs = self._read_once(str(named._replace(base="")))
        code = next((each["code"] for each in drugs if "code" in each), None)
        return resource | {"medicationCodeableConcept": code} if code else resource

    def _read_once(self, location: str) -> list[Json]:
        if (location,) not in self._searches:
            try:
                self._searches[location,] = list(filter(None, [self._client.read(location)]))
            except RefusedError:
                self._searches[location,] = None
        return self._searches[location,] or []


def location_of(resource: Json) -> str:
    return f"{resource['resourceType']}/{resource.get('id')}"


def patient_of(resource: Json) -> str | None:
    url = (resource.get("subject") or resource.get("patient") or {}).get("reference", "")
    named = reference_in(url, "Patient")
    return f"Patient/{named.id}" if named else None


def has_identifier(resource: Json, identifier: Identifier) -> bool:
    given = resource.get("identifier", [])
    return any((each.get("system"), each.get("value")) == identifier for each in given)


def mark_of(url: str) -> dict[str, str]:
    """A Provenance has no identifier, so it gets this tag."""
    return {"system": URI, "code": url}
