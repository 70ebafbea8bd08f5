"""Rewrites `profiles/data` from HL7's R4 package. Run this module with `python -m`."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from notecoder.common.json import Json
from notecoder.profiles.definitions.r4 import DATA
from notecoder.terminologies.releases.derive.hl7 import without_prose
from notecoder.terminologies.releases.derive.sources import Sources, write_records


def _definitions(sources: Sources) -> Iterator[Json]:
    for path, content in sorted(sources.r4_package().items()):
        if path.startswith("package/StructureDefinition-"):
            yield without_prose(json.loads(content))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloads", type=Path, help="a folder to keep the source package in")
    definitions = _definitions(Sources(parser.parse_args().downloads))
    write_records(DATA, ({"url": resource["url"], **resource} for resource in definitions))


if __name__ == "__main__":
    main()
