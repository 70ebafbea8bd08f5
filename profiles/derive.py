"""Rewrites `profiles/data` from HL7's R4 package: `python -m notecoder.profiles.derive`."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from notecoder.profiles.definitions import DATA
from notecoder.profiles.grammar import Json
from notecoder.terminologies.derive.sources import Sources, write_records

_KINDS = ("StructureDefinition", "ValueSet", "CodeSystem")
# What is written for people, and never read by a compiler.
_PROSE = {
    "alias", "comment", "contact", "definition", "description", "designation", "differential",
    "example", "mapping", "purpose", "requirements", "short", "text", "xpath",
}  # fmt: skip


def _without_prose(value: Json) -> Json:
    if isinstance(value, list):
        return [_without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: item if key.startswith(("fixed", "pattern")) else _without_prose(item)
        for key, item in value.items()
        if key not in _PROSE
    }


def _definitions(sources: Sources) -> Iterator[Json]:
    for path, content in sorted(sources.r4_package().items()):
        if not path.startswith(tuple(f"package/{kind}-" for kind in _KINDS)):
            continue
        # Some of the package's example value sets list SNOMED CT or CPT content, which HL7's
        # licence does not cover. No required binding needs them.
        licensed = b"http://snomed.info/sct" in content or b"ama-assn.org/go/cpt" in content
        resource = json.loads(content)
        if resource["resourceType"] == "StructureDefinition" or not licensed:
            yield _without_prose(resource)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloads", type=Path, help="a folder to keep the source package in")
    definitions = _definitions(Sources(parser.parse_args().downloads))
    write_records(DATA, ({"url": resource["url"], **resource} for resource in definitions))


if __name__ == "__main__":
    main()
