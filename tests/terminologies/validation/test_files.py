import datetime
import json
import unicodedata

import openpyxl
import pytest

from notecoder.profiles.validation.validator import resource_faults
from notecoder.terminologies.stores.systems import LOINC, SNOMED
from support import EXAMPLES
from support.commands import run
from support.content import SCT, saved

CLEAN = f"system,code,display\nsnomed,{SCT.long},Ménière's disease\nloinc,2160-1,\ncvx,03,\n"


def outcome(home, *arguments):
    result = run(home, "validate", "--json", *arguments)
    resource = json.loads(result.stdout)
    assert resource_faults(resource) == []
    *issues, summary = resource["issue"]
    found = [
        (
            issue["details"]["coding"][-1]["code"],
            *issue.get("location", ()),
            *issue.get("expression", ()),
        )
        for issue in issues
    ]
    return result.exit_code, found, summary["details"]["text"]


@pytest.mark.parametrize(
    ("text", "encoding", "row"),
    [
        (CLEAN, "utf-8", 3),
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "cp1252", 3),
        (CLEAN.replace(",", "\t"), "utf-16", 3),
        (CLEAN.replace(",", " | "), "utf-8-sig", 3),
        ("sep=,\nOur codes, May 2026\n\n" + CLEAN + ",,\n\n", "utf-8", 6),
        (
            CLEAN.replace("system,code,display", "Code System,CODE, Description ").replace(
                ",03", ',="03"'
            ),
            "utf-8",
            3,
        ),
        (CLEAN.replace("\n", "\r"), "utf-8", 3),
        (unicodedata.normalize("NFD", CLEAN.replace("'s d", "’s\u00a0d")), "utf-8", 3),
        (f"```csv\n{CLEAN}```\n".replace("disease", "disease\0"), "utf-8", 4),
    ],
)
def test_a_list_as_people_save_it(tmp_path, edition_home, text, encoding, row):
    (path := tmp_path / "codes.csv").write_bytes(text.encode(encoding))
    status, found, summary = outcome(edition_home, path)
    assert (status, found) == (1, [("malformed", f"{path}, row {row}")])
    assert "Codes: 3. Valid: 2." in summary


def test_a_workbook_that_excel_has_damaged(tmp_path, edition_home):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Codes")
    sheet.append(["SNOMED code", "LOINC", "CVX code"])
    sheet.append([int(SCT.lung), "2160-0", "03"])
    sheet.append([float(SCT.long), datetime.date(2345, 7, 1), 3])
    workbook.save(path := tmp_path / "codes.xlsx")
    _, found, summary = outcome(edition_home, path)
    assert found.pop(0) == ("not-checked", f"{path}, sheet Sheet")
    assert found == [
        ("spreadsheet-damage", f"{path}, sheet Codes, row 3, {column}")
        for column in ("SNOMED code", "LOINC", "CVX code")
    ]
    assert "Codes: 6. Valid: 3." in summary


@pytest.mark.parametrize(
    ("text", "options", "status", "said"),
    [
        ("E11.9\nI10\n", ["--system", "icd10cm"], 0, "Codes: 2."),
        (
            "id,Dx1\n7,E11.9\n8,\n",
            ["--system", "icd10cm", "--code-column", "dx1"],
            0,
            "no code: 1.",
        ),
        ("id,Dx1\n7,E11.9\n", ["--system", "icd10cm"], 2, "--code-column"),
        ("Our LOINC\nLab LOINC,LOINC 2\n2160-0,2160-1\n", [], 1, "Codes: 2. Valid: 1."),
        ("Code,LOINC\nBAD,2160-0\n", [], 0, "Not checked: the column 'Code'"),
        ("code\nE11.9\n", [], 2, "--system"),
        ("", ["--system", "cvx"], 2, "is empty"),
        ("system,code\n", [], 2, "nothing was checked"),
        ("code,concept id\nE11.9,7\n", ["--system", "icd10cm"], 2, "could each hold the codes"),
        ('code\nE11.9\n"I10\nI10\n', ["--system", "icd10cm"], 2, "row 3: a quote is not closed"),
        ("system,code\ncpt,1\ncpt,2\n", [], 1, "is not loaded. Codes: 2."),
        ("system,code\ncpt,1\nucum,mg\n", ["--loaded-only"], 0, "not loaded: 1."),
        ("code\n\x1b[2J\n", ["--system", "cvx"], 1, r"\x1b[2J"),
    ],
)
def test_lists_of_other_shapes(tmp_path, edition_home, text, options, status, said):
    (path := tmp_path / "codes.csv").write_text(text)
    result = run(edition_home, "validate", path, *options)
    assert (result.exit_code, said in result.output) == (status, True), result.output


def test_resources_and_a_bad_file_among_them(tmp_path, edition_home):
    codings = [
        {"system": SNOMED, "code": SCT.lung, "version": f"{SNOMED}/1/version/2"},
        {"system": SNOMED, "code": SCT.old},
        {"system": "https://loinc.org/", "code": "2160-0"},
        {"code": "x"},
        {"system": LOINC, "code": 2160},
    ]
    resource = {"resourceType": "Observation", "code": {"coding": codings}}
    resource["valueQuantity"] = {"system": "http://unitsofmeasure.org", "code": "mg/dl/"}
    (folder := tmp_path / "in").mkdir()
    (folder / "a.json").write_text("{")
    bundle = saved(folder / "b.json", {"resourceType": "Bundle", "entry": [{"resource": resource}]})
    (lines := folder / "c.ndjson").write_text(
        f"oops\n\n{json.dumps({'resourceType': 'Flag', 'code': {'coding': codings[1:2]}})}\n"
    )
    status, found, _ = outcome(edition_home, folder, "--codes-only")
    at = "Bundle.entry[0].resource"
    assert (status, found) == (
        2,
        [
            ("unreadable",),
            ("inactive", str(bundle), f"{at}.code.coding[1]"),
            ("wrong-system", str(bundle), f"{at}.code.coding[2].system"),
            ("wrong-system", str(bundle), f"{at}.code.coding[3]"),
            ("malformed", str(bundle), f"{at}.valueQuantity.code"),
            ("unreadable", str(bundle), f"{at}.code.coding[4].code"),
            ("inactive", f"{lines}, line 3", "Flag.code.coding[0]"),
            ("unreadable", f"{lines}, line 1"),
            ("other-version",),
        ],
    )


def test_a_value_set_that_no_code_was_tested_against_is_no_pass(tmp_path, edition_home):
    resource = {"resourceType": "Flag", "code": {"coding": [{"system": LOINC, "code": "2160-0"}]}}
    path = saved(tmp_path / "a.json", resource)
    status, found, _ = outcome(
        edition_home, path, "--codes-only", "--value-set", f"{SNOMED}?fhir_vs"
    )
    assert (status, found) == (1, [("outside-value-set",)])


def test_our_own_bundles_are_valid(tmp_path, home, coder):
    for note in EXAMPLES.glob("*.txt"):
        (tmp_path / f"{note.stem}.json").write_text(coder.code(note.read_text()).bundle_json)
    assert outcome(home, tmp_path, "--codes-only")[:2] == (0, [])
    # Only information: media types are not listed, and AIAST is newer than R4's labels.
    assert outcome(home, tmp_path)[:2] == (0, [("not-checked",), ("outside-value-set",)])
