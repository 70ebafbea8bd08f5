"""Which codes are reported (III, IV.G, IV.J), and which is likeliest to come first (II, IV.G).

Each is a logistic model of a code's traits. `benchmarks/accuracy fit-diagnoses` writes the weights.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from notecoder.common.wordlists import WordLists
from notecoder.icd10cm.diagnosis_codes import LASTING
from notecoder.icd10cm.entries import Entry
from notecoder.icd10cm.evidence import DECIDED, PLAIN, Setting
from notecoder.icd10cm.patterns import rows_of
from notecoder.icd10cm.tabular import among

WEIGHTS_FILE = Path(__file__).with_name("weights.txt")
WEIGHTS = {
    model: {name: float(each) for name, each in rows_of(WordLists(str(WEIGHTS_FILE)), model)}
    for model in ("reported", "first")
}
#: The chance from which a code is reported.
REPORTED = 0.42

_LISTS = WordLists(__file__)
SYMPTOMS = " ".join(_LISTS.lines("symptoms"))
INTEGRAL, CALLED_FOR = rows_of(_LISTS, "integral"), rows_of(_LISTS, "called for")
_SURE = frozenset({DECIDED, PLAIN, "always", "written"})


def weighed(entries: Sequence[Entry], setting: Setting) -> Iterator[tuple[Entry, list[str]]]:
    """Each with its chance, and the features that gave it. Diseases are settled first."""
    assessed = [e for e in entries if "assessed" in e.traits and e.code[0] != "Z"]
    heads = [each for each in assessed if "leads" in each.traits] or assessed
    first = min(heads, key=lambda each: each.place, default=None)
    diseases: list[str] = []
    for entry in sorted(entries, key=lambda each: (_kind(each) != "disease", each.place)):
        features = _features(entry, setting, diseases, entry is first)
        chance = 1 / (1 + math.exp(-_score(features, WEIGHTS["reported"])))
        if entry.traits & _SURE or ("birth" in entry.traits and setting == "inpatient"):
            chance = 1.0
        elif "beside" in entry.traits and "current" not in entry.traits:
            chance = min(chance, 0.0 if "called for" not in features else 1.0)
        if chance >= REPORTED and _kind(entry) == "disease":
            diseases.append(entry.code)
        yield replace(entry, chance=chance, priority=_score(features, WEIGHTS["first"])), features


def _kind(entry: Entry) -> str:
    if entry.code[0] == "Z" or entry.traits & {"beside", "past"}:
        return "circumstance"
    return "symptom" if among(entry.code, SYMPTOMS) else "disease"


def _features(entry: Entry, setting: Setting, diseases: Sequence[str], is_first: bool) -> list[str]:
    code, kind = entry.code, _kind(entry)
    holds = {
        "bias": True,
        kind: True,
        "chronic": kind == "disease" and among(code, LASTING),
        "repeated": entry.mentions > 1,
        "often repeated": entry.mentions > 3,
        "first assessed": is_first,
        "first disease": kind == "disease" and not diseases,
        "disease found": kind == "symptom" and bool(diseases),
        "acute disease found": kind == "symptom" and not all(among(d, LASTING) for d in diseases),
        "integral": _is_listed(code, diseases, INTEGRAL),
        "called for": _is_listed(code, diseases, CALLED_FOR),
    }
    plain = [name for name, is_so in holds.items() if is_so] + sorted(entry.traits)
    length = "brief" if "brief" in entry.traits else "long"
    crossed = [f"{each} & {name}" for each in (kind, setting, length) for name in plain]
    return [*plain, *crossed, f"chapter {code[0]}", f"category {code[: 3 + 3 * (code[0] == 'Z')]}"]


def _is_listed(code: str, diseases: Sequence[str], table: Sequence[tuple[str, str]]) -> bool:
    return any(among(d, by) for by, codes in table if among(code, codes) for d in diseases)


def _score(features: Sequence[str], weights: Mapping[str, float]) -> float:
    return sum(weights.get(each, 0.0) for each in features)
