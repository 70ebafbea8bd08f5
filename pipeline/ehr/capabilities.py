"""What a server's CapabilityStatement says that it does."""

from notecoder.common.json import Json
from notecoder.ehr.access import AccessError
from notecoder.ehr.client import Client
from notecoder.ehr.wire import json_of


class Capabilities:
    def __init__(self, client: Client) -> None:
        reply = client.get("metadata")
        statement = json_of(reply)
        if statement.get("resourceType") != "CapabilityStatement":
            raise AccessError(
                f"{client.base}/metadata answered {reply.status_code}, with no "
                "CapabilityStatement. Give the server's FHIR base URL."
            )
        if not str(statement.get("fhirVersion")).startswith("4.0"):
            raise AccessError(f"{client.base} does not speak FHIR R4 (4.0).")
        rests = [each for each in statement.get("rest", []) if each.get("mode") == "server"]
        self.takes_transactions = any("transaction" in _codes(rest) for rest in rests)
        self._types = {each["type"]: each for rest in rests for each in rest.get("resource", [])}

    def can(self, interaction: str, resource_type: str) -> bool:
        return interaction in _codes(self._types.get(resource_type, {}))

    def searches(self, resource_type: str, parameter: str) -> bool:
        parameters = self._types.get(resource_type, {}).get("searchParam", [])
        return self.can("search-type", resource_type) and any(
            each.get("name") == parameter for each in parameters
        )

    def creates_conditionally(self, resource_type: str) -> bool:
        """A server that ignored the condition's parameter would match any resource."""
        said = self._types.get(resource_type, {}).get("conditionalCreate") is True
        return said and self.searches(resource_type, "identifier")

    def creates_by_id(self, resource_type: str) -> bool:
        said = self._types.get(resource_type, {}).get("updateCreate") is True
        return said and self.can("update", resource_type)


def _codes(holder: Json) -> list[str]:
    return [each.get("code") for each in holder.get("interaction", [])]
