"""Helpers for tests and benchmarks."""

import csv
import lzma
from pathlib import Path

import pytest
import simplejson

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "data" / "notes"
SHARED = ROOT.parent / "shared" / "data"


def shared(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"needs {name} from the shared data folder")
    return path


def rxnorm_names(path):
    with lzma.open(path, "rt", encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def rrf_row(code, term_type, name, suppress="N", source="RXNORM"):
    return f"{code}|ENG||||||||||{source}|{term_type}|{code}|{name}||{suppress}||\n"


def parsed(text):
    return simplejson.loads(text, use_decimal=True)


def resources(coded, resource_type=None):
    found = [entry["resource"] for entry in parsed(coded.bundle_json)["entry"]]
    return [each for each in found if resource_type in (None, each["resourceType"])]
