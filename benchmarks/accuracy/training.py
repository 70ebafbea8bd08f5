"""Trains the choosers that are compared with the ranker, on the linked mentions of the notes.

Each learns to add to the ranker's scores, among the candidates that the search really finds. Some
lists lack the answer, and no code is then right.
"""

import random
from collections import defaultdict
from typing import NamedTuple

import corpus
import fit_ranker
import numpy as np
import torch
from peers import ENCODER
from torch import nn
from torch.nn.functional import cross_entropy
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from notecoder.extraction.deciding import Decision
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.layout.sentences import sentence_at
from notecoder.extraction.linking.by_tokens import MOST_SCORED, opening_of
from notecoder.extraction.linking.questions import NO_MATCH, Question, prompt_for
from notecoder.extraction.linking.search.ranker import shipped_ranker
from notecoder.extraction.mention import Kind, Mention
from notecoder.learning.training.variants import moved
from notecoder.terminologies.stores.words import norm_tokens

_RANK, _ADAPTED_LAYERS, _MOST_LESSONS, _MOST_REPEATS = 16, 10, 2400, 3
_FORMS = {"problems": (Kind.PROBLEM, "Condition"), "procedures": (Kind.PROCEDURE, "Procedure")}


class Lesson(NamedTuple):
    wording: str
    prompt: str
    #: No match is the last.
    terms: list[str]
    priors: torch.Tensor
    answer: int


def _mentions():
    found = defaultdict(list)
    for note in corpus.training_notes():
        document = lay_out(note.text)
        for span in moved(note.spans, document.source):
            words = span.term or document.text[span.start : span.end]
            if sentence := sentence_at(document.sentences, span.start, span.end):
                found[span.kind, norm_tokens(words)].append((sentence, span))
    return found


def _lessons():
    """Those that the ranker leaves open, as often as the notes have them."""
    mentions, lessons = _mentions(), []
    for case in fit_ranker.saved_cases():
        odds, (kind, resource_type) = shipped_ranker()(case.traits)[:, 0], _FORMS[case.table]
        top = np.argsort(-odds)[:MOST_SCORED].tolist()
        priors = torch.tensor([*odds[top], 0])
        answer = top.index(case.answer - 1) if case.answer - 1 in top else len(top)
        terms = [*(case.found[at][1] for at in top), NO_MATCH]
        own = (
            mentions[kind, norm_tokens(case.wording.text)] if priors.softmax(0).max() < 0.9 else []
        )
        for sentence, span in own[:_MOST_REPEATS]:
            first, last = sentence.place_after(span.start), sentence.place_after(span.end)
            if first < last:
                mention = Mention(kind, sentence, first, last, (case.wording.text,))
                question = Question(mention, Decision(resource_type, "active"), None)
                prompt = prompt_for(mention) + opening_of(question) + '"'
                lessons.append(Lesson(case.wording.text, prompt, terms, priors, answer))
    return random.Random(0).sample(lessons, min(len(lessons), _MOST_LESSONS))


def _fit(parameters, batches, loss_of, rate):
    optimizer = torch.optim.AdamW(parameters, rate)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, len(batches), pct_start=0.1)
    for batch in batches:
        loss_of(batch).backward()
        nn.utils.clip_grad_norm_(parameters, 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()


def _batches(size, epochs):
    lessons, order = _lessons(), random.Random(0)
    every = [each for _ in range(epochs) for each in order.sample(lessons, len(lessons))]
    return [every[at : at + size] for at in range(0, len(every), size)]


def _loss(lessons, scores):
    pairs = zip(lessons, scores, strict=True)
    return sum(cross_entropy(each.priors + own, torch.tensor(each.answer)) for each, own in pairs)


class _LowRank(nn.Module):
    def __init__(self, linear):
        super().__init__()
        self.linear = linear
        self.down = nn.Parameter(torch.randn(_RANK, linear.in_features) / linear.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(linear.out_features, _RANK))

    def forward(self, inputs):
        return self.linear(inputs) + inputs @ self.down.T @ self.up.T


def _term_scores(model, tokenizer, lesson):
    """The terms follow the prompt in one pass, and none sees another."""
    prompt, terms = (
        tokenizer.encode(lesson.prompt),
        [tokenizer.encode(t + '"]') for t in lesson.terms],
    )
    tokens = [*prompt, *(token for term in terms for token in term[:-1])]
    branch = torch.tensor([-1] * len(prompt) + [n for n, t in enumerate(terms) for _ in t[:-1]])
    places = [*range(len(prompt)), *(len(prompt) + at for t in terms for at in range(len(t) - 1))]
    seen = ((branch == branch[:, None]) | (branch < 0)).tril()
    logits = (
        model(
            torch.tensor([tokens]),
            attention_mask=seen[None, None],
            position_ids=torch.tensor([places]),
            logits_to_keep=len(tokens) - len(prompt) + 1,
        )
        .logits[0]
        .log_softmax(-1)
    )
    first, rest = logits[0], logits[1:].split([len(term) - 1 for term in terms])
    own = zip(terms, rest, strict=True)
    return torch.stack([first[t[0]] + after[range(len(t) - 1), t[1:]].sum() for t, after in own])


def adapt(name, folder):
    """A low-rank adapter on the last layers, which is merged into them at the end."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
    parents = list(model.model.layers[-_ADAPTED_LAYERS:].modules())
    linear = [(p, key, c) for p in parents for key, c in p.named_children() if type(c) is nn.Linear]
    for parent, key, child in linear:
        setattr(parent, key, _LowRank(child))

    def loss_of(batch):
        return _loss(batch, [_term_scores(model, tokenizer, each) / 4 for each in batch])

    _fit([p for p in model.parameters() if p.requires_grad], _batches(8, 1), loss_of, 1.5e-3)
    for parent, key, child in linear:
        child.weight.data += getattr(parent, key).up.data @ getattr(parent, key).down.data
        setattr(parent, key, child)
    for part in (tokenizer, model):
        part.save_pretrained(folder)


def _pair_scores(model, tokenizer, cases):
    pairs = [(wording, term) for wording, terms in cases for term in terms]
    logits = model(**tokenizer(pairs, padding=True, return_tensors="pt")).logits[:, 0]
    return logits.split([len(terms) for _, terms in cases])


def train_cross_encoder(folder):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModelForSequenceClassification.from_pretrained(ENCODER, num_labels=1).train()

    def loss_of(batch):
        return _loss(batch, _pair_scores(model, tokenizer, [(e.wording, e.terms) for e in batch]))

    _fit(list(model.parameters()), _batches(16, 1), loss_of, 1e-4)
    for part in (tokenizer, model):
        part.save_pretrained(folder)


@torch.inference_mode()
def cross_encoded(folder, questions):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    for question in questions:
        terms = [*(each.match.term for each in question.candidates.ranked), NO_MATCH]
        yield _pair_scores(model, tokenizer, [(question.mention.readings[0], terms)])[0].numpy()
