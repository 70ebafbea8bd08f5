"""Ways for one model to write a fact's code, from no constraint to the whole pipeline."""

import json
from collections import Counter
from dataclasses import replace
from functools import partial

import torch
from transformers import AutoTokenizer

from notecoder.extraction.linking.by_tokens import PREFIX
from notecoder.extraction.linking.questions import by_priors
from notecoder.generation.decoding.compiled import Compiled
from notecoder.generation.decoding.decoder import decode
from notecoder.generation.decoding.request import Request
from notecoder.generation.decoding.vocabulary import Vocabulary
from notecoder.learning.evaluation.run import found_claims
from notecoder.profiles.grammar.nodes import Grammar, Member, Object, Pattern, Slot
from notecoder.terminologies.stores.words import norm_tokens

_MOST_TOKENS = 24


def _pipeline(setting, note, faults):
    return _coded(setting.coder, setting, note, faults)


def _coded(coder, setting, note, faults):
    errors = Counter()
    claims = found_claims(coder.code(note.text), setting.catalog, errors)
    faults.update(
        {
            "facts": len(claims),
            "parse": errors["invalid resources"],
            "code": errors["invalid codes"],
        }
    )
    return claims


class _ByPriors:
    def choose(self, questions):
        return list(map(by_priors, questions))


def _without_model(setting, note, faults):
    return _coded(setting.coder.using(chooser=_ByPriors()), setting, note, faults)


def _value_set(lexicon, claim):
    by_kind = {
        "problem": lexicon.problems,
        "allergy": lexicon.allergens,
        "drug": lexicon.drugs,
        "observation": lexicon.tests,
    }
    return (
        lexicon.vaccines
        if claim.resource_type == "Immunization"
        else by_kind.get(claim.kind, lexicon.procedures)
    )


def _examples(lexicon):
    """The pipeline's own examples, with ids in place of terms."""
    for line in PREFIX.splitlines():
        if line.startswith("{") and "no match" not in line:
            concept = json.loads(line)["code"]
            sets = (lexicon.problems, lexicon.procedures)
            code = next(
                m.concept.code
                for each in sets
                for m in each.with_tokens(norm_tokens(concept["coding"][0]))
            )
            yield concept["text"], concept["coding"][0], code


def _rewritten(write, by_term, setting, note, faults):
    claims = _without_model(setting, note, Counter())
    prefix = "Each clinical phrase is followed by its standard code.\n\n" + "".join(
        f'Phrase: {text}\n{{"code":"{term if by_term else code}"}}\n\n'
        for text, term, code in _examples(setting.lexicon)
    )
    asked = [
        (f"Phrase: {note.text[slice(*claim.spans[0])]}\n", _value_set(setting.lexicon, claim))
        for claim in claims
    ]
    rewritten = []
    for claim, (_, value_set), code in zip(
        claims, asked, write(setting.coder.stages.chooser.model, prefix, asked), strict=True
    ):
        row = value_set.store.row(code or "")
        faults.update(
            {
                "facts": 1,
                "parse": code is None,
                "code": code is not None and (row is None or not value_set.members[row]),
            }
        )
        rewritten.append(replace(claim, codes=((value_set.store.release.system, code or "?"),)))
    return rewritten


def _freely(model, prefix, asked):
    source = AutoTokenizer.from_pretrained(model.name)
    for prompt, _ in asked:
        tokens = torch.tensor([model.tokenizer.encode(prefix + prompt)])
        written = model.network.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=_MOST_TOKENS,
            do_sample=False,
            stop_strings="\n",
            tokenizer=source,
        )
        try:
            yield str(
                json.loads(source.decode(written[0, tokens.shape[1] :], skip_special_tokens=True))[
                    "code"
                ]
            )
        except (ValueError, KeyError, TypeError):
            yield None


def _constrained(slot, model, prefix, asked):
    requests = []
    for prompt, value_set in asked:
        node, vocabularies = slot(value_set, model.tokenizer)
        grammar = Grammar(Object((Member("code", {"code": node}, True),)))
        requests.append(Request(prompt, Compiled.of(model.tokenizer, grammar, vocabularies)))
    return [each.value["code"] for each in decode(model, requests, prefix=prefix)]


def _any_code(value_set, tokenizer):
    return Pattern(r"[A-Za-z0-9.-]+", max_length=18), {}


def _in_trie(kind, value_set, tokenizer):
    trie = getattr(value_set.constraint, kind)(tokenizer)
    return Slot("code"), {"code": Vocabulary(lambda: trie, value_set.store.code)}


ARMS = {
    "prompt only": partial(_rewritten, _freely, False),
    "JSON grammar": partial(_rewritten, partial(_constrained, _any_code), False),
    "grammar and id trie": partial(
        _rewritten, partial(_constrained, partial(_in_trie, "code_trie")), False
    ),
    "grammar and term trie": partial(
        _rewritten, partial(_constrained, partial(_in_trie, "term_trie")), True
    ),
    "pipeline, no causal model": _without_model,
    "full pipeline": _pipeline,
}
FAST = tuple(ARMS)[-2:]
