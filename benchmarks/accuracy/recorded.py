"""Whole-note mode on twelve test notes, with a large model's recorded answers to its requests.

An answer is kept by its request's digest, and its quotes as offsets, since some notes are public
text. Requests with no answer are written to the scratch folder, to be answered and added.
"""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import codes
from corpora import SCRATCH, row

from notecoder import Coder
from notecoder.generation import Server
from support.scripted import completion, scripted

ANSWERS = Path(__file__).with_suffix(".jsonl")
QUOTED, _EVERY = ("quote", "name", "detail"), 5


def digest(messages):
    return hashlib.sha256(json.dumps(messages).encode()).hexdigest()[:16]


def _with_words(fact, text):
    """Words that the note does not have stand as the model wrote them."""
    return fact | {key: text[slice(*fact[key])] for key in QUOTED if isinstance(fact[key], list)}


def run(setting):
    answers = dict(map(json.loads, ANSWERS.read_text(encoding="utf-8").splitlines()))
    unanswered = {}

    def reply(body):
        key, messages = digest(body["messages"]), body["messages"]
        if key not in answers:
            unanswered[key] = body
            return completion(None, "content_filter")
        if isinstance(answers[key], list):
            return completion([_with_words(each, messages[-1]["content"]) for each in answers[key]])
        return completion(answers[key])

    with scripted(reply) as (url, seen):
        coder = Coder("recorded", server=Server("openai", url), mode="whole-note")
        notes = codes.labelled(replace(setting, tuning=False, every=_EVERY))
        codes.report(notes, coder, setting.catalog)
    (SCRATCH / "unanswered.json").write_text(json.dumps(unanswered))
    row("requests", len(seen), "with no recorded answer", len(unanswered))
