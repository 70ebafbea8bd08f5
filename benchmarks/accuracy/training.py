"""Trains the three learned parts that are compared with the pipeline. Each takes minutes."""

import copy
import random

import torch
from peers import ENCODER, pooled
from torch.nn.functional import cross_entropy
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForTokenClassification,
    AutoTokenizer,
)

_IGNORED = -100


def _fit(parameters, batches, loss_of, rate):
    torch.manual_seed(0)
    optimizer = torch.optim.AdamW(parameters, rate)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, total_steps=len(batches), pct_start=0.1
    )
    for batch in batches:
        loss_of(batch).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()


def _batches(examples, size, epochs):
    order, batches = random.Random(0), []
    for _ in range(epochs):
        shuffled = order.sample(examples, len(examples))
        batches += [shuffled[at : at + size] for at in range(0, len(shuffled), size)]
    return batches


def _save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)


def tune_encoder(pairs, folder):
    """Draws each synonym to its concept's name, and away from the batch's other names."""
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)

    def loss_of(batch):
        left, right = (
            pooled(tokenizer, model, list(side), 16) for side in zip(*batch, strict=True)
        )
        return cross_entropy(20 * left @ right.T, torch.arange(len(batch)))

    _fit(model.train().parameters(), _batches(pairs, 128, 1), loss_of, 1e-4)
    _save(folder, tokenizer, model)


def train_tagger(sentences, folder):
    """`sentences` are texts with the spans of their problems. A token is out, first or in."""
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModelForTokenClassification.from_pretrained(ENCODER, num_labels=3)

    def label(start, end, spans):
        inside = (1 + (start > a) for a, b in spans if a <= start < b)
        return _IGNORED if start == end else next(inside, 0)

    def loss_of(batch):
        tokens = tagger_input(tokenizer, [text for text, _ in batch])
        labels = [
            [label(*token, spans) for token in offsets]
            for offsets, (_, spans) in zip(
                tokens.pop("offset_mapping").tolist(), batch, strict=True
            )
        ]
        return model(**tokens, labels=torch.tensor(labels)).loss

    _fit(model.train().parameters(), _batches(sentences, 16, 4), loss_of, 3e-4)
    _save(folder, tokenizer, model)


def tagger_input(tokenizer, texts):
    options = {"padding": True, "truncation": True, "max_length": 96, "return_tensors": "pt"}
    return tokenizer(texts, return_offsets_mapping=True, **options)


def adapt(name, prefix, lessons, folder):
    """Teaches the last four layers of a causal model each prompt's answer."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
    taught = model.model.layers[-4:].requires_grad_(True)
    with torch.no_grad():
        read = model(torch.tensor([tokenizer.encode(prefix)]), logits_to_keep=1).past_key_values

    def loss_of(batch):
        losses = []
        for prompt, answer in (map(tokenizer.encode, lesson) for lesson in batch):
            tokens, cache = torch.tensor([prompt + answer[:-1]]), copy.deepcopy(read)
            logits = model(tokens, past_key_values=cache, logits_to_keep=len(answer)).logits
            losses.append(cross_entropy(logits[0], torch.tensor(answer), reduction="sum"))
        return torch.stack(losses).mean()

    _fit(taught.parameters(), _batches(lessons, 8, 2), loss_of, 2e-4)
    _save(folder, tokenizer, model)
