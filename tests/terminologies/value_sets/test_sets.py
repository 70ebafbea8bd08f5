from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notecoder import NotecoderError
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import Concept, Content, Release
from notecoder.terminologies.stores.registry import Registry
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import ICD10CM, LOINC, RXNORM, SNOMED
from notecoder.terminologies.value_sets import ecl, filters
from notecoder.terminologies.value_sets.expansion import expand, find_value_set
from notecoder.terminologies.value_sets.faults import InvalidSetError, UnsupportedError
from support.content import SCT, listed, value_set

NAMES = {code: name for name, code in vars(SCT).items()}
CODES = [str(100_000 + number) for number in range(7)]


def members(registry, definition):
    return [code for part in expand(registry, definition).parts for code, _ in part.displays()]


def filtered(system, name, operator, value):
    return value_set(
        include=[{"system": system, "filter": [{"property": name, "op": operator, "value": value}]}]
    )


@pytest.fixture(scope="module")
def registry(edition_home):
    return Catalog(edition_home).registry


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("isa/{failure}", "failure acute"),
        ("refset/{subset}", "failure lung old"),
        ("ecl/< {heart} |Heart disease: any. OR|", "failure acute both"),
        ("ecl/<! {heart}", "failure both"),
        ("ecl/>> {both}", "root finding heart lung both"),
        ("ecl/>! {both}", "heart lung"),
        ("ecl/<<{heart} and <<{lung}", "both"),
        ("ecl/descendantOrSelfOf {heart} /* not these */ MINUS (<<{failure} OR {both})", "heart"),
        ("ecl/< ^{subset}", "acute both"),
        ("ecl/* , {lung}", "lung"),
    ],
)
def test_implicit_value_sets(registry, query, expected):
    kind, _, rest = query.format(**vars(SCT)).partition("/")
    for spelling in (rest, quote(rest)):
        definition = find_value_set(registry, f"{SNOMED}?fhir_vs={kind}/{spelling}")
        assert " ".join(NAMES[code] for code in members(registry, definition)) == expected


@pytest.mark.parametrize(
    ("expression", "fault", "message"),
    [
        ("< {heart} : {root} = *", UnsupportedError, "refinements"),
        ("< {heart} . {root}", UnsupportedError, "dotted"),
        ("< {heart} {{{{ +HISTORY }}}}", UnsupportedError, "filters"),
        ("{heart} AND {lung} OR {both}", InvalidSetError, "brackets must say"),
        ("({heart}", InvalidSetError, r"'\)' is missing"),
        ("{heart} {lung}", InvalidSetError, "character 9.*out of place"),
        ("<< 123456", InvalidSetError, "123456"),
        ("(" * 60, InvalidSetError, "nest"),
    ],
)
def test_ecl_that_is_refused(registry, expression, fault, message):
    with pytest.raises(fault, match=message):
        ecl.select(registry.code_system(SNOMED), expression.format(**vars(SCT)))


def test_a_store_with_no_hierarchy_refuses_and_does_not_guess(catalog):
    with pytest.raises(UnsupportedError, match="needs a hierarchy"):
        members(
            catalog.registry, filtered(SNOMED, "concept", "is-a", catalog.store("snomed").code(0))
        )


def test_filters_of_shipped_systems(catalog):
    cholera = members(catalog.registry, filtered(ICD10CM, "concept", "descendent-leaf", "A00"))
    assert cholera == ["A00.0", "A00.1", "A00.9"]
    ingredients = members(catalog.registry, filtered(RXNORM, "TTY", "in", "IN, MIN"))
    assert {catalog.store("rxnorm").lookup(code).kind for code in ingredients} == {"IN", "MIN"}
    saliva = members(catalog.registry, filtered(LOINC, "SYSTEM", "=", "Saliva"))
    assert {catalog.store("loinc").lookup(code).properties["system"] for code in saliva} == {
        "Saliva"
    }
    with pytest.raises(UnsupportedError, match="no property 'STY'"):
        members(catalog.registry, filtered(RXNORM, "STY", "=", "T121"))


def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(filters, "REGEX_SECONDS", 0.1)
    store = store_of([], codes=["a" * 60 + "!"])
    with pytest.raises(InvalidSetError, match="ran for"):
        filters.select(store, {"property": "code", "op": "regex", "value": "(a|aa)+"})


