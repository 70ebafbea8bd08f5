import random
from dataclasses import replace

import numpy as np
import pytest

from notecoder.common.columns import Columns
from notecoder.extraction.linking.phrases import SIDE_WORDS
from notecoder.extraction.linking.search.concepts import Query
from notecoder.extraction.linking.search.embedding import shipped_embedding
from notecoder.extraction.linking.search.index import WordingIndex, fill_index, grams_of
from notecoder.extraction.linking.search.indexes import Searches
from notecoder.extraction.linking.search.traits import encoded
from notecoder.extraction.linking.wordings import Source, Wording, written
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.concepts import Concept, Content
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.words import norm_tokens, words_of
from notecoder.terminologies.value_sets.value_set import ValueSet


@pytest.fixture(scope="module")
def search(catalog):
    return Searches(catalog).problems


@pytest.fixture
def found(search, lexicon):
    return lambda text, **more: search.candidates(Query((text,), **more), lexicon.problems)


def names(candidates):
    return [each.match.concept.terms[0] for each in candidates.ranked]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("stones lodged in the common duct", "Common bile duct calculus"),
        ("blood trickling out of the nostrils", "Bleeding from nose"),
        ("pnemothorax", "Pneumothorax"),
        ("cannot fall asleep", "Initial insomnia"),
        ("eyes and skin looking yellowish", "Jaundice"),
    ],
)
def test_words_that_no_list_has_find_their_concept(search, found, text, name):
    assert search.link_of(norm_tokens(text)) is None
    assert name in names(found(text))[:3]


def test_one_exact_name_settles_it_whatever_the_side_or_degree(found):
    candidates = found("mild left calf cramping")
    assert (names(candidates), candidates.settled) == (["Cramp in lower leg"], True)
    assert candidates.ranked[0].doubt is None


def test_a_reviewer_is_offered_what_says_more_than_the_words(found):
    candidates = found("inguinal hernia")
    assert names(candidates) == ["Inguinal hernia"]
    assert "Bilateral inguinal hernia" in [each.concept.terms[0] for each in candidates.similar]


def test_a_broader_concept_is_true_of_a_finding_and_never_of_a_denial(found):
    assert names(found("bacterial tracheitis"))[0] == "Tracheitis"
    assert "Tracheitis" not in names(found("bacterial tracheitis", denied=True))


@pytest.mark.parametrize("text", ["zorbling", "quarterly invoice", "???", "a " * 500])
def test_words_that_name_nothing_favour_no_code(found, text):
    assert all(each.prior < 0 for each in found(text).ranked)


def test_no_candidate_adds_a_side(found):
    texts = [each.text for each in written("problems") if not norm_tokens(each.text) & SIDE_WORDS]
    for text in random.Random(0).sample(texts, 60):
        for name in names(found(f"{text} lately")):
            assert not norm_tokens(name) & {"left", "right"} or name in names(found(text))[:1]
    assert not [name for name in names(found("groin hernia bulge")) if "Left" in name]


@pytest.mark.parametrize(
    ("text", "opposite"),
    [
        ("non-productive barking cough", "Productive cough"),
        ("nonpitting ankle edema", "2+ pitting edema"),
        ("postprandial hypoglycemia spells", "Hyperglycemia"),
        (
            "open comminuted fracture of the distal radius",
            "Closed fracture of distal end of radius",
        ),
        ("chronic smoldering cholecystitis", "Acute cholecystitis"),
    ],
)
def test_no_candidate_says_the_opposite(found, lexicon, text, opposite):
    assert lexicon.problems.with_tokens(norm_tokens(opposite))
    assert opposite not in names(found(text))


def test_no_candidate_is_another_way_of_imaging(catalog, lexicon):
    found = Searches(catalog).procedures.candidates(
        Query(("CT scan of the aorta",)), lexicon.procedures
    )
    assert names(found)
    assert not [name for name in names(found) if "ultraso" in name.lower()]


def test_a_slip_is_corrected_for_review(found):
    best = found("cholecistitis").ranked[0]
    assert (best.match.term, best.prior > 0, best.doubt) == ("Cholecystitis", True, Doubt.RESPELT)


@pytest.mark.parametrize("denied", [False, True])
def test_a_concept_that_only_a_readers_term_finds_is_for_review(found, denied):
    best = found("zorbling", term="nosebleed", denied=denied).ranked[0]
    assert (best.match.concept.terms[0], best.doubt) == (
        "Bleeding from nose",
        Doubt.MODELS_OWN_CODE,
    )


def test_a_readers_term_adds_no_side(found):
    assert "Left inguinal hernia" in names(found("left inguinal hernia"))
    assert "Left inguinal hernia" not in names(found("groin bulge", term="left inguinal hernia"))


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("wrist zorbic tendon rupture", "Torn zorbic tendon of wrist"),
        # Our wordings give this no code in the shipped content.
        ("back stiffness", "Stiff back"),
    ],
)
def test_a_concept_of_a_larger_release_is_found_with_no_index_of_it(
    search, catalog, lexicon, text, term
):
    release = replace(lexicon.problems.store.release, shipped=False)
    terms = (term, "Congenital zorbic cyst")
    concepts = [Concept(f"test-{n}", term, "disorder", (term,)) for n, term in enumerate(terms)]
    store = Store.build(Content(release, concepts))
    value_set = ValueSet(catalog.wordings(store), store.active)
    best = search.candidates(Query((text,)), value_set).ranked[0]
    assert (best.match.term, best.prior > 0) == (term, True)


def test_each_wording_of_an_index_is_found_by_each_search():
    embedding, own = shipped_embedding(), {}
    for each in random.Random(1).sample(list(written("procedures")), 300):
        own.setdefault(frozenset(words_of(each.text)), each)
    fill_index(columns := Columns(), [*own.values(), Wording("--", "0", Source.LINKED)], embedding)
    index = WordingIndex(columns)
    for each in own.values():
        assert each in index.with_tokens(norm_tokens(each.text))
        assert each in index.of_code(each.code)
        assert index.by_vector(encoded(each.text, embedding).vector, bool, 1) == [each.code]
        assert index.by_grams(grams_of(words_of(each.text)), bool, 1) == [each.code]
        assert each.code not in index.by_grams(grams_of(each.text), each.code.__ne__, 5)


def test_a_misspelt_word_is_near_the_right_one():
    slip, right, other = (
        encoded(word, shipped_embedding()).vector
        for word in ("cholecystitus", "cholecystitis", "bronchiectasis")
    )
    assert np.dot(slip, right) > 0.5 > np.dot(slip, other)
