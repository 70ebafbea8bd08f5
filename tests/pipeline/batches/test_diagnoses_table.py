import csv

import pytest

from notecoder.batches.diagnoses import Lists
from notecoder.batches.outputs.folder import OutputFolder
from notecoder.batches.outputs.records import Record
from notecoder.extraction.facts import Fact
from notecoder.icd10cm.evidence import Evidence
from notecoder.icd10cm.search import CodeSearch


def fact(quote, icd10cm):
    blank = dict.fromkeys(("system", "code", "display", "detail", "masked_probability"))
    return Fact(
        **blank, resource_type="Condition", reference=f"urn:{quote}", text=quote, status="active",
        quote=quote, start=0, end=len(quote), other_quotes=(), confidence=1, needs_review=False,
        review_reasons=(), icd10cm=icd10cm,
    )  # fmt: skip


def record(note, *facts, **more):
    return Record(note=note, status="final", fingerprint="x", facts=facts, **more)


ASTHMA, GOUT = fact("=asthma", "J45.909"), fact("gout", "M10.9")


@pytest.fixture
def lists(tmp_path, catalog):
    folder = OutputFolder(tmp_path)
    folder.bundles.mkdir()
    folder.records.mkdir()
    return Lists(folder, catalog)


def test_an_encounters_notes_give_one_list_even_from_records_without_evidence(lists, tmp_path):
    for each in (
        record("a", ASTHMA, encounter="e", patient="p"),
        record("b", GOUT),
        record("c", GOUT, ASTHMA, encounter="e", patient="p"),
        record("d", GOUT, encounter="e", patient="other"),
    ):
        lists.folder.add(each, b"", tmp_path)
    lists.rebuild()
    rows = list(csv.DictReader((tmp_path / "diagnoses.csv").read_text("utf-8-sig").splitlines()))
    assert [r["rank"] for r in rows if r["patient"] == "p"] == ["1", "2"]
    assert sorted((r["encounter"], r["note"], r["code"], r["quote"]) for r in rows) == [
        ("", "b", "M10.9", "gout"),
        ("e", "a", "J45.909", "'=asthma"),
        ("e", "c", "M10.9", "gout"),
        ("e", "d", "M10.9", "gout"),
    ]


@pytest.mark.parametrize(
    ("facts", "codes"),
    [
        ((ASTHMA,), ["J45.20"]),
        ((), []),
        ((ASTHMA.model_copy(update={"icd10cm": "J45.30"}),), ["J45.30"]),
        ((ASTHMA, GOUT), ["J45.20", "M10.9"]),
    ],
)
def test_evidence_stands_or_falls_with_its_fact(lists, facts, codes):
    said = {"quote": "asthma", "start": 0, "end": 6, "traits": ("assessed", "leads", "current")}
    evidence = (Evidence(code="J45.20", fact=ASTHMA.reference, **said),)
    reviewed = record("a", *facts, coded_facts=(ASTHMA,), evidence=evidence)
    assert sorted(each.code for each in lists.finished([reviewed])) == codes


@pytest.mark.parametrize(
    ("text", "first"), [("left knee pain", "M25.562"), ("e119", "E11.9"), ("M25.56", "M25.561")]
)
def test_the_search_gives_billable_codes(catalog, text, first):
    found = CodeSearch(catalog).find(text)
    assert found[0].code == first
    assert all(each.selectable for each in found)


@pytest.mark.parametrize(
    ("day", "is_outside"),
    [("2025-09-30", True), ("2025-10-01", False), ("2026-09-30", False), ("2026-10-01", True)],
)
def test_a_visit_outside_the_release_gets_a_warning(lists, day, is_outside):
    assert bool(lists.warning_for(record("a", date=day))) == is_outside
