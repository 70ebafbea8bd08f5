"""The operations that the server offers, and the statements that say so."""

from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version

from notecoder.common.json import Json
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.service import expand, lookup, translate, validate_code
from notecoder.terminologies.service.request import Request, without_empty

FHIR_JSON = "application/fhir+json"
OPERATIONS: dict[str, dict[str, Callable[[Request], Json]]] = {
    "CodeSystem": {
        "validate-code": validate_code.in_code_system,
        "lookup": lookup.lookup,
        "subsumes": lookup.subsumes,
    },
    "ValueSet": {"validate-code": validate_code.in_value_set, "expand": expand.expand_value_set},
    "ConceptMap": {"translate": translate.translate},
}


def _statement(resource_type: str) -> Json:
    return {
        "resourceType": resource_type,
        "status": "active",
        "date": datetime.now(UTC).date().isoformat(),
        "kind": "instance",
        "software": {"name": "Notecoder", "version": version("notecoder")},
        "implementation": {"description": "Notecoder's terminology service"},
    }


def capability_statement(others: list[str]) -> Json:
    resources = [
        {
            "type": resource_type,
            "operation": [
                {
                    "name": name,
                    "definition": f"http://hl7.org/fhir/OperationDefinition/{resource_type}-{name}",
                }
                for name in operations
            ],
        }
        for resource_type, operations in OPERATIONS.items()
    ]
    own = [{"name": name, "definition": f"urn:notecoder:operation:{name}"} for name in others]
    return _statement("CapabilityStatement") | {
        "fhirVersion": "4.0.1",
        "format": [FHIR_JSON],
        "rest": [{"mode": "server", "resource": resources, "operation": own}],
    }


def terminology_capabilities(catalog: Catalog) -> Json:
    systems: dict[str, list[Json]] = {url: [] for url in catalog.registry.urls("CodeSystem")}
    for name in catalog.names():
        for place, release in enumerate(store.release for store in catalog.versions(name)):
            versions = systems.setdefault(release.system, [])
            versions += (
                [{"code": release.version, "isDefault": not place}] if release.version else []
            )
    return _statement("TerminologyCapabilities") | {
        "codeSystem": [
            without_empty(uri=url, version=versions) for url, versions in systems.items()
        ],
        "expansion": {"hierarchical": False, "paging": True},
    }
