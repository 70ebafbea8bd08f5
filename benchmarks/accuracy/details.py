"""Measured values in MedCalc's cases, and drug details in PHEE's sentences."""

from collections import Counter

from corpora import records, row, share

from notecoder.common.wordlists import WordLists
from notecoder.extraction.mention import Kind
from notecoder.terminologies.stores.words import norm_tokens

#: For each of MedCalc's names, words of which the name of our test must hold one.
_TESTS = WordLists(__file__).table("medcalc")
_PHEE = {"Dosage": "dose", "Route": "route", "Freq": "timing", "Duration": "duration"}


def _is_found(observation, mentions):
    wanted = norm_tokens(_TESTS.get(observation["name"].lower(), observation["name"]))
    return any(
        abs(float(amount.value) - observation["value"]) < 1e-6
        and wanted & norm_tokens(mention.readings[0])
        for mention in mentions
        for amount in mention.values
    )


def run_values(setting):
    counts = []
    for record in records("medcalc", setting.tuning):
        mentions = setting.mentions(record["text"])
        counts.append(Counter())
        for observation in (each for each in record["observations"] if each["in_text"]):
            counts[-1].update({"gold": 1, "found": (found := _is_found(observation, mentions))})
            if not found:
                at = record["text"].find(f"{observation['value']:g}")
                setting.error(*observation.values(), record["text"][max(0, at - 70) : at + 30])
    score = share(counts, "found", "gold")
    row("MedCalc's values found, under the right test", score, score.size)


def run_dosages(setting):
    counts = []
    for record in records("phee", setting.tuning):
        drugs = [m for m in setting.mentions(record["text"]) if m.kind is Kind.DRUG]
        counts.append(Counter())
        for labelled in record["mentions"]:
            (start, end), kind = labelled["spans"][0], labelled["type"]
            if kind in ("Dosage", "Duration") and not any(map(str.isdigit, labelled["text"])):
                continue
            holders = [drug for drug in drugs if drug.span[0] < end and start < drug.span[1]]
            found = any(
                kind == "Drug" or getattr(drug.dosage, _PHEE[kind], None) for drug in holders
            )
            counts[-1].update({kind: 1, f"{kind} found": found})
            if not found:
                setting.error(kind, labelled["text"], record["text"][max(0, start - 50) : end + 50])
    for kind in ("Drug", *_PHEE):
        score = share(counts, f"{kind} found", kind)
        row(f"PHEE: {kind.lower()} found", score, score.size)
