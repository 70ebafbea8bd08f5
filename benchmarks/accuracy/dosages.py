"""Dosages: model-labelled cases through the whole pipeline, PHEE's details, and linear time."""

import json
import re
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

from corpora import records, row, share

from notecoder.extraction.attributes.dosages.reading import read_dosage
from notecoder.extraction.mention import Kind
from notecoder.extraction.reasons import Doubt
from support.dosages import labelled_steps, steps_in, strength_of

_CASES = Path(__file__).parents[2] / "data/numbers"
_PHEE = {"Dosage": "dose", "Route": "route", "Freq": "frequency", "Duration": "duration"}


def run_dosages(setting):
    counts = []
    for path in sorted(
        (_CASES / ("development" if setting.tuning else "test")).glob("dosages*.jsonl")
    ):
        lines = path.read_text(encoding="utf-8").splitlines()
        counts += [_scored(json.loads(line), setting) for line in lines if line.strip()]
    for name in (
        "exactly right",
        "marked for its dosage",
        "marked",
        "wrong and unmarked",
        "no fact",
    ):
        row(name, share(counts, name, "cases"), sum(each[name] for each in counts), len(counts))


def _scored(case, setting):
    """A case with no fact for its drug is not right. It is wrong if nothing lists the drug."""
    coded, start = setting.coder.code(case["text"]), case["text"].find(case["drug"])
    end = start + len(case["drug"])
    facts = [
        fact
        for fact in coded.facts
        if fact.resource_type.startswith("Medication")
        and any(each.start < end and start < each.end for each in (fact, *fact.other_quotes))
    ]
    if not facts:
        setting.error("no fact:", repr(case["text"]))
        is_listed = any(each.start < end and start < each.end for each in coded.set_aside)
        return Counter({"cases": 1, "no fact": 1, "wrong and unmarked": not is_listed})
    entries = json.loads(coded.bundle_json, parse_float=Decimal)["entry"]
    resources = {entry["fullUrl"]: entry["resource"] for entry in entries}
    dosages = (m.dosage for m in setting.mentions(case["text"]) if m.span[0] == facts[0].start)
    steps = steps_in(resources[facts[0].reference])
    found, wanted = (steps, strength_of(next(dosages, None), steps)), labelled_steps(case)
    is_right, is_marked = found == wanted and not facts[1:], all(f.needs_review for f in facts)
    is_unread = Doubt.DOSAGE_UNREAD in facts[0].review_reasons
    if not is_right:
        label = "unread:" if is_unread else "marked:" if is_marked else "WRONG:"
        setting.error(label, repr(case["text"]), "gave", found, "for", wanted)
    return Counter(
        {
            "cases": 1,
            "exactly right": is_right,
            "marked for its dosage": is_unread,
            "marked": is_marked,
            "wrong and unmarked": not (is_right or is_marked),
        }
    )


def run_phee(setting):
    counts = []
    for record in records("phee", setting.tuning):
        drugs = [m for m in setting.mentions(record["text"]) if m.kind is Kind.DRUG]
        found = [(m.span, m.dosage.steps if m.dosage else ()) for m in drugs]
        counts.append(phee_counts(record, found, setting.error))
    for kind in ("Drug", *_PHEE):
        score = share(counts, f"{kind} found", kind)
        row(f"PHEE: {_PHEE.get(kind, 'drug')}", score, score.size)


def phee_counts(record, drugs, error):
    """`drugs` holds each quote's span and steps. A quote must touch the labelled words."""
    counts = Counter()
    for labelled in record["mentions"]:
        (start, end), kind, words = labelled["spans"][0], labelled["type"], labelled["text"].lower()
        if kind in ("Dosage", "Duration") and not any(map(str.isdigit, words)):
            continue
        holders = [steps for span, steps in drugs if span[0] < end and start < span[1]]
        agrees = any(
            _AGREES[kind](step, words) for steps in holders for step in steps if kind != "Drug"
        )
        found = bool(holders) if kind == "Drug" else agrees
        counts.update({kind: 1, f"{kind} found": found})
        if not found:
            error(kind, f"[{words}]", record["text"][max(0, start - 50) : end + 50])
    return counts


def _numbers(words):
    spelled = [
        "zero",
        "one",
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
        "ten",
        "eleven",
        "twelve",
    ]
    digits = re.findall(r"\d*\.?\d+", re.sub(r",(?=\d{3})", "", words))
    return {*map(Decimal, digits), *(at for at, n in enumerate(spelled) if n in words.split())}


#: How the labelled words may spell what a step holds. These owe nothing to the parser's lists.
_STEMS = {
    "ug": r"mcg|micro|[uµμ]g|mug",
    "mg": r"mg|milligram",
    "g": r"(?<![a-z])g",
    "U": r"u",
    "[IU]": r"iu|ui|international",
    "a": r"y(ea)?r|annual",
    "wk": r"w(ee)?k",
    "d": r"day|daily|night|morning|bedtime|\bq\.?d|/d",
    "oral": r"oral|mouth|\bp\.?o\b|ingest",
    "intravenous": r"ntravenous|\bi\.?v\b",
    "intramuscular": r"intramuscular|\bi\.?m\b",
    "subcutaneous": r"subcut|\bs\.?[cq]\b",
    "respiratory": r"inhal|nebul",
    "ophthalmic": r"ophthalm|ocular|eye",
}


def _says(words, name):
    return bool(re.search(_STEMS.get(name, re.escape(name.strip("{}").lower())), words))


def _has(amount, words):
    unit = amount and amount.low.ucum and amount.low.ucum.split("/")[0]
    is_bare = not re.search("[a-z]", words)
    return bool(unit) and amount.low.value in _numbers(words) and (is_bare or _says(words, unit))


def _dose_agrees(step, words):
    is_counted = "dose" in words and step.count and step.count.low.value in _numbers(words)
    return _has(step.dose, words) or _has(step.rate, words) or bool(is_counted)


def _frequency_agrees(step, words):
    timing = step.timing
    if step.count and step.count.low.value == 1 and not timing:
        return bool(re.search(r"single|once|\bone\b", words))
    if not timing:
        # In "200 mg/day", PHEE labels "day", and the dose's unit holds it.
        per = step.dose and (step.dose.low.ucum or "").rpartition("/")[2]
        return per in ("d", "wk") and _says(words, per) and not re.search("twice|times", words)
    short = {"twice": 2, "bid": 2, "tid": 3, "qid": 4, "other": 2}
    plain = words.replace(".", "")
    numbers = _numbers(words) | {n for word, n in short.items() if word in plain}
    is_in_period = _says(words, timing.period_unit) or re.search("[btq]id", plain)
    return bool(is_in_period) and timing.times * timing.period in (numbers or {1})


_AGREES = {
    "Dosage": _dose_agrees,
    "Route": lambda step, words: bool(step.route) and _says(words, step.route.split()[0]),
    "Freq": _frequency_agrees,
    "Duration": lambda step, words: _has(step.duration, words),
}


def run_time(setting):
    """The time for each name must not grow with the note."""
    for piece in ("x 5 mg q4h then ", "x 1-", "x (", "x 1 ", "x 5 mg/", "x for pain or ", "x max "):
        cells = []
        for size in (1000, 10_000, 100_000):
            note, starts = piece * size, range(0, size * len(piece) // 2, size * len(piece) // 50)
            began = time.process_time()
            for start in starts:
                read_dosage(note, (start, start + 1))
            cells.append(f"{(time.process_time() - began) / len(starts) * 1000:.1f} ms")
        row(repr(piece), *cells)
