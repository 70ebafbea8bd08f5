import json
import lzma

import pytest
from ucumvert import PintUcumRegistry

from notecoder.extraction.attributes.measurements import BLOOD_PRESSURE
from notecoder.terminologies.releases.derive.refused import refused_synonyms
from notecoder.terminologies.stores import shipped
from notecoder.terminologies.stores.units import measures, to_ucum
from notecoder.terminologies.stores.words import norm_tokens_of, words_of
from support import rxnorm_names, shared


def test_snomed_is_the_global_patient_set_and_no_more():
    published = json.loads(
        lzma.decompress(
            shared("terminologies/snomed/ValueSet-snomed-intl-gps.json.xz").read_bytes()
        )
    )
    expected = {
        each["code"]: each["display"] for each in published["compose"]["include"][0]["concept"]
    }
    assert {each.code: each.display for each in shipped.read_release("snomed").concepts} == expected


def test_each_starter_drug_has_its_rxnorm_name():
    table = rxnorm_names(shared("terminologies/rxnorm/rxnorm-names.tsv.xz"))
    names = {row["rxcui"]: sorted(words_of(row["name"])) for row in table}
    concepts = list(shipped.read_release("rxnorm").concepts)
    assert len(concepts) > 4000
    assert [
        each for each in concepts if names.get(each.code) != sorted(words_of(each.display))
    ] == []


def test_no_name_of_one_substance_is_a_combinations_brand():
    table = rxnorm_names(shared("terminologies/rxnorm/rxnorm-names.tsv.xz"))
    products = (row["name"].lower() for row in table if row["tty"] == "SBD")
    brands = {name.rpartition("[")[2].rstrip("]") for name in products if " / " in name}
    names = {term for each in shipped.read_release("unii").concepts for term in each.terms}
    assert (len(brands) > 1000, "tylenol" in names, brands & names) == (True, True, set())


def test_each_starter_vaccine_is_in_use_and_has_the_cdcs_name():
    published = json.loads(
        lzma.decompress(shared("terminologies/cvx/CodeSystem-cvx.json.xz").read_bytes())
    )
    active = {"code": "vaccine-status", "valueCode": "Active"}
    names = {
        (each["code"], words_of(name))
        for each in published["concept"]
        if active in each["property"] or "unspecified" in each["display"].lower()
        for name in (each["display"], *(other["value"] for other in each.get("designation", [])))
    }
    ours = {(each.code, words_of(each.display)) for each in shipped.read_release("cvx").concepts}
    assert (len(ours) > 60, ours - names) == (True, set())


@pytest.mark.parametrize("name", [BLOOD_PRESSURE, "Tobacco smoking status", "Note"])
def test_loinc_has_the_names_that_resources_need(lexicon, name):
    assert name in [
        match.concept.display for match in lexicon.tests.with_tokens(norm_tokens_of(words_of(name)))
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pain in the abdomen", "Abdominal pains"),
        ("Oedema of lower limb", "leg edema"),
        ("Ménière's disease", "MENIERE DISEASE"),
        ("PaO₂", "pao2"),
    ],
)
def test_wordings_with_one_meaning(one, other):
    assert norm_tokens_of(words_of(one)) == norm_tokens_of(words_of(other))


@pytest.fixture(scope="module")
def peer():
    return PintUcumRegistry()


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ("mmHg", "mm[Hg]"),
        ("MG/DL", "mg/dL"),
        ("mcg", "ug"),
        ("µmol/l", "umol/L"),
        ("mEq/L", "meq/L"),
        ("mIU/L", "m[IU]/L"),
        ("×10⁹/L", "10*9/L"),
        ("x 10^3/uL", "10*3/uL"),
        ("10⁶/µL", "10*6/uL"),
        ("109/L", "10*9/L"),
        ("K/uL", "10*3/uL"),
        ("cells/mm3", "/mm3"),
        ("beats per minute", "/min"),
        ("kg/m²", "kg/m2"),
        ("mL/min/1.73 m2", "mL/min/{1.73_m2}"),
        ("°F", "[degF]"),
        ("lbs", "[lb_av]"),
    ],
)
def test_units_become_ucum(written, code, peer):
    assert to_ucum(written) == code
    assert measures(code) is not None
    assert peer.from_ucum(code) is not None


def test_what_is_no_unit():
    assert to_ucum("today") is None
    assert {to_ucum(number) for number in ("103", "106", "109", "1012", "106/60")} == {None}
    assert measures("mmHg") is None
    assert measures("mg/dL") == measures("g/L") != measures("mmol/L")


@pytest.mark.parametrize("name", ["snomed", "icd10cm"])
def test_no_synonym_that_the_audit_refused_is_shipped(name):
    refused = refused_synonyms(name)
    concepts = [each for each in shipped.read_release(name).concepts if each.code in refused]
    assert len(concepts) == len(refused) > 100
    for each in concepts:
        assert not refused[each.code] & set(map(words_of, each.terms[len(each.own_terms) :]))
