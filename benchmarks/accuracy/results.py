"""Measured values in MedCalc's cases."""

from collections import Counter

from corpora import records, row, share

from notecoder.common.wordlists import WordLists
from notecoder.terminologies.stores.words import norm_tokens

#: For each of MedCalc's names, words of which the name of our test must hold one.
_TESTS = WordLists(__file__).table("medcalc")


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
