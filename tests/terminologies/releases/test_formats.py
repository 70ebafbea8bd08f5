"""Formats that have no real sample at hand, written as their publishers describe them."""

import pytest

from notecoder import NotecoderError
from notecoder.extraction.lexicon import Lexicon
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.systems import ICD10CM, SNOMED
from notecoder.terminologies.stores.words import norm_tokens
from notecoder.terminologies.validation.status import successors
from support.commands import run
from support.content import SCT, imported, saved


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="")
    return folder


def found(value_set, text):
    return [match.concept.code for match in value_set.with_tokens(norm_tokens(text))]


def test_the_global_patient_sets_own_file(tmp_path, new_home):
    text = (
        "ConceptID\tActive\tFSN\tUSPreferredTerm\r\n"
        f'{SCT.long}\t1\t"Wet" oedema (disorder)\t"Wet" edema\r\n'
        f"{SCT.old}\t0\tOld (finding)\tOld\r\n"
    )
    written(
        tmp_path / "gps", {"SnomedINTL_GPSRelease_20250831T120000Z.txt": text, "Readme.txt": "Hi"}
    )
    [store] = imported(new_home, tmp_path / "gps").stores
    assert (store.release.version[-8:], store.release.partial) == ("20250831", True)
    assert store.lookup(SCT.long).terms == ('"Wet" edema', '"Wet" oedema')
    assert (store.lookup(SCT.long).kind, store.lookup(SCT.old).active) == ("disorder", False)


def test_loinc_with_map_to_and_answers(tmp_path, new_home):
    columns = "LOINC_NUM,COMPONENT,SYSTEM,SCALE_TYP,STATUS,LONG_COMMON_NAME,"
    columns += "EXAMPLE_UCUM_UNITS,COMMON_TEST_RANK"
    files = {
        "LoincTable/Loinc.csv": f"{columns}\n"
        '1-8,Zed,Ser,Qn,ACTIVE,"Zed [Mass/volume] in Serum, ""fresh""",mg/dL,7\n'
        "2-6,Zed,Ser,Qn,DEPRECATED,Deprecated Zed,,0\n3-4,Zed,Ser,Qn,DISCOURAGED,Zed,,0\n",
        "LoincTable/MapTo.csv": '"LOINC","MAP_TO","COMMENT"\n"2-6","1-8",""\n',
        "AccessoryFiles/AnswerFile/AnswerList.csv": "AnswerListId,AnswerListName,AnswerStringId,"
        "DisplayText\nLL1-1,Zeds,LA1-1,Zed\n",
        "AccessoryFiles/PanelsAndForms/Loinc.csv": "not the table",
    }
    [store] = imported(new_home, written(tmp_path / "Loinc_2.99", files)).stores
    zed = store.lookup("1-8")
    assert (store.release.version, zed.rank, zed.properties["units"]) == ("2.99", 1.0, "mg/dL")
    assert zed.own_terms == ('Zed [Mass/volume] in Serum, "fresh"',)
    assert [each.code for _, each in successors(store, "2-6")] == ["1-8"]
    assert store.lookup("LA1-1").display == "Zed"
    assert found(Lexicon(Catalog(new_home)).tests, "zed") == ["1-8"]


def test_the_cdcs_cvx_file(tmp_path, new_home):
    text = (
        "\ufeff01        |One|first vaccine||Inactive|False|2010/05/28\r\n"
        "300       |Two|second vaccine|a note\r\nin two lines|Active|False|2026/02/01\r\n"
        "998       |None|no vaccine given||Never Active|True|2012/01/01\r\n"
    )
    [store] = imported(new_home, written(tmp_path, {"CVX.txt": text}) / "CVX.txt").stores
    assert (store.release.version, len(store), store.manifest.active) == ("20260201", 3, 1)
    assert (store.lookup("01").terms, store.lookup("998").kind) == (
        ("One", "first vaccine"),
        "not a vaccine",
    )
    with pytest.raises(NotecoderError, match=r"CVX.txt, line 5: not a row"):
        imported(new_home, written(tmp_path, {"CVX.txt": text + "301|cut"}) / "CVX.txt")


