"""A causal model at the one choice that it makes: one of a mention's candidates, or none.

The cases are the wordings of BC5CDR's diseases that no rule settles. The model's weight and the
prior of "no match" are chosen on the training part, and results are given on the other.
"""

import math
import random
import time
from itertools import product

import linking
import numpy as np
import training
from corpora import SCRATCH, records, row

from notecoder.extraction.deciding import Decision
from notecoder.extraction.layout.offsets import Edited
from notecoder.extraction.layout.sentences import split_sentences
from notecoder.extraction.linking.by_tokens import PREFIX, ByTokens
from notecoder.extraction.linking.phrases import link_phrase
from notecoder.extraction.linking.questions import NO_MATCH, Question, prompt_for
from notecoder.extraction.mention import Kind, Mention
from notecoder.generation.decoding.model import LanguageModel

_WEIGHTS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)
_NO_MATCH_PRIORS = tuple(-step / 4 for step in range(49))


def _open_questions(lexicon, tuning):
    """A question and its right codes, for each wording."""
    gold_of, cases = linking.snomed_of_mesh(lexicon.problems.store), {}
    for record in records("bc5cdr", tuning):
        sentences = list(split_sentences(Edited.of(record["text"])))
        for labelled in record["mentions"]:
            gold = set().union(*(gold_of[code["code"]] for code in labelled["codes"]))
            start, end = labelled["spans"][0]
            sentence = next((s for s in sentences if s.start <= start and end <= s.end), None)
            if not (gold and sentence) or labelled["text"].lower() in cases:
                continue
            candidates = link_phrase((labelled["text"],), lexicon.problems)
            if candidates.ranked and not candidates.settled:
                places = map(sentence.place_after, (start, end))
                mention = Mention(Kind.PROBLEM, sentence, *places, (labelled["text"],))
                question = Question(mention, Decision("Condition", "active"), candidates)
                cases[labelled["text"].lower()] = question, gold
    return list(cases.values())


def _outcomes(cases, choices, weight, no_match):
    """For each case, 1 if right, -1 if wrong, and 0 for no code."""
    results = []
    for (question, gold), scores in zip(cases, choices, strict=True):
        candidates = question.candidates.ranked
        priors = [*(candidate.prior for candidate in candidates), no_match]
        best = max(scores, key=lambda entry: (priors[entry] + weight * scores[entry], -entry))
        signs = [1 if each.match.concept.code in gold else -1 for each in candidates]
        results.append([*signs, 0][best])
    return np.array(results)


def _report(name, parts, choices, weights, seconds):
    best = max(
        product(weights, _NO_MATCH_PRIORS),
        key=lambda setting: _outcomes(parts[0], choices[0], *setting).sum(),
    )
    results = _outcomes(parts[1], choices[1], *best)
    net = f"{results.sum()} ± {1.96 * results.std() * math.sqrt(len(results)):.0f}"
    row(name, *best, *((results == kind).sum() for kind in (1, -1, 0)), net, f"{seconds:.2f}")


def _scored(name, parts, lexicon):
    """Each choice's scores, so that weights can be tried without the model."""
    model, choices = LanguageModel.load(name), []
    lexicon.problems.constraint.term_trie(model.tokenizer)
    started = time.perf_counter()
    for cases in parts:
        asked = [question for question, _ in cases]
        choices.append([pick.scores for pick in ByTokens(model).choose(asked)])
    return choices, (time.perf_counter() - started) / sum(map(len, parts))


def run(setting):
    parts = [_open_questions(setting.lexicon, tuning) for tuning in (True, False)]
    choices, seconds = _scored(setting.model, parts, setting.lexicon)
    row("model", "weight", "no-match prior", "right", "wrong", "no code", "net", "s a choice")
    _report("none", parts, choices, (0,), 0)
    _report(setting.model, parts, choices, _WEIGHTS, seconds)


def _lesson(question, gold):
    right = [c.match.term for c in question.candidates.ranked if c.match.concept.code in gold]
    opening = f'{{"resourceType":"Condition","code":{{"text":"{question.mention.name}","coding":["'
    return prompt_for(question.mention) + opening, (right or [NO_MATCH])[0] + '"]'


def run_adapter(setting):
    """Two thirds of the training wordings teach the model. The rest set its weight."""
    taught, reported = (_open_questions(setting.lexicon, tuning) for tuning in (True, False))
    random.Random(0).shuffle(taught)
    cut, folder = len(taught) // 3, SCRATCH / "adapted"
    if not folder.exists():
        training.adapt(setting.model, PREFIX, [_lesson(*c) for c in taught[cut:]], folder)
    parts = [taught[:cut], reported]
    choices, seconds = _scored(str(folder), parts, setting.lexicon)
    _report(f"{setting.model}, adapted", parts, choices, _WEIGHTS, seconds)
