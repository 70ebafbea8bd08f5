import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer as Trained
from tokenizers import models, pre_tokenizers, trainers
from transformers import AutoTokenizer, LlamaTokenizer

from notecoder import NotecoderError
from notecoder.common.defaults import DEFAULT_MODEL
from notecoder.generation.decoding.tokenizer import Tokenizer
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores import shipped
from notecoder.terminologies.stores.concepts import Concept, Content, Release
from notecoder.terminologies.stores.registry import Registry
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.words import norm_tokens
from notecoder.terminologies.tries.token_trie import NO_VALUE
from notecoder.terminologies.value_sets.expansion import expand
from support.content import SCT, listed, value_set
from support.tries import contents

pytestmark = pytest.mark.slow

HARD = [
    "Pain",
    "Pain in knee",
    "pain",
    " Pain",
    "Pain  in",
    "Ménière",
    "Me\u0301nière",
    "²",
    "2",
    "ŉ",
    "ĳ",
]
HARD += [
    '"Wet" cough',
    '5" needle',
    "a\\b",
    "</s>",
    "<|im_end|>",
    "<unk>",
    "▁",
    "漢",
    "🫀",
    "\x04",
    "None",
]
terms = st.sampled_from(HARD) | st.text(
    st.characters(exclude_categories=["Cs"]), min_size=1, max_size=8
)
#: For each code: its terms, whether it is active, and whether the value set lists it.
concepts = st.dictionaries(
    st.from_regex(r"[0-9A]{1,4}(-[0-9])?", fullmatch=True),
    st.tuples(st.lists(terms, min_size=1, max_size=3, unique=True), st.booleans(), st.booleans()),
    max_size=8,
)


def llama_style():
    """SentencePiece's BPE with byte fallback, as Llama has it, trained on drug names."""
    trained = Trained(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.Metaspace()
    special = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    names = (each.display for each in shipped.read_release("rxnorm").concepts)
    trained.train_from_iterator(
        names, trainers.BpeTrainer(vocab_size=900, special_tokens=special, show_progress=False)
    )
    model = json.loads(trained.to_str())["model"]
    return LlamaTokenizer(vocab=model["vocab"], merges=list(map(tuple, model["merges"])))


@pytest.fixture(
    scope="module", params=["byte-level BPE", "SentencePiece unigram", "SentencePiece BPE"]
)
def tokenizer(request):
    names = {
        "byte-level BPE": DEFAULT_MODEL,
        "SentencePiece unigram": "FacebookAI/xlm-roberta-base",
    }
    name = names.get(request.param)
    source = AutoTokenizer.from_pretrained(name) if name else llama_style()
    return Tokenizer(source, len(source))


def store_of(system, concepts):
    return Store.build(Content(Release("test", system, None, "", "", False), concepts))


def spelled(constraint, trie, tokenizer):
    return Counter(
        (json.loads(b'"' + tokenizer.decode(list(path)) + b'"'), constraint.concept(entry)[0].code)
        for path, entry in contents(trie)
    )


@given(concepts)
def test_a_trie_accepts_exactly_the_active_terms_and_ids_of_its_value_set(
    catalog, tokenizer, drawn
):
    drawn["anchor"] = (["Pain"], True, True)
    store = store_of(
        "urn:test",
        [Concept(c, f"D{c}", "", tuple(t), active) for c, (t, active, _) in drawn.items()],
    )
    definition = value_set(
        include=[listed("urn:test", *(c for c, (_, _, chosen) in drawn.items() if chosen))]
    )
    constraint = catalog.constraint(expand(Registry([], lambda _: iter([store])), definition).parts)
    members = {code: names for code, (names, active, chosen) in drawn.items() if active and chosen}
    uses = Counter(term for names in members.values() for term in names)
    assert spelled(constraint, constraint.term_trie(tokenizer), tokenizer) == Counter(
        (term if uses[term] == 1 else f"{term} | D{code} | {code}", code)
        for code, names in members.items()
        for term in names
    )
    assert spelled(constraint, constraint.code_trie(tokenizer), tokenizer) == Counter(
        (code, code) for code in members
    )


def test_a_term_is_reached_by_the_tokens_that_the_model_would_write(tokenizer):
    written = tokenizer.encode('"Pain in knee')
    assert tokenizer.encode_term("Pain in knee")[-2:] == written[-2:]


def test_a_value_set_of_several_systems(edition_home, random_model):
    catalog, gender = Catalog(edition_home), "http://hl7.org/fhir/administrative-gender"
    rules = [
        {"valueSet": [f"http://snomed.info/sct?fhir_vs=refset/{SCT.subset}"]},
        listed(gender, "other"),
    ]
    constraint = catalog.constraint(expand(catalog.registry, value_set(include=rules)).parts)
    reached = [
        constraint.concept(entry)
        for _, entry in contents(constraint.code_trie(random_model.tokenizer))
    ]
    assert {(release.system[-3:], concept.code) for concept, release in reached} == {
        ("sct", SCT.failure),
        ("sct", SCT.lung),
        ("der", "other"),
    }


def test_an_empty_value_set_is_refused(catalog, random_model):
    with pytest.raises(NotecoderError, match="no active code"):
        catalog.constraint([]).term_trie(random_model.tokenizer)


def test_a_short_list_tells_concepts_with_one_term_apart(new_home, random_model):
    catalog, tokenizer = Catalog(new_home), random_model.tokenizer
    both = [Concept("b", "B", "", ("Common cold", "cold")), Concept("c", "C", "", ("cold",))]
    catalog.use(
        catalog.add_store(
            Store.build(Content(Release("cvx", "urn:test", None, "", "", True), both))
        )
    )
    every = catalog.value_set("cvx")
    paths = every.tokens_of(every.with_tokens(norm_tokens("Colds")), tokenizer)
    assert set(map(tokenizer.decode, paths)) == {b"Common cold", b"cold"}


def test_the_shipped_trie_reaches_every_active_problem(lexicon, random_model):
    values = lexicon.problems.constraint.term_trie(random_model.tokenizer).value
    members = lexicon.problems.store.kind_mask(["disorder", "finding"])
    assert set(values[values != NO_VALUE].tolist()) == set(np.flatnonzero(members).tolist())
