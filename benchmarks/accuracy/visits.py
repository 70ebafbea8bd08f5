"""The model-labelled visit notes: the whole pipeline, its parts taken away, and the peers."""

import json
import time
from collections import Counter
from pathlib import Path

import arms
import peers
from corpora import CORPORA, SCRATCH, f1, row, share

from notecoder.extraction.lexicon import DRUG_NAME_TYPES
from notecoder.learning.evaluation import report
from notecoder.learning.evaluation.claims import Claim, context_of
from notecoder.learning.evaluation.gold import read_gold
from notecoder.learning.evaluation.matching import counts_of, pairs_of
from notecoder.learning.evaluation.run import evaluate
from notecoder.learning.evaluation.scores import calibration, calibration_error

LABELS = Path(__file__).with_name("visit-notes.jsonl")
#: The arms that write token by token get every third note.
_SLOW_EVERY = 3
_TYPES = {
    "problems": "Condition",
    "procedures": "Procedure",
    "drugs": "MedicationStatement",
    "tests": "Observation",
}


def labelled(setting):
    parts = {each["id"]: each["part"] for each in map(json.loads, LABELS.read_text().splitlines())}
    notes = read_gold(LABELS, CORPORA / "aci-bench/notes")
    return [note for note in notes if (parts[note.id] == "train") == setting.tuning]


def _described(claim, note, catalog):
    if claim is None:
        return "-"
    names = [catalog.registry.code_system(system).lookup(code) for system, code in claim.codes[:1]]
    code = "".join(name.display[:40] if name else "(not loaded)" for name in names)
    start, end = claim.spans[0]
    marks = "?" * claim.optional + "R" * claim.needs_review
    return f"{marks}[{note.text[start:end]}] {claim.resource_type[:4]} {claim.context} {code}"


def run(setting):
    result = evaluate(
        labelled(setting), lambda note: setting.coder.code(note.text), setting.catalog
    )
    report.write(result, setting.coder.versions(), SCRATCH / "visits")
    for title, scores in result.scores.items():
        for name, score in scores.items():
            row(title, name, score, score.size)
    row(
        "calibration error",
        f"{calibration_error(calibration(result.confidences)):.2f}",
        dict(result.format_errors),
    )
    for note, pairs in result.pairs:
        for pair in (pair for pair in pairs if not pair.right):
            start, end = (pair.found or pair.gold).spans[0]
            sides = (_described(claim, note, setting.catalog) for claim in (pair.found, pair.gold))
            setting.error(" / ".join(sides), "::", note.text[max(0, start - 45) : end + 25])


def scores(notes, found):
    counts = [
        counts_of(pairs_of(n.claims, claims), lambda *_: False)
        for n, claims in zip(notes, found, strict=True)
    ]
    return *f1(counts, "all").values(), share(counts, "matched", "all gold")


def run_peers(setting):
    """The peers have no resource types, so the vocabulary, section and ConText's flags give one."""
    notes, lexicon, vocabularies = labelled(setting), setting.lexicon, {}
    sets = {name: getattr(lexicon, name) for name in _TYPES}
    sets["drugs"] = sets["drugs"].within(sets["drugs"].store.kind_mask(DRUG_NAME_TYPES))
    sets["tests"] = sets["tests"].within(sets["tests"].store.ranks >= 0.5)
    for name, value_set in sets.items():
        vocabularies[name] = peers.vocabulary_of(
            value_set, setting.catalog.wordings(value_set.store)
        )
    terms = [
        (term, f"{name} {code}", True) for name, each in vocabularies.items() for term, code in each
    ]
    documents = [{"text": note.text} for note in notes]
    answers = peers.medspacy(
        "entities",
        documents=documents,
        vocabulary=terms,
        scratch=str(SCRATCH / f"quickumls-{len(terms)}"),
    )
    row("system", "precision", "recall", "F1", "mentions found")
    ours = evaluate(notes, lambda note: setting.coder.code(note.text), setting.catalog)
    row(
        "Notecoder",
        *scores(notes, [[p.found for p in pairs if p.found] for _, pairs in ours.pairs]),
    )
    if answers is None:
        return
    row("medspaCy, QuickUMLS", *scores(notes, [_peer_claims(each, sets) for each in answers]))
    for name, vocabulary in vocabularies.items():
        cases = [
            (e, n.text[e[0] : e[1]])
            for n, each in zip(notes, answers, strict=True)
            for e in each
            if e[2].startswith(name)
        ]
        for (entity, _), code in zip(
            cases, peers.nearest(vocabulary, [text for _, text in cases]), strict=True
        ):
            entity[2] = f"{name} {code}"
    row(
        "medspaCy's mentions, nearest neighbour",
        *scores(notes, [_peer_claims(each, sets) for each in answers]),
    )


def _peer_claims(entities, sets):
    merged = {}
    for start, end, key, flags, section in entities:
        name, code = key.split()
        kind, planned = _TYPES[name], section in ("observation_and_plan", "patient_instructions")
        if "is_hypothetical" in flags:
            continue
        if name == "problems" and "is_family" in flags:
            kind = "FamilyMemberHistory"
        elif planned and name != "problems":
            kind = "MedicationRequest" if name == "drugs" else "ServiceRequest"
        statuses = {"is_negated": "negated", "is_uncertain": "uncertain", "is_historical": "past"}
        status = next(
            (statuses[flag] for flag in flags if flag in statuses),
            "past" if name == "procedures" else "present",
        )
        coding = (sets[name].store.release.system, code)
        merged.setdefault((kind, context_of(kind, status), coding), []).append((start, end))
    return [
        Claim(kind, context, tuple(spans), (code,))
        for (kind, context, code), spans in merged.items()
    ]


def run_arms(setting):
    """Every arm gets the pipeline's mentions and contexts, and writes the codes its own way."""
    every = labelled(setting)
    row("arm", "notes", "parse failures", "invalid codes", "F1", "seconds a note")
    for name, notes in (
        *((name, every[::_SLOW_EVERY]) for name in arms.ARMS),
        *((name, every) for name in arms.FAST),
    ):
        faults, found, seconds = Counter(), [], 0.0
        for note in notes:
            started = time.perf_counter()
            found.append(arms.ARMS[name](setting, note, faults))
            seconds += time.perf_counter() - started
        of_asked = [f"{faults[kind]} of {faults['facts']}" for kind in ("parse", "code")]
        row(name, len(notes), *of_asked, scores(notes, found)[2], f"{seconds / len(notes):.2f}")
