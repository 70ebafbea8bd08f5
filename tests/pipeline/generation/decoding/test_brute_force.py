"""Search and sampling beside every valid sequence, on a tiny model with one token for each byte."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from notecoder.generation.decoding.compiled import Compiled
from notecoder.generation.decoding.decoder import decode
from notecoder.generation.decoding.model import LanguageModel
from notecoder.generation.decoding.request import Request
from notecoder.generation.decoding.settings import Decoding, DecodingError
from notecoder.profiles.grammar.nodes import Grammar, Pattern

pytestmark = pytest.mark.slow

SAMPLES = 2000


@pytest.fixture(scope="module")
def model():
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    source = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    source.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    source.decoder = decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=source, eos_token="<|end|>")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        num_hidden_layers=1,
        initializer_range=0.3,
        eos_token_id=tokenizer.eos_token_id,
        **sizes,
    )
    return LanguageModel("bytes", LlamaForCausalLM(config), tokenizer)


def request(model, prompt, regex):
    return Request(prompt, Compiled.of(model.tokenizer, Grammar(Pattern(regex))))


def after_each(model, text):
    tokens = model.tokenizer.encode(text)
    with torch.no_grad():
        return tokens, model.network(torch.tensor([tokens])).logits[0].log_softmax(-1).numpy()


def log_probability(model, prompt, word):
    """With the prompt's last token, which is healed."""
    tokens, rows = after_each(model, f'{prompt}"{word}"')
    return sum(rows[at - 1, tokens[at]] for at in range(len(prompt) - 1, len(tokens)))


@pytest.mark.parametrize("prompt", ["go", "on", "Note:", "x y"])
def test_wide_beams_rank_as_brute_force_does(model, prompt):
    words = ["".join(each) for size in (3, 4) for each in product("abc", repeat=size)]
    scores = {word: log_probability(model, prompt, word) for word in words}
    ranked = sorted(words, key=scores.get, reverse=True)
    [best] = decode(model, [request(model, prompt, "[abc]{3,4}")], Decoding(beams=len(words)))
    found = [best, *best.alternatives]
    assert [each.value for each in found] == ranked
    expected = np.array([scores[word] for word in ranked])
    np.testing.assert_allclose([each.log_probability for each in found], expected, atol=1e-3)
    shares = np.exp(expected - np.logaddexp.reduce(expected))
    np.testing.assert_allclose([each.probability for each in found], shares, atol=1e-3)


def odds_after(model, text, temperature, top_k=4, top_p=1.0, bias=None):
    row = after_each(model, text)[1][-1]
    scores = {c: row[model.tokenizer.encode(c)[0]] + (bias or {}).get(c, 0) for c in "abcd"}
    odds = Counter({c: np.exp(score / temperature) for c, score in scores.items()})
    likeliest, kept = Counter(dict(odds.most_common(top_k))), Counter()
    for letter, share in likeliest.most_common():
        if kept.total() < top_p * likeliest.total():
            kept[letter] = share
    return {letter: share / kept.total() for letter, share in kept.items()}


@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": 1},
        {"temperature": 0.5},
        {"temperature": 1, "top_k": 2},
        {"temperature": 2, "top_p": 0.7},
        {"temperature": 1, "bias": {"b": 2.0}},
    ],
)
def test_sampling_keeps_the_odds_among_allowed_tokens(model, settings):
    expected = {
        first + second: a * b
        for first, a in odds_after(model, 'go"', **settings).items()
        for second, b in odds_after(model, f'go"{first}', **settings).items()
    }
    decoded = decode(model, [request(model, "go", "[a-d]{2}")] * SAMPLES, Decoding(**settings))
    counts = Counter(each.value for each in decoded)
    assert set(counts) <= set(expected)
    for word, share in expected.items():
        assert abs(counts[word] - SAMPLES * share) <= 4 * (SAMPLES * share * (1 - share)) ** 0.5 + 1


@pytest.mark.parametrize("settings", [{"beams": 2, "temperature": 1}, {"top_k": 3}, {"beams": 0}])
def test_settings_that_cannot_hold_are_refused(settings):
    with pytest.raises(DecodingError, match=next(iter(settings))):
        Decoding(**settings)
