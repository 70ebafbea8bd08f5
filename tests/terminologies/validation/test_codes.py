import contextlib
import json
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from ucumvert import get_ucum_parser

from notecoder.terminologies.stores import shipped, ucum
from notecoder.terminologies.stores.code_forms import malformation
from notecoder.terminologies.stores.systems import ICD10CM, LOINC, SNOMED
from notecoder.terminologies.validation import code_table
from notecoder.terminologies.validation.bulk import check_all
from notecoder.terminologies.validation.check import Checker, Rules
from notecoder.terminologies.validation.findings import Coding
from support.commands import run
from support.content import SCT
from support.rf2 import sctid

SWAPPED = SCT.failure[:2] + SCT.failure[3] + SCT.failure[2] + SCT.failure[4:]
HL7, LANGUAGES = "http://terminology.hl7.org", "http://hl7.org/fhir/ValueSet/languages"
HEART = f"{SNOMED}?fhir_vs=isa/{SCT.heart}"


@pytest.mark.parametrize(
    ("arguments", "status", "verdict", "said"),
    [
        (("snomed", SCT.failure), 0, "valid", "Heart failure"),
        (("2.16.840.1.113883.6.96", SCT.failure, "--display", "weak HEART"), 0, "valid", ""),
        (("urn:oid:2.16.840.1.113883.6.96", SCT.long), 0, "valid", ""),
        (("SNOMED-CT", SCT.failure, "--display", "Heart failure (disorder)"), 0, "valid", ""),
        (("snomed", SCT.acute, "--value-set", HEART), 0, "valid", ""),
        (("snomed", SCT.lung, "--value-set", HEART), 1, "outside-value-set", f"isa/{SCT.heart}"),
        (("snomed", SCT.older), 1, "inactive", f"Replaced by: {SCT.failure}"),
        (("snomed", SCT.failure, "--display", "Lung disease"), 1, "wrong-display", SCT.lung),
        (("snomed", SWAPPED), 1, "malformed", f"Verhoeff.*{SCT.failure}"),
        (("snomed", sctid(9003, "01")), 1, "malformed", "id of a description"),
        (("snomed", sctid(8000)), 1, "invalid", "not in snomed 20260101"),
        (("snomed", "1.23457E+17"), 1, "spreadsheet-damage", f"scientific.*{SCT.long}"),
        (("snomed", SCT.long[:15] + "000"), 1, "spreadsheet-damage", f"15 digits.*{SCT.long}"),
        (("snomed", f"{SCT.lung}.0"), 1, "spreadsheet-damage", f"decimal.*{SCT.lung}"),
        (("snomed", f"{int(SCT.lung):,}"), 1, "spreadsheet-damage", f"separators.*{SCT.lung}"),
        (("snomed", f"{SCT.lung}:{SCT.root}={SCT.heart}"), 1, "unknown", "Post-coordinated"),
        (("snomed", f"{SCT.lung}:garbage"), 1, "malformed", ""),
        (("snomed", f"{SCT.lung} |Lung disease|"), 0, "respelt", ""),
        (("snomed", sctid("11000999", "10")), 1, "unknown", "namespace 1000999"),
        (("snomed", SCT.failure, "--display", "Dropsy"), 1, "wrong-display", "no longer"),
        (("ucum", "mm[Hg]", "--display", "mmHg"), 0, "valid", ""),
        (("icd10cm", "Diagnosis"), 1, "malformed", "'Diagnosis'"),
        ((f"{HL7}/CodeSystem/adverse-event-seriousness", "Non-serious"), 0, "valid", ""),
        (("urn:ietf:bcp:47", "en-US", "--value-set", LANGUAGES), 0, "listed-only", ""),
        (("snomed", "2160-0"), 1, "malformed", "loinc 2160-0 Creatinine"),
        (("loinc", "2160-1"), 1, "malformed", "mod-10.*2160-0"),
        (("loinc", "9999999-7"), 1, "unknown", "partial"),
        *(
            (("loinc", date), 1, "spreadsheet-damage", "a date.*2345-7")
            for date in ("7/1/2345", "01.07.2345", "2345-07-01", "2345-07-01 00:00:00", "Jul-45")
        ),
        (("cvx", "3"), 1, "spreadsheet-damage", "leading zero.*03"),
        (("ICD-10-CM", "E11"), 1, "not-billable", "E11.9"),
        (("icd10cm", "S72.001"), 1, "not-billable", "S72.001A"),
        (("icd10cm", "e119"), 0, "respelt", "writes e119 as E11.9"),
        (("icd10cm", "110"), 1, "malformed", "I10"),
        (("ucum", "mL/min/{1.73_m2}"), 0, "valid", ""),
        (("ucum", "mmHg"), 1, "malformed", r"mm\[Hg\]"),
        (("http://hl7.org/fhir/administrative-gender", "Male"), 1, "invalid", "male"),
        (("cpt", "99213"), 2, "could-not-run", "not loaded"),
        (("snomed", SCT.lung, "--value-set", "urn:none"), 2, "could-not-run", "urn:none"),
    ],
)
def test_one_code(edition_home, arguments, status, verdict, said):
    system, code, *rest = arguments
    result = run(edition_home, "validate", "--json", "--system", system, "--code", code, *rest)
    issue = json.loads(result.stdout)["issue"][0]
    assert (result.exit_code, issue["details"]["coding"][-1]["code"]) == (status, verdict)
    assert re.search(said, issue["details"]["text"] + issue.get("diagnostics", ""))