def test_the_order_file_and_the_tabular_list_make_one_store(tmp_path, new_home):
    rows = [("Q99", 0, "Group"), ("Q991", 1, "Member")]
    order = "".join(
        f"{n:05} {c:7} {flag} {name:60} {name} in full\n" for n, (c, flag, name) in enumerate(rows)
    )
    tabular = (
        "<ICD10CM.tabular><version>2027</version><chapter><section><diag><name>Q99</name><desc>G</desc>"
        "<diag><name>Q99.1</name><desc>M</desc><inclusionTerm><note>Also</note></inclusionTerm></diag>"
        "</diag></section></chapter></ICD10CM.tabular>"
    )
    files = {
        "icd10cm-order-2027.txt": order,
        "icd10cm-order-addenda-2027.txt": "Add:",
        "t.xml": tabular,
    }
    [store] = imported(new_home, written(tmp_path / "icd", files)).stores
    assert store.lookup("Q99.1").terms == ("Member in full", "Member", "M", "Also")
    assert (store.lookup("Q99").selectable, store.lookup("Q99.1").selectable) == (False, True)


def test_an_athena_export_never_displaces_a_larger_store(tmp_path, new_home):
    files = {
        "CONCEPT.csv": "concept_id\tconcept_name\tvocabulary_id\t"
        "concept_class_id\tconcept_code\tinvalid_reason\n"
        f'1\t"Wet" lung\tSNOMED\tClinical Finding\t{SCT.lung}\t\n'
        f"2\tOld\tSNOMED\tDisorder\t{SCT.old}\tU\n"
        "3\tGroup\tICD10CM\t3-char nonbill code\tQ99\t\n4\tMALE\tGender\tGender\tM\t\n",
        "CONCEPT_SYNONYM.csv": "concept_id\tconcept_synonym_name\n1\tDamp lung (finding)\n",
        "CONCEPT_RELATIONSHIP.csv": "concept_id_1\tconcept_id_2\trelationship_id\tinvalid_reason\n"
        "2\t1\tConcept replaced by\t\n3\t1\tMaps to\t\n3\t2\tMaps to\tD\n",
    }
    result = imported(new_home, written(tmp_path / "athena", files))
    snomed, icd = result.stores
    assert (snomed.lookup(SCT.lung).kind, snomed.lookup(SCT.lung).terms) == (
        "finding",
        ('"Wet" lung', "Damp lung"),
    )
    assert [each.code for _, each in successors(snomed, SCT.old)] == [SCT.lung]
    assert (icd.release.system, icd.lookup("Q99").selectable) == (ICD10CM, False)
    assert [(each.system, each.code) for each in icd.lookup("Q99").maps] == [(SNOMED, SCT.lung)]
    assert "Gender 1" in result.notes[0]
    assert Catalog(new_home).store("snomed").release.shipped


def test_a_sites_synonyms_find_concepts_and_a_new_import_replaces_them(tmp_path, new_home, lexicon):
    [asthma] = found(lexicon.problems, "asthma")
    table = tmp_path / "ours.csv"
    table.write_text(
        f"Our words\n\nSystem;Code;Synonym\nSNOMED CT;{asthma};wheezy chest\nsnomed;;x\n"
    )
    result = imported(new_home, table)
    assert result.warnings == [f"{table}, row 5: left out, as it needs both a code and a name."]
    assert found(Lexicon(Catalog(new_home)).problems, "wheezy chests") == [asthma]
    table.write_text(f"sctid,term\n{asthma},tight pipes\n")
    imported(new_home, table)
    problems = Lexicon(Catalog(new_home)).problems
    assert (found(problems, "wheezy chest"), found(problems, "tight pipes")) == ([], [asthma])
    assert found(problems, "asthma") == [asthma]


