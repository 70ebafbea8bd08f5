"""Models at the one choice that they make: one of a mention's candidates, or none.

A model's score is added to the ranker's. Its weight, and its bias for no code, are chosen on the
development notes and BC5CDR's training part. Results are of the test notes and the other part.
"""

import time
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from itertools import product

import corpus
import linking
import numpy as np
import reading
import training
from corpora import SCRATCH, row, share

from notecoder.extraction.deciding import Statement
from notecoder.extraction.linking.by_tokens import ByTokens, likeliest
from notecoder.extraction.linking.questions import Question, priors_of
from notecoder.extraction.mention import Kind
from notecoder.generation.decoding.model import LanguageModel

_WEIGHTS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1.0)
_BIASES = tuple(step / 4 for step in range(-12, 13))
_LARGER = "HuggingFaceTB/SmolLM2-360M-Instruct"


def cases_of(coder, statements, golds):
    """A question and its right codes. With none, the right answer is no code."""
    retrieved = zip(statements, coder.stages.retriever.retrieve(statements), golds, strict=True)
    return [(Question(each.mention, each.decision, found), gold) for each, found, gold in retrieved]


def of_notes(coder, part, kinds=(Kind.PROBLEM, Kind.PROCEDURE)):
    for note in corpus.rows(part):
        pairs = reading.paired(note, coder.extract(note["text"]).facts)
        own = [(p.gold, f) for p, f in pairs if p.gold and f and f.mention.kind in kinds]
        statements = [Statement(fact.mention, fact.decision) for _, fact in own]
        yield cases_of(coder, statements, [{code for _, code in gold.codes} for gold, _ in own])


def _of_abstracts(setting, tuning):
    """Each wording once."""
    seen = set()
    for cases in linking.diseases(setting, tuning):
        new = {text.lower(): (gold, m) for text, gold, m in cases if text.lower() not in seen}
        seen |= new.keys()
        statements = [Statement(m, linking.ACTIVE) for _, m in new.values()]
        yield cases_of(setting.coder, statements, [gold for gold, _ in new.values()])


def _is_open(question):
    return bool(question.candidates.ranked) and not question.candidates.settled


def _answer(question, scores, weight, bias):
    if not _is_open(question):
        return next((each.match.concept.code for each in question.candidates.ranked), None)
    totals = np.array(priors_of(question.candidates)) + weight * scores.get(id(question), 0)
    totals[-1] += bias
    return [*(each.match.concept.code for each in question.candidates.ranked), None][
        totals.argmax()
    ]


def _counts(document, answer):
    counts = Counter(all=len(document))
    for question, gold in document:
        code, first = answer(question), _answer(question, {}, 0, 0)
        counts["right"] += code in (gold or {None})
        counts["wrong"] += code is not None and code not in gold
        counts["gain"] += (code in (gold or {None})) - (first in (gold or {None}))
    return counts


def _report(name, score, tuning, reported):
    asked = [q for part in (tuning, *reported) for cases in part for q, _ in cases if _is_open(q)]
    started = time.perf_counter()
    scores = dict(zip(map(id, asked), score(asked), strict=True)) if score else {}
    seconds = (time.perf_counter() - started) / len(asked)

    def counts(part, weight, bias):
        return [_counts(each, lambda q: _answer(q, scores, weight, bias)) for each in part]

    def net(setting):
        total = sum(counts(tuning, *setting), Counter())
        return total["right"] - total["wrong"] / 2

    best = max(product(_WEIGHTS, _BIASES), key=net) if score else (0, 0)
    cells = (
        share(counts(part, *best), key, "all")
        for part in reported
        for key in ("right", "wrong", "gain")
    )
    row(name, *best, *(f"{each.value:.3f} {each}" for each in cells), f"{seconds:.2f}")


def _by_causal_model(name, questions, **options):
    """Each term's log probability, less that of the likeliest."""
    chosen = ByTokens(LanguageModel.load(str(name)), sure=2, **options).choose(questions)
    scores = [np.array([each.scores[at] for at in sorted(each.scores)]) for each in chosen]
    return [each - each.max() for each in scores]


@cache
def _parts(setting):
    def cut(part):
        return [[(replace(q, candidates=likeliest(q.candidates)), g) for q, g in c] for c in part]

    tuning = [*of_notes(setting.coder, "development"), *_of_abstracts(setting, True)]
    return cut(tuning), (cut(of_notes(setting.coder, "test")), cut(_of_abstracts(setting, False)))


def run(setting):
    adapted, crossed = SCRATCH / "adapted", SCRATCH / "cross-encoder"
    if not adapted.exists():
        training.adapt(setting.model, adapted)
    if not crossed.exists():
        training.train_cross_encoder(crossed)
    scorers = {
        "the ranker alone": None,
        setting.model: partial(_by_causal_model, setting.model),
        "the same, with an adapter": partial(_by_causal_model, adapted, prefix=""),
        _LARGER: partial(_by_causal_model, _LARGER),
        "a trained cross-encoder": partial(training.cross_encoded, crossed),
    }
    parts = (f"{part}: {key}" for part in ("notes", "BC5CDR") for key in ("right", "wrong", "gain"))
    row("chooser", "weight", "bias", *parts, "seconds a choice")
    for name, score in scorers.items():
        _report(name, score, *_parts(setting))


def run_recall(setting):
    """Of the facts that are found and have a labelled code. A reviewer's offers count."""
    row("mentions", "number", "first", "among ten")
    kinds = {"problems": (Kind.PROBLEM,), "procedures": (Kind.PROCEDURE,), "tests": (Kind.TEST,)}
    for name, own in (kinds | {"all three": sum(kinds.values(), ())}).items():
        counts = []
        for cases in of_notes(setting.coder, "development" if setting.tuning else "test", own):
            counts.append(Counter())
            for question, gold in (each for each in cases if each[1]):
                codes = linking.codes_of(question.candidates)
                counts[-1].update(all=1, first=bool(gold & {*codes[:1]}), ten=bool(gold & {*codes}))
                if not gold & set(codes):
                    setting.error(question.mention.name, *gold)
        first = share(counts, "first", "all")
        row(name, first.size, first, share(counts, "ten", "all"))
