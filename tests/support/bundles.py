"""What must hold of every Bundle."""

import base64

from notecoder.fhir.check import faults_of
from notecoder.fhir.references import references_in

FRAME = {"Patient", "Encounter", "DocumentReference", "Provenance"}


def assert_sound(bundle, text, catalog):
    urls = [entry["fullUrl"] for entry in bundle["entry"]]
    assert len(set(urls)) == len(urls)
    assert set(references_in(bundle)) <= set(urls)
    for resource in (entry["resource"] for entry in bundle["entry"]):
        assert faults_of(resource, catalog) == []
        if resource["resourceType"] == "DocumentReference":
            assert base64.b64decode(resource["content"][0]["attachment"]["data"]).decode() == text
        if resource["resourceType"] not in FRAME:
            assert resource["meta"]["security"][0]["code"] == "AIAST"
            assert resource["extension"]
            for evidence in resource["extension"]:
                source, offset, length = evidence["extension"]
                start = offset["valueInteger"]
                quote = text[start : start + length["valueInteger"]]
                assert quote == source["valueReference"]["display"]
