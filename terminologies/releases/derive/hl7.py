"""HL7's own code systems, value sets and concept maps."""

import json
from collections.abc import Iterator, Mapping

from notecoder.common.json import Json
from notecoder.terminologies.releases.derive.sources import Sources
from notecoder.terminologies.stores.code_systems import content_of
from notecoder.terminologies.stores.library import entry_of
from notecoder.terminologies.stores.systems import HL7_NAMESPACE

_KINDS = ("CodeSystem", "ValueSet", "ConceptMap")
# What is written for people, and never read by a program.
_PROSE = {
    "alias", "comment", "contact", "definition", "description", "designation", "differential",
    "example", "mapping", "purpose", "requirements", "short", "text", "xpath",
}  # fmt: skip
# Some resources list SNOMED CT or CPT content, which HL7's licence does not cover. No required
# binding needs them.
_LICENSED = (b"http://snomed.info/sct", b"ama-assn.org/go/cpt")


def without_prose(value: Json) -> Json:
    if isinstance(value, list):
        return [without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: item if key.startswith(("fixed", "pattern")) else without_prose(item)
        for key, item in value.items()
        if key not in _PROSE
    }


def r4_library(sources: Sources) -> list[Json]:
    return _with_index(list(_open_resources(sources.r4_package(), _KINDS)))


def hl7_terminology_library(sources: Sources) -> list[Json]:
    """R4's copies of these code systems date from 2019, and lack the codes added since."""
    resources = _open_resources(sources.npm_package("hl7.terminology.r4"), ("CodeSystem",))
    earlier = {each["url"]: each for each in _open_resources(sources.r4_package(), ("CodeSystem",))}
    return _with_index(
        [
            _with_earlier_codes(resource, earlier.get(resource["url"]))
            for resource in resources
            if resource["url"].startswith(HL7_NAMESPACE)
            and "CC0" in resource.get("copyright", "CC0")
            and resource.get("concept")
        ]
    )


def hl7_system_urls(sources: Sources) -> list[str]:
    """Every system that HL7 has named in its own namespace, whether or not its codes ship."""
    files = (*sources.npm_package("hl7.terminology.r4").items(), *sources.r4_package().items())
    kinds = ("package/CodeSystem-", "package/NamingSystem-")
    resources = [json.loads(content) for path, content in files if path.startswith(kinds)]
    urls = {str(each.get("url")) for each in resources}
    urls |= {name["value"] for each in resources for name in each.get("uniqueId", ())}
    return sorted(url for url in urls if url.startswith(HL7_NAMESPACE))


def _with_earlier_codes(code_system: Json, earlier: Json) -> Json:
    """A few of R4's codes were later dropped or respelt. They are still right in R4 resources."""
    known = {concept.code for concept in content_of(code_system).concepts}
    dropped = [
        {"code": concept.code, "display": concept.display}
        for concept in (content_of(earlier).concepts if earlier else ())
        if concept.code not in known and concept.in_good_standing
    ]
    kept = {key: item for key, item in code_system.items() if key != "copyright"}
    return kept | {"concept": code_system["concept"] + dropped}


def _open_resources(package: Mapping[str, bytes], kinds: tuple[str, ...]) -> Iterator[Json]:
    for path, content in sorted(package.items()):
        if path.startswith(tuple(f"package/{kind}-" for kind in kinds)):
            resource = without_prose(json.loads(content))
            kept = json.dumps(resource).encode()
            if not any(system in kept for system in _LICENSED):
                yield resource


def _with_index(resources: list[Json]) -> list[Json]:
    return [list(map(entry_of, resources)), *resources]
