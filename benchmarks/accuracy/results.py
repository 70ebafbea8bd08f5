"""MedCalc's values, results in model-written layouts, and the cost of long ones."""

import datetime
import json
import re
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

from corpora import records, row, share

from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.details import with_details
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.units import to_ucum
from notecoder.terminologies.stores.words import norm_tokens, words_of

#: For each of MedCalc's names, words of which the name of our test must hold one.
_TESTS = WordLists(__file__).table("medcalc")
_NUMBERS = Path(__file__).parents[2] / "data/numbers"
_OF_VALUE = {
    Doubt.VALUE_UNREAD, Doubt.VALUE_WITHOUT_UNIT, Doubt.VALUE_IMPOSSIBLE, Doubt.SEVERAL_NUMBERS,
    Doubt.NUMBER_LEFT, Doubt.DATE_UNCLEAR, Doubt.UNNAMED, Doubt.SHARED_UNIT, Doubt.RESULT_LEFT,
}  # fmt: skip
#: The guide leaves these out of its labels.
_NO_RESULTS = ("Tobacco smoking status", "Resuscitation status")
_SPELLINGS = {"day": "d", "days": "d", "weeks": "wk", "week": "wk", "wks": "wk", "w": "wk"}
_LONG = (
    "Na 140, ", "Hgb 9.1 -> ", "1 ", "1/", "a | ", "(", "Na/", "K 4.1 (3/14)\n", "Test | Result\n",
    "140 | 4 ---\n", "30 pack-years ", "3/14: ", "Hgb ", "H/H 9/27 ", "-", "Na\t",
)  # fmt: skip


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


def _written(observation):
    """An Observation's value, and its unit as written."""
    parts = [
        each for each in (observation, *observation.get("component", ())) if "valueQuantity" in each
    ]
    if not parts:
        words = observation.get("valueString") or observation.get("valueCodeableConcept", {}).get(
            "text"
        )
        span = re.fullmatch(r"([\d.]+ ?- ?[\d.]+) ?(.+)?", words or "")
        return span.groups() if span else (words or "", None)
    first = parts[0]["valueQuantity"]
    numbers = "/".join(str(each["valueQuantity"]["value"]) for each in parts)
    return first.get("comparator", "") + numbers, first.get("unit")


def _date(observation):
    return observation.get("effectiveDateTime") or observation.get("effectivePeriod", {}).get(
        "start"
    )


def _value(text):
    text = "".join(text.casefold().split()).replace("≥", ">=").replace("≤", "<=")
    text = re.sub(r"^\+(?=\d)", "", text)
    return re.sub(r"\d*\.?\d+", lambda number: f"{Decimal(number[0]).normalize():f}", text)


def _unit(text):
    return text and (_SPELLINGS.get(text.casefold()) or to_ucum(text) or text.casefold())


def _is_right(label, fact, observation, visit):
    """`visit` is the date that a vital sign may have where the label has none."""
    value, unit = _written(observation)
    is_vital = observation["category"][0]["coding"][0]["code"] == "vital-signs"
    if is_vital and label.get("unit") == "m":  # FHIR takes no height in metres
        label = label | {"value": str(Decimal(label["value"]) * 100), "unit": "cm"}
    ours, theirs = ("".join(words_of(name)) for name in (fact.text, label["name"]))
    is_named = (
        set(words_of(fact.text)) & set(words_of(label["name"])) or ours in theirs or theirs in ours
    )
    is_named = is_named or {ours, theirs} == {"co2", "hco3"}  # one place of a diagram
    dates = [label.get("date"), *([visit] if is_vital and "date" not in label else [])]
    return (
        is_named
        and _value(value) == _value(label["value"])
        and (_unit(unit) == _unit(label.get("unit")) or (is_vital and "unit" not in label))
        and _date(observation) in dates
    )


def _compared(labels, found, visit):
    """The labels that are missed, and the Observations that are wrong."""
    missed, wrong = [], list(found)
    for label in labels:
        match = next((each for each in wrong if _is_right(label, *each, visit)), None)
        wrong.remove(match) if match else missed.append(label)
    return missed, wrong


def counts_of(case, setting):
    date = datetime.date.fromisoformat(case["date"]) if "date" in case else None
    coded = setting.coder.code(case["text"], date=date)
    resources = {
        each["fullUrl"]: each["resource"] for each in json.loads(coded.bundle_json)["entry"]
    }
    found = [
        (fact, resources[fact.reference])
        for fact in coded.facts
        if fact.resource_type == "Observation"
        and not any(name in json.dumps(resources[fact.reference]["code"]) for name in _NO_RESULTS)
    ]
    missed, wrong = _compared(case["results"], found, None)
    lenient = _compared(case["results"], found, case.get("date"))
    is_marked = any(fact.needs_review for fact, _ in found)
    is_doubted = [bool(_OF_VALUE & set(fact.review_reasons)) for fact, _ in found]
    if any(lenient) or any(is_doubted):
        ours = [
            (f.text, *_written(o), _date(o), *(_OF_VALUE & set(f.review_reasons)))
            for f, o in lenient[1]
        ]
        setting.error(
            "wrong" if any(lenient) else "marked",
            repr(case["text"]),
            "missed",
            [tuple(e.values()) for e in lenient[0]],
            "wrote",
            ours,
        )
    return Counter(
        {
            "layouts": 1,
            "exact": not (missed or wrong),
            "exact, visit": not any(lenient),
            "labels": len(case["results"]),
            "right": len(case["results"]) - len(missed),
            "written": len(found),
            "for value": any(is_doubted),
            "for anything": is_marked,
            "results for anything": sum(fact.needs_review for fact, _ in found),
            "silent": bool(missed or wrong) and not is_marked,
            "silent, visit": any(lenient) and not is_marked,
            "unmarked, visit": sum(not fact.needs_review for fact, _ in lenient[1]),
        }
    )


def run_results(setting, pattern="results*.jsonl"):
    paths = sorted((_NUMBERS / ("development" if setting.tuning else "test")).glob(pattern))
    cases = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    counts = [counts_of(case, setting) for case in cases]
    visit = ", if an undated vital sign may have the visit's date"
    for name, part, whole in (
        ("layouts exactly right", "exact", "layouts"),
        (f"layouts exactly right{visit}", "exact, visit", "layouts"),
        ("results right", "right", "labels"),
        ("layouts marked for a value, unit or date", "for value", "layouts"),
        ("layouts marked for anything", "for anything", "layouts"),
        ("results marked for anything", "results for anything", "written"),
        ("layouts wrong, with no mark", "silent", "layouts"),
        (f"layouts wrong, with no mark{visit}", "silent, visit", "layouts"),
        (f"results wrong, with no mark{visit}", "unmarked, visit", "written"),
    ):
        total = sum(counts, Counter())
        row(name, share(counts, part, whole), f"{total[part]} of {total[whole]}")


def run_result_costs(setting):
    """Four times the text should take about four times as long."""

    def seconds(text):
        start = time.process_time()
        with_details([], lay_out(text), lambda name: (name,))
        return time.process_time() - start

    row("repeated text", "seconds for 20,000 characters", "times those for 5,000")
    for piece in _LONG:
        short, long = (seconds("Hgb " + piece * (size // len(piece))) for size in (5_000, 20_000))
        row(json.dumps(piece).replace("|", "\\|"), f"{long:.2f}", f"{long / short:.1f}")
