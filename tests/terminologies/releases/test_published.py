"""Real files in publishers' formats, against the counts that are documented for them."""

import lzma
import zipfile

import pytest

from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores import shipped
from notecoder.terminologies.stores.systems import dotted
from notecoder.terminologies.value_sets.expansion import expand, find_value_set
from support import shared
from support.content import imported

pytestmark = pytest.mark.slow

EXPORT = ("concepts in the export", "relationships in the export")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "snomed/snowstorm-dummy-rf2.zip",
            {"concepts": 103, "active": 101, "descriptions": 329, "relationships": 134},
        ),
        ("loinc/loinc-hl7-test-subset.zip", {"terms": 322, "active terms": 311}),
        ("rxnorm/RXNCONSO.RRF.gz", {"atoms": 199, "concepts": 103}),
        ("icd10cm/icd10cm-order-Jan-2021.txt.xz", {"concepts": 95_358, "billable": 72_621}),
        ("icd10cm/icd10c-tabular-April-1-2026.xml.xz", {"tabular entries": 46_881}),
        # The CDC's active codes, and its unspecified formulations.
        ("cvx/CodeSystem-cvx.json.xz", {"concepts": 287, "active": 113 + 41}),
        ("ucum/ucum-essence.xml.xz", {"units": 312, "prefixes": 24}),
        ("omop/eunomia-vocabulary.zip", dict(zip(EXPORT, (1_906, 4_210), strict=True))),
        ("omop/omop-lite-vocabulary.zip", dict(zip(EXPORT, (395, 9), strict=True))),
    ],
)
def test_counts(new_home, name, expected):
    result = imported(new_home, shared(f"terminologies/{name}"))
    manifest = result.stores[0].manifest
    counts = {"concepts": manifest.concepts, "active": manifest.active, **manifest.counts}
    assert ({key: counts[key] for key in expected}, result.warnings) == (expected, [])


def test_the_global_patient_set_as_a_value_set(new_home):
    imported(new_home, shared("terminologies/snomed/ValueSet-snomed-intl-gps.json.xz"))
    registry = Catalog(new_home).registry
    definition = find_value_set(registry, "http://terminology.hl7.org/ValueSet/snomed-intl-gps")
    [part] = expand(registry, definition).parts
    assert (len(part.rows), part.extra) == (26_158, ())


def test_an_index_becomes_synonyms(new_home):
    path = shared("terminologies/icd10cm/icd-10-cm-eindex-2025.xml.xz")
    [synonyms] = imported(new_home, path).synonyms
    assert len(synonyms.entries) == 6_650
    assert ("V94.11", "Accident, boat, boating, striking swimmer, powered") in synonyms.entries
    assert not any(code.endswith(("-", ".")) for code, _ in synonyms.entries)


def test_a_full_release_gives_what_its_snapshot_does(tmp_path, new_home):
    with zipfile.ZipFile(shared("terminologies/snomed/snowstorm-dummy-rf2.zip")) as archive:
        archive.extractall(tmp_path)
    [store] = imported(new_home, tmp_path / "RF2Release" / "Full").stores
    assert len(store) == 102


def test_seventh_characters_agree_with_the_order_file():
    """The two are five years apart, so only the entries that both have are compared."""
    order = lzma.decompress(
        shared("terminologies/icd10cm/icd10cm-order-Jan-2021.txt.xz").read_bytes()
    )
    listed = {dotted(row[6:13].strip()) for row in order.decode().splitlines()}
    ours = {each.code for each in shipped.read_release("icd10cm").concepts}
    injuries = [
        {code for code in codes if code[0] == "S" and len(code) == 8} for codes in (listed, ours)
    ]
    stems = set.intersection(*({code[:7] for code in codes} for codes in injuries))
    old, new = ({code for code in codes if code[:7] in stems} for codes in injuries)
    assert len(old) > 30_000
    assert old == new


@pytest.mark.parametrize("package", ["hl7.fhir.us.core-6.1.0.tgz", "hl7.fhir.us.core-8.0.0.tar.xz"])
def test_a_fhir_package(new_home, package):
    result = imported(new_home, shared(f"fhir/packages/{package}"))
    assert (result.libraries[0].about["source"], result.warnings) == ("hl7.fhir.us.core", [])
    system = Catalog(new_home).registry.code_system(
        "http://hl7.org/fhir/us/core/CodeSystem/us-core-category"
    )
    assert system.lookup("sdoh").active