def test_a_sites_local_codes(tmp_path, new_home):
    table = tmp_path / "labs.csv"
    table.write_text(
        "code,name,status,parent,LOINC code\n007,Zed,active,ALL,1-8\nALL,Labs,retired,,\n"
    )
    with pytest.raises(NotecoderError, match="--system"):
        imported(new_home, table)
    imported(new_home, table, system="https://example.org/../labs")
    store = Catalog(new_home).registry.code_system("https://example.org/../labs")
    assert store.folder.parent.parent == new_home / "terminologies"
    assert (store.lookup("007").maps[0].code, store.lookup("ALL").active) == ("1-8", False)
    assert store.links.of(store.row("007")) == [("parent", store.row("ALL"))]


def test_a_list_as_a_value_set_and_not_as_its_code_systems(tmp_path, new_home):
    table = tmp_path / "vsac.csv"
    table.write_text("Code,Description,Code System\n1,One,CPT\nE119,Diabetes,ICD10CM\n")
    assert imported(new_home, table, value_set="urn:oid:1.2.3").stores == []
    asked = ("validate", "--value-set", "1.2.3", "--system", "icd10cm", "--code")
    assert [run(new_home, *asked, code).exit_code for code in ("E11.9", "I10")] == [0, 1]
    [cpt] = imported(new_home, table).stores
    assert cpt.release.partial


def test_a_table_or_a_fragment_hides_no_published_system(tmp_path, new_home):
    gender = "http://hl7.org/fhir/administrative-gender"
    (tmp_path / "a.csv").write_text(f"system,code,display\n{gender},male,Man\n")
    (tmp_path / "b.txt").write_text("Dear reader")
    fragment = {"resourceType": "CodeSystem", "url": SNOMED, "content": "fragment"}
    saved(tmp_path / "c.json", fragment | {"concept": [{"code": SCT.lung}]})
    result = imported(new_home, *(tmp_path / name for name in ("a.csv", "b.txt", "c.json")))
    assert (len(result.synonyms), len(result.stores)) == (1, 1)
    assert ["b.txt: holds nothing" in warning for warning in result.warnings] == [True]
    assert Catalog(new_home).registry.code_system(gender).lookup("female")
    assert Catalog(new_home).store("snomed").release.shipped


def test_one_faulty_resource_loses_no_other(tmp_path, new_home):
    good = {"resourceType": "CodeSystem", "url": "urn:a", "concept": [{"code": "x"}]}
    folder = written(tmp_path / "resources", {"cut.json": '{\n"a":'})
    saved(folder / "good.json", good)
    saved(folder / "bad.json", good | {"url": "urn:b", "concept": [{"code": 1}]})
    warnings = imported(new_home, folder).warnings
    assert "bad.json: CodeSystem.concept[0].code must be a string" in warnings[0]
    assert "cut.json, line 2: not JSON" in warnings[1]
    assert Catalog(new_home).registry.code_system("urn:a").lookup("x")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", "not a zip", "cannot be read"),
        ("a.tgz", "not a tar", "cannot be read"),
        ("a.txt", "Dear reader", "holds nothing to import"),
        ("a.xml", "<ICD10CM.tabular><chapter>", "not well-formed"),
        (
            "a.xml",
            "<ICD10CM.index>" + "<term>" * 200 + "</term>" * 200 + "</ICD10CM.index>",
            "nest",
        ),
        ("a.json", "[" * 100_000, "nests too deep"),
    ],
    ids=["zip", "tar", "prose", "cut XML", "deep XML", "deep JSON"],
)
def test_bad_input_is_named(tmp_path, new_home, name, content, message):
    with pytest.raises(NotecoderError, match=f"{name}.*{message}"):
        imported(new_home, written(tmp_path, {name: content}) / name)