def store_of(links, codes=CODES, partial=False):
    release = Release("test", "urn:test", None, "", "", partial)
    concepts = [Concept(code, code, "", ()) for code in codes]
    return Store.build(
        Content(release, concepts, [(child, "parent", parent) for child, parent in links])
    )


codes = st.sampled_from(CODES)
expressions = st.recursive(
    codes,
    lambda inner: (
        st.tuples(st.sampled_from(["<", "<<", "<!", ">", ">>", ">!"]), inner)
        | st.tuples(st.sampled_from(["AND", "OR", "MINUS"]), inner, inner)
    ),
    max_leaves=5,
)


def text_of(tree):
    if isinstance(tree, str):
        return tree
    return (
        f"({tree[0]} {text_of(tree[1])})"
        if len(tree) == 2
        else f"({text_of(tree[1])} {tree[0]} {text_of(tree[2])})"
    )


def by_sets(tree, links):
    if isinstance(tree, str):
        return {tree}
    operator, first, *second = (tree[0], *(by_sets(each, links) for each in tree[1:]))
    if second:
        return {"AND": first & second[0], "OR": first | second[0], "MINUS": first - second[0]}[
            operator
        ]
    steps = links if operator[0] == ">" else {(parent, child) for child, parent in links}
    reached = {to for start, to in steps if start in first}
    for _ in CODES if "!" not in operator else ():
        reached |= {to for start, to in steps if start in reached}
    return reached | first if operator in ("<<", ">>") else reached


@given(st.sets(st.tuples(codes, codes).filter(lambda link: link[0] != link[1])), expressions)
def test_ecl_agrees_with_plain_sets_on_any_graph(links, tree):
    store = store_of(links)
    mask = ecl.select(store, text_of(tree))
    assert {code for code in CODES if mask[store.row(code)]} == by_sets(tree, links)


@given(st.text("<>!^*()| ANDORminus,0123456789:{}/", max_size=20))
def test_any_text_is_an_answer_or_a_clear_refusal(text):
    try:
        assert len(ecl.select(store_of([]), text)) == len(CODES)
    except NotecoderError as error:
        assert str(error).endswith((".", "PATH"))


rules = st.lists(st.none() | st.sets(codes, min_size=1), max_size=2)


@given(rules, rules, rules, rules)
def test_a_partial_store_never_gives_a_wrong_answer(include, exclude, inner_include, inner_exclude):
    """A rule lists codes, or takes the whole system. The value set is the meet of two such sets."""

    def definition(url, *sides):
        return value_set(
            url,
            *(
                [listed("urn:test", *rule) if rule else {"system": "urn:test"} for rule in side]
                for side in sides
            ),
        )

    def meant(*sides):
        taken, removed = (set().union(*(rule or CODES for rule in side)) for side in sides)
        return taken - removed

    store = store_of([], CODES[:4], partial=True)
    nested = [
        definition("urn:a", include, exclude),
        definition("urn:b", inner_include, inner_exclude),
    ]
    registry = Registry([], lambda _: iter([store])).with_resources(nested)
    parts = expand(registry, value_set(include=[{"valueSet": ["urn:a", "urn:b"]}])).parts
    expected = meant(include, exclude) & meant(inner_include, inner_exclude)
    for code in CODES:
        answer = parts[0].holds(code) if parts else False
        assert answer == (code in expected) or (answer is None and code not in CODES[:4])


def test_listed_codes_hold_in_whatever_version_is_loaded(catalog):
    definition = value_set(include=[listed(ICD10CM, "E11.9") | {"version": "2019"}])
    assert expand(catalog.registry, definition).missing == []


def test_a_value_set_given_as_its_expansion(catalog):
    contains = [{"display": "Group", "contains": [{"system": "urn:elsewhere", "code": "x"}]}]
    definition = {"resourceType": "ValueSet", "expansion": {"contains": contains}}
    assert members(catalog.registry, definition) == ["x"]
    definition["expansion"]["total"] = 500
    with pytest.raises(InvalidSetError, match="one page"):
        members(catalog.registry, definition)