def test_a_store_with_no_synonyms_does_not_call_a_display_wrong(catalog):
    checker, store = Checker(catalog.registry, Rules()), catalog.store("snomed")
    [finding] = checker.check(Coding(SNOMED, store.code(0), "Some other name")).findings
    assert (finding.severity, "cannot tell" in finding.message) == ("warning", True)


@pytest.mark.parametrize("name", ["snomed", "loinc", "rxnorm", "cvx", "icd10cm"])
def test_no_real_code_is_called_malformed(name):
    content = shipped.read_release(name)
    assert [c.code for c in content.concepts if malformation(content.release.system, c.code)] == []


@given(st.integers(1000, 10**14), st.integers(0, 16), st.integers(1, 9))
def test_any_one_wrong_digit_is_caught(number, place, shift):
    code = sctid(number)
    place %= len(code)
    assert malformation(
        SNOMED, code[:place] + str((int(code[place]) + shift) % 10) + code[place + 1 :]
    )


@given(st.sampled_from([SNOMED, LOINC, ICD10CM]), st.text("0123456789E+-./, Jul²٣\0", max_size=22))
@settings(max_examples=300)
def test_any_text_gets_a_verdict(catalog, system, code):
    checked = Checker(catalog.registry, Rules(any_spelling=True)).check(Coding(system, code))
    assert checked.findings or checked.concept.code == code


def test_bulk_checks_agree_with_single_ones(catalog, monkeypatch):
    monkeypatch.setattr(code_table, "_WORTHWHILE", 1)
    store, checker = catalog.store("icd10cm"), Checker(catalog.registry, Rules())
    real = [store.code(row) for row in range(0, len(store), 40)]
    for odd in (["", real[0] + "9" * 30], [real[-1] + "\0"], ["É11"]):
        codes = [*real, *(code[:-1] + "_" for code in real[:50]), *odd]
        displays = ["Other" if at % 100 == 7 else None for at in range(len(codes))]
        singly = [
            checker.check(Coding(ICD10CM, *each)) for each in zip(codes, displays, strict=True)
        ]
        expected = [(at, each) for at, each in enumerate(singly) if each.findings]
        assert list(check_all(catalog, checker, ICD10CM, None, codes, displays)) == expected
    assert code_table.likely_rows(store, catalog.cache, real).tolist() == store.rows(real).tolist()


@pytest.fixture(scope="module")
def peer():
    return get_ucum_parser()


PIECES = [
    "m",
    "mg",
    "dL",
    "mm[Hg]",
    "[in_i]",
    "10*",
    "%",
    "Cel",
    "m[H2O]",
    "xx",
    "k[in_i]",
    "2",
    "s-1",
]


@given(
    st.lists(
        st.sampled_from([*PIECES, ".", "/", "/", "(", ")", "{a}", " "]), min_size=1, max_size=5
    )
)
@settings(max_examples=400)
def test_the_ucum_grammar_agrees_with_a_peer(catalog, peer, pieces):
    code, accepted = "".join(pieces), False
    # The peer lets an annotation follow another, which UCUM's grammar does not.
    assume("}{" not in code)
    with contextlib.suppress(Exception):
        accepted = peer.parse(code) is not None
    assert (ucum.fault_of(code, catalog.store("ucum")) is None) == accepted


def test_loincs_example_units_are_ucum(catalog):
    units = {
        u
        for c in shipped.read_release("loinc").concepts
        for u in c.properties.get("units", "").split(";")
    }
    refused = {unit for unit in units - {""} if ucum.fault_of(unit.strip(), catalog.store("ucum"))}
    assert len(units) > 500
    # UCUM does not let this unit take a prefix.
    assert refused == {"k[arb'U]/L", "m[arb'U]/mL"}
