"""The peers: medspaCy, and nearest neighbours by sentence embedding."""

import hashlib
import json
import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import torch
from corpora import SCRATCH
from transformers import AutoModel, AutoTokenizer

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def _named(kind, content, suffix):
    SCRATCH.mkdir(parents=True, exist_ok=True)
    return SCRATCH / f"{kind}-{hashlib.sha256(content.encode()).hexdigest()[:12]}{suffix}"


def medspacy(job, **arguments):
    """None unless MEDSPACY_PYTHON names the Python of an environment that has medspaCy."""
    if "MEDSPACY_PYTHON" not in os.environ:
        return None
    text = json.dumps(arguments)
    request, answer = _named(job, text, ".in"), _named(job, text, ".out")
    if not answer.exists():
        request.write_text(text)
        script = Path(__file__).with_name("medspacy_peer.py")
        command = [os.environ["MEDSPACY_PYTHON"], script, job, request, answer]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return json.loads(answer.read_text())


def vocabulary_of(value_set, wordings):
    """Every term of every member, with its code."""
    rows = np.flatnonzero(value_set.members).tolist()
    return [(term, value_set.store.code(row)) for row in rows for term in wordings.terms(row)]


@cache
def _encoder(name):
    return AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()


def pooled(tokenizer, model, texts, most_tokens=None):
    batch = tokenizer(
        texts, padding=True, truncation=True, max_length=most_tokens, return_tensors="pt"
    )
    summed = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
    return torch.nn.functional.normalize(summed)


def encoded(texts, encoder):
    order = np.argsort([len(text) for text in texts])
    with torch.inference_mode():
        parts = [
            pooled(*_encoder(encoder), [texts[at] for at in order[start : start + 256]])
            for start in range(0, len(texts), 256)
        ]
    return torch.cat(parts).numpy()[np.argsort(order)]


@cache
def embedded(texts, encoder=ENCODER):
    path = _named(Path(encoder).name, "\n".join(texts), ".npy")
    if not path.exists():
        np.save(path, encoded(texts, encoder))
    return np.load(path)


def nearest(vocabulary, texts):
    """For each text, the code of the nearest term."""
    distinct, terms = tuple(sorted(set(texts))), tuple(term for term, _ in vocabulary)
    best = (embedded(distinct) @ embedded(terms).T).argmax(axis=1)
    code_of = {text: vocabulary[at][1] for text, at in zip(distinct, best.tolist(), strict=True)}
    return [code_of[text] for text in texts]
