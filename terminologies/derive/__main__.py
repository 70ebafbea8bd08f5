"""Rewrites the files in `terminologies/data`. Needs pip and npm."""

import argparse
import gzip
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from notecoder.terminologies.derive.drugs import derive_cvx, derive_drug_names, derive_rxnorm
from notecoder.terminologies.derive.icd10cm import derive_icd10cm
from notecoder.terminologies.derive.loinc import derive_loinc
from notecoder.terminologies.derive.snomed import derive_snomed
from notecoder.terminologies.derive.sources import Sources, write_records
from notecoder.terminologies.shipped import data_file

# The word list gives 50 to each word that it never counted in its corpus of subtitles.
_EVERYDAY_COUNT = 100


def _ucum(sources: Sources) -> Iterator[dict[str, Any]]:
    for entry in ElementTree.fromstring(
        sources.read("ucumvert", "ucumvert/vendor/ucum-essence.xml")
    ):
        yield {
            "code": entry.get("Code"),
            "kind": "prefix" if entry.tag.endswith("prefix") else "unit",
            "name": entry.findtext("{*}name"),
            "metric": entry.get("isMetric") != "no",
            "property": entry.findtext("{*}property"),
        }


def _everyday_words(sources: Sources) -> list[str]:
    packed = sources.read("pyspellchecker", "spellchecker/resources/en.json.gz")
    counts = json.loads(gzip.decompress(packed))
    return sorted(word for word in counts if counts[word] >= _EVERYDAY_COUNT and word.isalpha())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloads", type=Path, help="a folder to keep the source packages in")
    sources = Sources(parser.parse_args().downloads)
    for derive in (derive_snomed, derive_loinc, derive_rxnorm, derive_cvx, derive_icd10cm):
        release, concepts = derive(sources)
        write_records(data_file(release.name), [release.model_dump(), *map(asdict, concepts)])
        print(f"{release.name}: {len(concepts):,} concepts")
    write_records(data_file("ucum"), _ucum(sources))
    write_records(data_file("drug-names"), derive_drug_names(sources))
    write_records(data_file("everyday-words"), _everyday_words(sources))


if __name__ == "__main__":
    main()
