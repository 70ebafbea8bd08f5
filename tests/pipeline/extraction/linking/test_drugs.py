from collections import defaultdict
from dataclasses import replace
from decimal import Decimal

import pytest

from notecoder.common.wordlists import WordLists
from notecoder.extraction import generics
from notecoder.extraction.amount import Amount
from notecoder.extraction.context import Action
from notecoder.extraction.deciding import decide
from notecoder.extraction.dosage import Dosage, Range, Step, Strength
from notecoder.extraction.drug_names import drug_readings
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.linking import products
from notecoder.extraction.linking.linker import link
from notecoder.extraction.linking.products import link_product
from notecoder.extraction.linking.questions import Question
from notecoder.extraction.mention import Kind
from notecoder.extraction.merging import merge
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.words import norm_tokens
from support import rrf_row, rxnorm_names, shared
from support.commands import run
from support.stages import FirstChooser, mention, mention_in


def linked(lexicon, name, bound=None, **details):
    drug = replace(mention(name, Kind.DRUG), readings=drug_readings(name, None), **details)
    found = link_product(drug, lexicon, bound or {}, lambda whole: whole)
    return [
        (found.value_set.store.release.name, e.match.concept.display, e.doubt) for e in found.ranked
    ]


@pytest.mark.parametrize(
    ("name", "system", "display"),
    [
        ("Lasix", "rxnorm", "furosemide"),
        ("metoprolol succinate ER", "rxnorm", "metoprolol"),
        ("Tylenol", "unii", "ACETAMINOPHEN"),
        ("acetaminophen", "unii", "ACETAMINOPHEN"),
        ("thiamine", "unii", "THIAMINE"),
        ("epinephrine", "unii", "EPINEPHRINE"),
        ("normal saline", "unii", "SODIUM CHLORIDE"),
        ("dextrose 50%", "unii", "DEXTROSE, UNSPECIFIED FORM"),
        ("Pitocin", "unii", "OXYTOCIN"),
        ("Tums", "unii", "CALCIUM CARBONATE"),
        ("Synthroid", "unii", "LEVOTHYROXINE"),
        ("potassium chloride", "unii", "POTASSIUM CHLORIDE"),
        ("Rho(D) immune globulin", "unii", "HUMAN RHO(D) IMMUNE GLOBULIN"),
        ("nicotine gum", "rxnorm", "nicotine"),
        ("children's Motrin", "rxnorm", "ibuprofen"),
        ("Bactrim DS", "rxnorm", "sulfamethoxazole / trimethoprim"),
    ],
)
def test_a_drug_gets_its_ingredient_and_rxnorm_comes_first(lexicon, name, system, display):
    assert linked(lexicon, name) == [(system, display, None)]


@pytest.mark.parametrize(
    "name",
    ["Suboxone", "Percocet", "Hycodan", "Entresto", "Zosyn", "Adderall", "Tylenol PM", "insulin"],
)
def test_a_combination_or_a_class_never_gets_one_ingredient(lexicon, name):
    assert linked(lexicon, name) == []


def test_a_slip_is_mended_with_a_mark(lexicon):
    assert linked(lexicon, "furosimide") == [("rxnorm", "furosemide", Doubt.RESPELT)]


@pytest.mark.parametrize(
    ("name", "displays"),
    [
        # Between two drugs; two slips; near a drug that nobody takes; itself a drug.
        ("prednisolne", []),
        ("lovostatine", []),
        ("quinbolome", []),
        ("rimantadine", ["RIMANTADINE"]),
    ],
)
def test_other_near_names_are_left_alone(lexicon, name, displays):
    assert [found[1:] for found in linked(lexicon, name)] == [(each, None) for each in displays]


def test_a_users_value_set_shuts_substances_out(lexicon):
    assert linked(lexicon, "Tylenol", {Kind.DRUG: lexicon.drugs}) == []


@pytest.mark.parametrize(
    ("name", "strength", "unit", "display"),
    [
        ("levothyroxine", 75, "mcg", "levothyroxine sodium 0.075 mg oral tablet"),
        ("lorazepam", 1, "mg", "lorazepam 1 mg oral tablet"),
        ("lorazepam sublingual", 1, "mg", "lorazepam"),
    ],
)
def test_a_plain_tablet_gets_its_clinical_drug(lexicon, name, strength, unit, display):
    dosage = Dosage("", strength=Strength((Decimal(strength),), unit), form="tablet")
    assert linked(lexicon, name, dosage=dosage)[0][1].lower() == display


