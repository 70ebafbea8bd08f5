"""FHIR CodeSystems, ValueSets and ConceptMaps: alone, in Bundles, or in packages."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

from notecoder.common.archives import File
from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.terminologies.releases import cvx
from notecoder.terminologies.releases.job import Job, Read
from notecoder.terminologies.releases.snomed_names import untagged
from notecoder.terminologies.stores.code_systems import content_of, has_concepts
from notecoder.terminologies.stores.concepts import Concept, Content
from notecoder.terminologies.stores.library import Resources
from notecoder.terminologies.stores.shapes import SHAPES, shape_fault
from notecoder.terminologies.stores.systems import CVX, HL7_NAMESPACE, SNOMED, SYSTEMS, UCUM

#: A smaller code system is built in memory when it is needed, in under a tenth of a second.
STORED_FROM = 2_000
# R4's copies of these ship already, behind later versions that an import would hide.
_R4_CORE = "hl7.fhir.r4.core"
_NOT_DEFINITIONS = {"example", "other", "openapi", "xml"}


def read(job: Job) -> Iterator[Read]:
    packages: dict[str, Json] = {}
    groups: dict[str, list[Json]] = {}
    files = [file for file in job.files if is_definition(file)]
    for number, file in enumerate(files):
        file.progress("Reading FHIR resources", number, len(files))
        folder = str(file.path.parent)
        try:
            value = parsed(file)
            if file.name == "package.json" and isinstance(value, dict):
                packages[folder] = value
            groups.setdefault(folder, []).extend(_resources(value, file, job))
        except NotecoderError as error:
            if len(job.files) == 1:
                raise
            job.warn(str(error))
    for folder, resources in groups.items():
        if resources:
            yield from _imported(resources, packages.get(folder), job)


def is_definition(file: File) -> bool:
    in_package = file.path.parent.parent.name == "package"
    if in_package and file.path.parent.name in _NOT_DEFINITIONS:
        return False
    return file.name.endswith(".json") or (file.named and file.head().lstrip().startswith("{"))


def parsed(file: File, number: Callable[[str], object] = float) -> Json:
    try:
        return json.loads(file.text(), parse_float=number)
    except json.JSONDecodeError as error:
        raise file.fault(error.lineno, f"not JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise NotecoderError(
            f"{file.place}: JSON that nests too deep, or has too long a number."
        ) from None


def resources_in(value: Json) -> Iterator[Json]:
    """A Bundle's resources, or else the resource itself."""
    if not isinstance(value, dict):
        return
    entries = value.get("entry") if value.get("resourceType") == "Bundle" else [{"resource": value}]
    for entry in entries if isinstance(entries, list) else []:
        resource = entry.get("resource") if isinstance(entry, dict) else None
        if isinstance(resource, dict):
            yield resource


def _resources(value: Json, file: File, job: Job) -> Iterator[Json]:
    for resource in resources_in(value):
        if str(resource.get("resourceType")) in SHAPES:
            fault = shape_fault(resource) if "url" in resource else "it has no url"
            if fault is None:
                yield {key: item for key, item in resource.items() if key != "text"}
            elif resource is value:
                raise NotecoderError(f"{file.place}: {fault}.")
            else:
                job.warn(f"{file.place}: a {resource['resourceType']} is left out: {fault}.")


def _imported(resources: list[Json], package: Json, job: Job) -> Iterator[Read]:
    source = str(package.get("name", job.source)) if package else job.source
    kept = []
    for resource in resources:
        if source == _R4_CORE and resource["url"].startswith(HL7_NAMESPACE):
            continue
        if _needs_store(resource):
            content = _as_coder_needs(content_of(resource, source))
            yield replace(content, incidental=len(resources) > 1 or content.release.partial)
        elif resource["resourceType"] != "CodeSystem" or resource["url"] not in SYSTEMS.values():
            kept.append(resource)
    about = package or (kept[0] if len(kept) == 1 else {})
    if kept:
        licence = about.get("license") or about.get("copyright") or "Not stated"
        yield Resources(source, about.get("version"), str(licence), kept)


def _needs_store(resource: Json) -> bool:
    if resource["resourceType"] != "CodeSystem" or not has_concepts(resource):
        return False
    if resource["url"] in SYSTEMS.values():
        # UCUM is a grammar, which a list of common units cannot stand in for.
        return bool(resource["url"] != UCUM)
    return _size(resource) >= STORED_FROM


def _size(parent: Json) -> int:
    return sum(1 + _size(child) for child in parent.get("concept", []))


def _as_coder_needs(content: Content) -> Content:
    """The coder chooses concepts by kind, which a CodeSystem does not give."""
    if content.release.system == CVX:
        return cvx.from_code_system(content)
    if content.release.system == SNOMED:
        return replace(content, concepts=map(_tagged, content.concepts))
    return content


def _tagged(concept: Concept) -> Concept:
    names = (concept.display, *(each.value for each in concept.designations))
    bare, tag = next((found for found in map(untagged, names) if found[1]), (concept.display, ""))
    return replace(concept, kind=tag, terms=tuple(dict.fromkeys((bare, *concept.terms))))
