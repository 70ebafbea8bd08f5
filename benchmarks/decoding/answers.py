"""Whole answers: our engine beside `transformers.generate` with each peer's masks."""

import json
import re
import time
from functools import partial
from unittest.mock import patch

import jobs
import llguidance
import llguidance.hf
import numpy as np
import torch
import xgrammar
from transformers import AutoModelForCausalLM, AutoTokenizer
from xgrammar.contrib.hf import LogitsProcessor as XGrammarProcessor

from notecoder.common.defaults import DEFAULT_MODEL
from notecoder.generation import Copy, Decoding, Engine, JsonSchema, Terms
from notecoder.generation.decoding import decoder
from support import SHARED

ROWS, ALONE, TERMS = 12, 4, 1000
HL7 = "http://terminology.hl7.org/CodeSystem/condition-"


def _object(**parts):
    closed = {"required": list(parts), "additionalProperties": False}
    return {"type": "object", "properties": parts, **closed}


def _concept(system, *codes):
    coding = _object(system={"const": HL7 + system}, code={"enum": list(codes)})
    return _object(coding={"type": "array", "items": coding, "minItems": 1, "maxItems": 1})


def _condition(term):
    return _object(
        resourceType={"const": "Condition"},
        clinicalStatus=_concept("clinical", "active", "inactive", "resolved"),
        verificationStatus=_concept("ver-status", "confirmed", "refuted", "unconfirmed"),
        category={
            "const": [{"coding": [{"system": HL7 + "category", "code": "problem-list-item"}]}]
        },
        code=_object(text=term),
        subject={"const": {"reference": "Patient/example"}},
    )


class LlguidanceProcessor:
    def __init__(self, first, rows):
        self.matchers, self.started = [first.deep_copy() for _ in range(rows)], False

    def __call__(self, input_ids, scores):
        for row, matcher in enumerate(self.matchers):
            if self.started and not matcher.is_stopped():
                matcher.consume_token(int(input_ids[row, -1]))
            mask = np.frombuffer(matcher.compute_bitmask(), np.uint8)
            allowed = np.unpackbits(mask, count=scores.shape[1], bitorder="little")
            scores[row].masked_fill_(torch.from_numpy(allowed == 0), -torch.inf)
        self.started = True
        return scores


def _sentences():
    notes = sorted((SHARED / "corpora/aci-bench/notes").glob("*.txt"))
    found = (
        re.search(r"[A-Z][\w ,-]{20,90} history [\w ,-]{20,90}\.", n.read_text()) for n in notes
    )
    return [each[0] for each in found if each][:ROWS]


def _timed(action):
    started = time.perf_counter()
    return action(), time.perf_counter() - started


def _ours(arguments):
    """The prompts, and a function that answers some."""
    prompts = [f"Note: {each}\nIts first problem, as a FHIR Condition:\n" for each in _sentences()]
    engine = Engine(home=arguments.scratch / "home")
    condition = JsonSchema(_condition(Terms(jobs.terms_of(TERMS))))

    def write(some, constraint=condition, **settings):
        answers = engine.answer_all([(each, constraint) for each in some], Decoding(**settings))
        return [each.value for each in answers]

    write(["Note:\n"])
    return prompts, write


def run(arguments):
    prompts, write = _ours(arguments)
    peers = _peers(_condition({"enum": jobs.terms_of(TERMS)}))
    for some in (prompts[:1], prompts):
        values, seconds = _timed(partial(write, some))
        print(f"{len(some)} Conditions: ours {seconds:.2f} s")
        for name, peer in peers.items():
            theirs, slower = peer(some)
            same = sum(a == b for a, b in zip(values, theirs, strict=True))
            print(f"  generate + {name}: {slower / seconds:.1f} times as long; {same} the same")


def run_options(arguments):
    """What the deterministic mode costs, and what drafts gain."""
    prompts, write = _ours(arguments)
    singly = partial(write, deterministic=True)
    (_, together), (_, alone) = (_timed(partial(way, prompts)) for way in (write, singly))
    print(f"deterministic: {alone / together:.2f} times as long as a batch of {len(prompts)}")
    copies = [f'Note: "{each}"\nThe same note, word for word: ' for each in _sentences()[:ALONE]]
    tasks = {
        "Conditions": partial(singly, prompts[:ALONE]),
        "quotes": partial(singly, copies, Copy()),
    }
    for name, task in tasks.items():
        drafted, fast = _timed(task)
        with patch.object(decoder, "ROWS_WITH_DRAFTS", 0):
            plain, slow = _timed(task)
        print(f"{name} with no drafts: {slow / fast:.2f} times as long; same: {drafted == plain}")


def _peers(schema):
    """Each gives its values, and its seconds. Compiling is not timed."""
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL, padding_side="left")
    network = AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    lark = llguidance.LLMatcher.grammar_from_json_schema(schema, {"whitespace_flexible": False})
    first = llguidance.LLMatcher(llguidance.hf.from_tokenizer(tokenizer), lark)
    compiler = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo.from_huggingface(tokenizer))
    compiled = compiler.compile_json_schema(schema, any_whitespace=False, separators=(",", ":"))
    network.generate(**tokenizer("Note:", return_tensors="pt"), max_new_tokens=2)

    def generate(prompts, processor):
        inputs = tokenizer(prompts, return_tensors="pt", padding=True)
        rows = network.generate(**inputs, logits_processor=[processor], max_new_tokens=600)
        texts = tokenizer.batch_decode(rows[:, inputs.input_ids.shape[1] :], True)
        return list(map(json.loads, texts))

    return {
        "llguidance": lambda p: _timed(lambda: generate(p, LlguidanceProcessor(first, len(p)))),
        "XGrammar": lambda p: _timed(lambda: generate(p, XGrammarProcessor(compiled))),
    }
