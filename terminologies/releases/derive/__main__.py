"""Rewrites the files in `terminologies/data`. Needs pip and npm."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from notecoder.terminologies.releases.derive.drugs import (
    derive_drug_names,
    derive_rxnorm,
)
from notecoder.terminologies.releases.derive.hl7 import (
    hl7_system_urls,
    hl7_terminology_library,
    r4_library,
)
from notecoder.terminologies.releases.derive.loinc import derive_loinc
from notecoder.terminologies.releases.derive.published import derive_icd10cm, derive_ucum
from notecoder.terminologies.releases.derive.snomed import derive_snomed
from notecoder.terminologies.releases.derive.sources import Sources, everyday_words, write_records
from notecoder.terminologies.releases.derive.unii import derive_combinations, derive_unii
from notecoder.terminologies.releases.derive.vaccines import derive_cvx
from notecoder.terminologies.stores.concepts import Concept, Content
from notecoder.terminologies.stores.shipped import HL7_TERMINOLOGY, R4, data_file


def _records(content: Content) -> Iterator[Any]:
    yield asdict(replace(content.release, shipped=True))
    yield list(content.links)
    blank = asdict(Concept("", "", "", ()))
    for concept in content.concepts:
        required = {"code": concept.code, "display": "", "kind": "", "terms": ()}
        yield required | {
            key: value for key, value in asdict(concept).items() if value != blank[key]
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloads", type=Path, help="a folder to keep the source packages in")
    sources = Sources(parser.parse_args().downloads)
    for derive in (
        derive_snomed,
        derive_loinc,
        derive_rxnorm,
        derive_cvx,
        derive_icd10cm,
        derive_ucum,
        derive_unii,
    ):
        content = derive(sources)
        write_records(data_file(content.release.name), _records(content))
    write_records(data_file(R4), r4_library(sources))
    write_records(data_file(HL7_TERMINOLOGY), hl7_terminology_library(sources))
    write_records(data_file("hl7-systems"), hl7_system_urls(sources))
    write_records(data_file("drug-names"), derive_drug_names(sources))
    write_records(data_file("drug-combinations"), derive_combinations(sources))
    write_records(data_file("everyday-words"), everyday_words(sources))


if __name__ == "__main__":
    main()
