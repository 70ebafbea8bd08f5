"""The request Bundle of Da Vinci Prior Authorization Support (PAS) 2.0."""

import datetime
import uuid
from collections.abc import Sequence

from notecoder.apps.prior_auth.details import Details, Service
from notecoder.apps.prior_auth.diagnoses import Diagnosis
from notecoder.common.json import Json
from notecoder.fhir.named_codes import hl7_coding
from notecoder.fhir.references import references_in, repointed
from notecoder.profiles.definitions.key_order import in_order

_PAS = "http://hl7.org/fhir/us/davinci-pas"
_X12 = "https://codesystem.x12.org/005010"
_NPI = "http://hl7.org/fhir/sid/us-npi"
#: The guide's slice for attachments has this pattern.
_ATTACHED = {
    "coding": [{"system": f"{_PAS}/CodeSystem/PASTempCodes", "code": "additionalInformation"}]
}
_RESPONSE = "QuestionnaireResponse"


def request_of(
    details: Details,
    diagnoses: Sequence[Diagnosis],
    documents: Sequence[Json],
    now: datetime.datetime,
) -> Json:
    """Its entry for the response is empty until `with_response` fills it."""

    def url(name: str) -> str:
        return uuid.uuid5(uuid.NAMESPACE_URL, f"{details.identifier} {name}").urn

    patient, insurer, provider, coverage = map(url, ("patient", "insurer", "provider", "coverage"))
    supporting = {url(_RESPONSE): {"resourceType": _RESPONSE, "subject": {"reference": patient}}}
    for resource in (*filter(None, (each.condition for each in diagnoses)), *documents):
        # Its other references are to what only the note's own Bundle has.
        targets = dict.fromkeys(references_in(resource)) | {
            resource["subject"]["reference"]: patient
        }
        meta = {"security": resource.get("meta", {}).get("security")}
        supporting[url(resource["identifier"][0]["value"])] = repointed(
            resource | {"meta": meta}, targets
        )
    claim = _profiled("Claim", "claim") | {
        "identifier": [details.identifier.model_dump()],
        "status": "active",
        "type": {"coding": [hl7_coding("claim-type", details.type)]},
        "use": "preauthorization",
        "patient": {"reference": patient},
        "created": now.isoformat(),
        "insurer": {"reference": insurer},
        "provider": {"reference": provider},
        "priority": {"coding": [hl7_coding("process-priority", details.priority)]},
        "supportingInfo": [
            {"sequence": n, "category": _ATTACHED, "valueReference": {"reference": each}}
            for n, each in enumerate(supporting, 1)
        ],
        "diagnosis": [
            {"sequence": n, "diagnosisCodeableConcept": {"coding": [each.coding]}}
            for n, each in enumerate(diagnoses, 1)
        ],
        "insurance": [{"sequence": 1, "focal": True, "coverage": {"reference": coverage}}],
        "item": [_item(n, service) for n, service in enumerate(details.services, 1)],
    }
    resources = (
        {url("claim"): claim} | _parties(details, patient, insurer, provider, coverage) | supporting
    )
    return _profiled("Bundle", "pas-request-bundle") | {
        "identifier": details.identifier.model_dump(),
        "type": "collection",
        "timestamp": now.isoformat(),
        "entry": [
            {"fullUrl": u, "resource": in_order(repointed(r, {}))} for u, r in resources.items()
        ],
    }


def with_response(bundle: Json, response: Json) -> Json:
    def filled(entry: Json) -> Json:
        is_its = entry["resource"]["resourceType"] == _RESPONSE
        return entry | {"resource": in_order(response | entry["resource"])} if is_its else entry

    return bundle | {"entry": list(map(filled, bundle["entry"]))}


def _profiled(resource_type: str, name: str) -> Json:
    profile = f"{_PAS}/StructureDefinition/profile-{name}"
    return {"resourceType": resource_type, "meta": {"profile": [profile]}}


def _x12(element: int, code: str | None) -> Json:
    return code and {"coding": [{"system": f"{_X12}/{element}", "code": code}]}


def _parties(
    details: Details, patient: str, insurer: str, provider: str, coverage: str
) -> dict[str, Json]:
    person, payer, asker = details.patient, details.insurer, details.provider
    return {
        patient: _profiled("Patient", "beneficiary")
        | {
            "identifier": [person.member_id.model_dump()],
            "name": [{"family": person.family, "given": person.given.split()}],
            "gender": person.gender,
            "birthDate": str(person.birth_date),
        },
        insurer: _profiled("Organization", "insurer")
        | {"identifier": [payer.identifier.model_dump()], "active": True}
        | {"type": [_x12(98, payer.type)], "name": payer.name},
        provider: _profiled("Organization", "requestor")
        | {"identifier": [{"system": _NPI, "value": asker.npi}], "active": True}
        | {"type": [_x12(98, asker.type)], "name": asker.name},
        coverage: _profiled("Coverage", "coverage")
        | {"status": "active", "subscriberId": details.coverage.subscriber_id}
        | {"beneficiary": {"reference": patient}, "payor": [{"reference": insurer}]},
    }


def _item(sequence: int, service: Service) -> Json:
    kinds = {
        "serviceItemRequestType": _x12(1525, service.request_type),
        "certificationType": _x12(1322, service.certification_type),
    }
    return {
        "extension": [
            {"url": f"{_PAS}/StructureDefinition/extension-{name}", "valueCodeableConcept": concept}
            for name, concept in kinds.items()
            if concept
        ],
        "sequence": sequence,
        "category": _x12(1365, service.category),
        "productOrService": {"coding": [service.code.model_dump()]},
        "servicedDate": service.date and str(service.date),
        "quantity": {"value": service.quantity},
    }
