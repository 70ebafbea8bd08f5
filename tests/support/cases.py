"""Short texts with their facts marked inline, as in `{HIV|result} neg`."""

import json
import re

from notecoder.learning.evaluation.matching import overlaps

_MARK = re.compile(r"\{([^{}|]+)\|([^{}]+)\}")
_OF_TYPE = {
    "FamilyMemberHistory": "family",
    "MedicationRequest": "ordered",
    "ServiceRequest": "requested",
    "Immunization": "vaccinated",
    "Observation": "result",
}
_OF_STATUS = {
    "MedicationStatement": {"active": "taking", "completed": "given", "on-hold": "held"},
    "Procedure": {"completed": "done", "in-progress": "ongoing"},
    "AllergyIntolerance": {"active": "allergy", "refuted": "no-allergy"},
}


def cases_in(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [json.loads(f'"{line}"') for line in lines if line and not line.startswith("# ")]


def _label(fact):
    kind, status = fact.decision.resource_type, fact.decision.status
    return _OF_TYPE.get(kind) or _OF_STATUS.get(kind, {}).get(status, status)


def faults_in(case, coder):
    """The words of each fact that is missed, and each fact that is false."""
    text, marks = "", []
    parts = _MARK.split(case)
    for before, words, labels in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        text += before + words
        marks.append(((len(text) - len(words), len(text)), words, labels.split("/")))
    missed = {span: words for span, words, labels in marks if "none" not in labels}
    false = []
    for fact in coder.extract(text + parts[-1]).facts:
        mentions = (fact.mention, *fact.other_mentions)
        names = [each.sentence.source.original(*each.name_span) for each in mentions]
        right = [
            span
            for span, _, labels in marks
            if _label(fact) in labels and any(overlaps(span, name) for name in names)
        ]
        missed = {span: words for span, words in missed.items() if span not in right}
        false += [] if right else [(fact.mention.name, _label(fact), bool(fact.doubts))]
    return list(missed.values()), false
