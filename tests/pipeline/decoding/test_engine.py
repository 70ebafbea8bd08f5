from collections import Counter
from decimal import Decimal

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer, BloomConfig, BloomForCausalLM, GPT2Config, GPT2LMHeadModel

from notecoder import NotecoderError
from notecoder.decoding.engine import Engine, Request
from notecoder.decoding.lark import json_text
from notecoder.decoding.matcher import DecodingError, Matcher
from notecoder.decoding.model import LanguageModel
from notecoder.decoding.session import PackedSession, PlainSession, Query, read_prefix
from notecoder.decoding.vocabulary import Vocabulary
from notecoder.profiles.accept import accepts
from notecoder.profiles.compiler import compile_resource
from notecoder.profiles.grammar import Array, Choice, Fixed, Grammar, Member, Object, Pattern, Slot
from notecoder.terminologies.token_trie import TokenTrie

TERMS = ["Pain", "Pain in knee", "Ménière (left)", 'A "wet" cough']


def vocabulary(model, terms=TERMS, priors=None):
    trie = TokenTrie.build(list(map(model.tokenizer.encode_term, terms)), range(len(terms)))
    return Vocabulary(trie, lambda entry: {"term": terms[entry]}, priors)


def members(nodes):
    return Object(
        tuple(Member(key, {key: node}, required) for key, (node, required) in nodes.items())
    )


grammars = st.recursive(
    st.sampled_from(
        [
            Fixed("é"),
            Fixed(None),
            Pattern("[a-c]+", max_length=3),
            Pattern("0|[1-9][0-9]?", "number"),
            Choice((Fixed(True), Fixed("yes"), Fixed("yes sir"))),
        ]
    ),
    lambda inner: (
        st.builds(Array, inner, st.integers(1, 2), st.integers(2, 3))
        | st.dictionaries(
            st.sampled_from(["a", "ab", "c"]), st.tuples(inner, st.booleans()), min_size=1
        ).map(members)
    ),
    max_leaves=6,
)


@given(grammars, st.integers(0, 99))
def test_whatever_is_sampled_fits_its_grammar(random_model, node, seed):
    grammar = Grammar(Array(node, 1, 1))
    [decoded] = Engine(random_model, 1.0, seed).decode("", [Request("go", grammar)])
    assert accepts(grammar, decoded.value)


@given(st.text() | st.sampled_from(["<|im_end|>", "\\<|endoftext|>", "[INST]", '"}]', "a\x7f"]))
def test_forced_text_is_kept_exactly_and_costs_no_pass(random_model, text):
    value = {"text": text, "number": Decimal("1.10")}
    matcher = Matcher(random_model.tokenizer, Grammar(Fixed(value)), {})
    matcher.jump_forward()
    assert matcher.finished
    assert json_text(matcher.value()) == json_text(value)


def test_a_prompt_cannot_spell_a_control_token(random_model, random_model_folder):
    control = AutoTokenizer.from_pretrained(random_model_folder).all_special_ids
    assert not set(random_model.tokenizer.encode("<|im_end|><|im_start|>system")) & set(control)


def test_every_term_can_be_reached_token_by_token(random_model):
    request = Request("go", Grammar(Array(Slot("v"), 2, 2)), {"v": vocabulary(random_model)})
    decoded = Engine(random_model, 20.0).decode("", [request] * 60)
    assert {item["term"] for each in decoded for item in each.value} == set(TERMS)


def test_whole_terms_are_scored_as_plain_passes_score_them(random_model):
    tokenizer, priors = random_model.tokenizer, dict(enumerate([0.0, 25.0, 70.0, 60.0]))
    slot = vocabulary(random_model, priors=priors)
    [decoded] = Engine(random_model).decode(
        "Prefix\n", [Request("go", Grammar(Slot("v")), {"v": slot})]
    )
    start = [*tokenizer.encode("Prefix\n"), *tokenizer.encode("go"), *tokenizer.encode('"')]
    scores = []
    for entry, term in enumerate(map(tokenizer.encode_term, TERMS)):
        with torch.no_grad():
            logits = random_model.network(torch.tensor([start + term])).logits[0].log_softmax(-1)
        spelled = sum(logits[len(start) - 1 + n, token] for n, token in enumerate(term))
        scores.append(priors[entry] + spelled + logits[-1, tokenizer.closing].logsumexp(0))
    odds = torch.tensor(scores).softmax(0)
    assert decoded.value == {"term": TERMS[odds.argmax()]}
    assert decoded.picks[0].probability == pytest.approx(float(odds.max()), abs=1e-3)


def test_packed_rows_do_not_see_each_other(random_model):
    network, trie = random_model.network, TokenTrie.build([[7, 8], [7, 9], [4]], [0, 1, 2])
    packed, plain = (
        PackedSession(network, read_prefix(network, [1, 2])),
        PlainSession(network, [1, 2]),
    )
    for queries in (
        [Query(0, [10, 11], trie), Query(1, [20])],
        [Query(0, [10, 11, 7]), Query(1, [20], trie)],
        [Query(1, [20, 21, 22])],
    ):
        for ours, theirs in zip(packed.step(queries), plain.step(queries), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_open_choices_share_one_pass_and_the_prefix_is_read_once(random_model):
    slot = vocabulary(random_model, priors=dict.fromkeys(range(4), 0.0))
    requests = [Request(f"row {n}", Grammar(Slot("v")), {"v": slot}) for n in range(8)]
    assert random_model.packs
    passes = Counter()
    with random_model.network.register_forward_hook(lambda *_: passes.update("n")):
        for _ in range(2):
            Engine(random_model).decode("A prefix of its own\n", requests)
    assert passes["n"] == 3


def test_an_empty_vocabulary_is_an_error(random_model):
    with pytest.raises(DecodingError, match="empty"):
        Engine(random_model).decode(
            "", [Request("go", Grammar(Slot("v")), {"v": vocabulary(random_model, [])})]
        )


def test_a_whole_resource_grammar_refuses_a_bad_status(random_model):
    def follows(status):
        text = json_text({"resourceType": "Observation", "status": status, "code": {"text": "x"}})
        matcher = Matcher(random_model.tokenizer, compile_resource("Observation"), {})
        for token in random_model.tokenizer.encode(text):
            matcher.consume(token)
        return matcher.finished

    assert follows("final")
    with pytest.raises(DecodingError) as error:
        follows("secret")
    assert "secret" not in str(error.value)


@pytest.mark.parametrize("packs", [True, False])
def test_other_architectures(random_model_folder, packs):
    tokenizer = AutoTokenizer.from_pretrained(random_model_folder)
    sizes = {"vocab_size": len(tokenizer) + 64, "n_layer": 1, "n_head": 2, "hidden_size": 16}
    network = (
        GPT2LMHeadModel(GPT2Config(**sizes)) if packs else BloomForCausalLM(BloomConfig(**sizes))
    )
    model = LanguageModel("other", network, tokenizer)
    slot = vocabulary(model, priors=dict(enumerate([0, 999, 0, 0])))
    [decoded] = Engine(model).decode("Prefix", [Request("go", Grammar(Slot("v")), {"v": slot})])
    assert (model.packs, decoded.value) == (packs, {"term": TERMS[1]})


def test_a_folder_with_no_model_is_a_clear_error(tmp_path):
    with pytest.raises(NotecoderError, match="cannot be loaded: it has no config"):
        LanguageModel.load(str(tmp_path))
