"""A site's own profile, written as a differential."""

import json

from notecoder.terminologies.stores.systems import SNOMED
from notecoder.terminologies.stores.words import norm_tokens

BASE = "http://example.org/fhir"
PROBLEMS = (
    "Asthma", "Cough", "Fever", "Pneumonia", "Headache", "Anemia", "Nausea", "Dizziness",
    "Chest pain", "Knee pain",
)  # fmt: skip


def structure(name, type_name, *elements, base=None, **fields):
    elements = [
        {"path": ".".join(p.partition(":")[0] for p in e["id"].split("."))} | e for e in elements
    ]
    for element in elements:
        if ":" in (last := element["id"].rpartition(".")[2]):
            element["sliceName"] = last.partition(":")[2]
    return {
        "resourceType": "StructureDefinition",
        "url": f"{BASE}/StructureDefinition/{name}",
        "id": name,
        "name": name.title().replace("-", ""),
        "status": "active",
        "fhirVersion": "4.0.1",
        "kind": "complex-type" if type_name == "Extension" else "resource",
        "abstract": False,
        "type": type_name,
        "baseDefinition": base or f"http://hl7.org/fhir/StructureDefinition/{type_name}",
        "derivation": "constraint",
        "differential": {"element": [{"id": type_name, "path": type_name}, *elements]},
    } | fields


def saved(folder, *resources):
    folder.mkdir(parents=True, exist_ok=True)
    for number, resource in enumerate(resources):
        (folder / f"{number}.json").write_text(json.dumps(resource))
    return folder


def ten_problems(lexicon):
    """A Condition with one of ten codes, and an extension that says on which ward."""
    codes = [lexicon.problems.with_tokens(norm_tokens(name))[0].concept.code for name in PROBLEMS]
    value_set = {
        "resourceType": "ValueSet",
        "url": f"{BASE}/ValueSet/problems",
        "status": "active",
        "compose": {"include": [{"system": SNOMED, "concept": [{"code": each} for each in codes]}]},
    }
    ward = structure(
        "ward",
        "Extension",
        {"id": "Extension.extension", "max": "0"},
        {"id": "Extension.url", "fixedUri": f"{BASE}/StructureDefinition/ward"},
        {"id": "Extension.value[x]", "min": 1, "type": [{"code": "string"}]},
        context=[{"type": "element", "expression": "Condition"}],
    )
    condition = structure(
        "problem",
        "Condition",
        {
            "id": "Condition.extension:ward",
            "min": 1,
            "max": "1",
            "type": [{"code": "Extension", "profile": [ward["url"]]}],
        },
        {
            "id": "Condition.code",
            "min": 1,
            "binding": {"strength": "required", "valueSet": value_set["url"]},
        },
    )
    return codes, [value_set, ward, condition]
