"""What encoders, a cross-encoder and a mention tagger would add to the pipeline on visit notes.

Each may change only facts that are marked for review, or add facts.
"""

import random
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import peers
import torch
import training
import visits
from corpora import SCRATCH, records, row
from transformers import (
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
)

from notecoder.extraction.context import Certainty
from notecoder.extraction.layout.sentences import split_sentences
from notecoder.extraction.linking.phrases import link_phrase
from notecoder.extraction.readers.rules.assertion import context_of
from notecoder.extraction.readers.rules.scopes import Scopes
from notecoder.learning.evaluation.claims import NEGATED, PRESENT, Claim
from notecoder.learning.evaluation.run import evaluate
from notecoder.terminologies.stores.systems import SNOMED

_CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_TUNED, _TAGGER = SCRATCH / "tuned-encoder", SCRATCH / "tagger"
_MOST_SYNONYMS = 6
#: The least cosine at which a neighbour is taken.
_NEAR_ENOUGH = 0.8


def _synonym_pairs(vocabulary):
    terms, order = defaultdict(dict), random.Random(0)
    for term, code in vocabulary:
        terms[code][term.lower()] = None
    return [
        (synonym, name)
        for name, *synonyms in terms.values()
        for synonym in order.sample(synonyms, min(len(synonyms), _MOST_SYNONYMS))
    ]


def _problem_sentences():
    for record in records("maccrobat", True) + records("maccrobat", False):
        problems = [
            m for m in record["mentions"] if m["type"] in ("Sign_symptom", "Disease_disorder")
        ]
        spans = [span for mention in problems for span in mention["spans"]]
        for each in split_sentences(record["text"]):
            inside = [
                (a - each.start, b - each.start) for a, b in spans if each.start <= a < each.end
            ]
            yield record["text"][each.start : each.end], inside


def _is_open(claim):
    return claim.needs_review and claim.kind in ("problem", "service")


def _fill_gaps(vocabularies, encoder, note, claims):
    for claim in claims:
        if _is_open(claim) and not claim.codes:
            text, vocabulary = note.text[slice(*claim.spans[0])], vocabularies[claim.kind]
            known = peers.embedded(tuple(term for term, _ in vocabulary), encoder)
            cosines = known @ peers.encoded([text], encoder)[0]
            if cosines.max() >= _NEAR_ENOUGH:
                claim = replace(claim, codes=((SNOMED, vocabulary[cosines.argmax()][1]),))
        yield claim


def _rerank(store, score, note, claims):
    for claim in claims:
        options = [code for code in (*claim.codes[:1], *claim.alternatives) if code[0] == SNOMED]
        if _is_open(claim) and options:
            names = [store.lookup(code).terms[0] for _, code in options]
            best = np.argmax(score(note.text[slice(*claim.spans[0])], names))
            claim = replace(claim, codes=(options[best],))
        yield claim


def _cosines(encoder, text, names):
    vectors = peers.encoded([text, *names], encoder)
    return vectors[1:] @ vectors[0]


def _cross_scores(tokenizer, model, text, names):
    pairs = tokenizer([text] * len(names), names, padding=True, return_tensors="pt")
    return model(**pairs).logits[:, 0].numpy()


def _tagged(tokenizer, model, sentence):
    tokens = training.tagger_input(tokenizer, [sentence.note[sentence.start : sentence.end]])
    offsets, spans = tokens.pop("offset_mapping")[0].tolist(), []
    for (start, end), label in zip(offsets, model(**tokens).logits[0].argmax(1), strict=True):
        if label and spans and start - spans[-1][1] < label:
            spans[-1][1] = end
        elif label and start < end:
            spans.append([start, end])
    return [(start + sentence.start, end + sentence.start) for start, end in spans]


def _add_tagged(tagger, problems, note, claims):
    """Adds the tagger's spans that no fact quotes, where they link to a code that is new."""
    claims = list(claims)
    for sentence in split_sentences(note.text):
        for start, end in _tagged(*tagger, sentence):
            first, last = map(sentence.place_after, (start, end))
            if first == last or any(a < end and start < b for c in claims for a, b in c.spans):
                continue
            scopes = Scopes(sentence, set(range(first, last)), None)
            certainty = context_of(scopes, first, last).certainty
            context = {Certainty.AFFIRMED: PRESENT, Certainty.NEGATED: NEGATED}.get(certainty)
            for each in link_phrase((note.text[start:end],), frozenset(), problems).ranked[:1]:
                code = (SNOMED, each.match.concept.code)
                if context and not any(code in claim.codes for claim in claims):
                    claims.append(Claim("Condition", context, ((start, end),), (code,)))
    return claims


def _best_of_five(pairs):
    for pair in (pair for pair in pairs if pair.found):
        right = pair.gold and set(pair.gold.codes) & set(pair.found.alternatives)
        yield replace(pair.found, codes=tuple(right)) if right else pair.found


def _loaded(kind, name):
    return AutoTokenizer.from_pretrained(name), kind.from_pretrained(name).eval()


def run(setting):
    lexicon, store = setting.lexicon, setting.lexicon.problems.store
    vocabularies = {
        kind: peers.vocabulary_of(value_set, setting.catalog.wordings(store))
        for kind, value_set in (("problem", lexicon.problems), ("service", lexicon.procedures))
    }
    if not _TUNED.exists():
        every = [entry for vocabulary in vocabularies.values() for entry in vocabulary]
        training.tune_encoder(_synonym_pairs(every), _TUNED)
    if not _TAGGER.exists():
        training.train_tagger(list(_problem_sentences()), _TAGGER)
    cross = _loaded(AutoModelForSequenceClassification, _CROSS_ENCODER)
    tagger = _loaded(AutoModelForTokenClassification, _TAGGER)
    changes = {
        "the pipeline": lambda note, claims: claims,
        "MiniLM fills gaps": partial(_fill_gaps, vocabularies, peers.ENCODER),
        "tuned MiniLM fills gaps": partial(_fill_gaps, vocabularies, str(_TUNED)),
        "tuned MiniLM reranks": partial(_rerank, store, partial(_cosines, str(_TUNED))),
        "a cross-encoder reranks": partial(_rerank, store, partial(_cross_scores, *cross)),
        "a tagger adds problems": partial(_add_tagged, tagger, lexicon.problems),
    }
    notes = visits.labelled(setting)
    paired = evaluate(notes, lambda note: setting.coder.code(note.text), setting.catalog).pairs
    row("change", "precision", "recall", "F1", "mentions found")
    with torch.inference_mode():
        for name, change in changes.items():
            found = [list(change(n, [p.found for p in pairs if p.found])) for n, pairs in paired]
            row(name, *visits.scores(notes, found))
    row("a faultless reranker", *visits.scores(notes, [list(_best_of_five(p)) for _, p in paired]))