def facts_of(lexicon, *drugs):
    """Each drug is a name, or a name with what is done with it, and any dose."""
    drugs = [(each, Action.CONTINUE) if isinstance(each, str) else each for each in drugs]
    note, questions = lay_out(" ".join(f"We note {name}." for name, *_ in drugs)), []
    for name, action, *dose in drugs:
        drug = replace(
            mention_in(note, name, Kind.DRUG, action=action),
            readings=drug_readings(name, None),
            dosage=Dosage("", (Step(Range(Amount(Decimal(*dose)))),)) if dose else None,
        )
        found = link_product(drug, lexicon, {}, lambda whole: whole)
        questions.append(Question(drug, decide(drug), found))
    return merge(link(questions, FirstChooser()))[0]


@pytest.fixture
def fuller(new_home, tmp_path):
    """An RxNorm with brands. Only its links tell what the made-up one is."""
    names = {"BN": "Lasix Norco Flonase Flovent Zorbex", "IN": "furosemide fluticasone"}
    rows = [(kind, name) for kind in names for name in names[kind].split()]
    rows.append(("MIN", "acetaminophen / hydrocodone"))
    (tmp_path / "rrf").mkdir()
    (tmp_path / "rrf/RXNCONSO.RRF").write_text(
        "".join(rrf_row(code, *row) for code, row in enumerate(rows, 1))
    )
    (tmp_path / "rrf/RXNREL.RRF").write_text("6||CUI|RN|5||CUI|tradename_of|||RXNORM||||||\n")
    assert run(new_home, "terms", "import", tmp_path / "rrf").exit_code == 0
    return Lexicon(Catalog(new_home))


def test_a_brand_and_its_generic_are_one_fact(lexicon, fuller):
    cases = {
        ("Lasix", "furosemide"): 1,
        ("Norco", "hydrocodone-acetaminophen"): 1,
        (("Lasix", Action.CONTINUE, 20), ("furosemide", Action.CONTINUE, 40)): 2,
        ("furosemide", ("Lasix", Action.STOP)): 2,
        ("Flonase", "Flovent"): 2,
        ("nicotine gum", "nicotine patch"): 2,
    }
    for each in (lexicon, fuller):
        assert {drugs: len(facts_of(each, *drugs)) for drugs in cases} == cases
    assert len(facts_of(fuller, "Zorbex", "furosemide")) == 1


@pytest.fixture(scope="module")
def table():
    return rxnorm_names(shared("terminologies/rxnorm/rxnorm-names.tsv.xz"))


def test_each_listed_brand_has_the_ingredients_that_rxnorm_gives_it(table):
    sold = defaultdict(list)
    for row in table:
        if (row["tty"], row["source"]) == ("SBD", "prescribable"):
            name, _, brand = row["name"].lower().removesuffix("]").rpartition(" [")
            sold[brand].append(name)
    lists = WordLists(generics.__file__)
    brands = lists.table("brands") | lists.table("combinations")

    def is_in(ingredient, product):
        spellings = generics.spellings_of(ingredient)
        return any(norm_tokens(each) <= norm_tokens(product) for each in spellings)

    wrong = {
        brand: sold[brand]
        for brand, generic in brands.items()
        if sold[brand]
        and not any(all(is_in(e, name) for e in generic.split(" / ")) for name in sold[brand])
    }
    assert (sum(bool(sold[brand]) for brand in brands) > 70, wrong) == (True, {})


def test_a_salt_is_only_filled_in_where_no_other_is_sold(table):
    salts = WordLists(products.__file__).table("sold as one salt")
    for row in table:
        name, _, rest = row["name"].lower().partition(" ")
        is_plain = " / " not in rest and rest.endswith(("mg oral tablet", "mg oral capsule"))
        if name in salts and is_plain and row["source"] == "prescribable":
            assert rest[0].isdigit() or rest.startswith(salts[name]), row["name"]
