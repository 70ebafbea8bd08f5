"""brat's standoff annotations, as the facts of our JSONL form."""

from notecoder.common.json import Json
from notecoder.common.wordlists import WordLists
from notecoder.learning.evaluation.claims import KINDS

_LISTS = WordLists(__file__)
_TYPES = _LISTS.table("entity types") | {name.casefold(): name for name in KINDS}
_STATUSES = _LISTS.table("attributes")


def facts_of_brat(annotations: str) -> list[Json]:
    """Entities of other types, such as ages and dates, are no facts, and are let be."""
    rows = [line.split("\t") for line in annotations.splitlines() if "\t" in line]
    facts: dict[str, Json] = {}
    for key, body, *_ in (row for row in rows if row[0].startswith("T")):
        name, _, spans = body.partition(" ")
        if resource_type := _TYPES.get(name.casefold()):
            facts[key] = {
                "resource_type": resource_type,
                "spans": [span.split() for span in spans.split(";")],
            }
    # An attribute may hang on an event, whose first part names its entity.
    events = {row[0]: row[1].split()[0].partition(":")[2] for row in rows if row[0].startswith("E")}
    for key, body, *_ in (row for row in rows if row[0][:1] in "AMN"):
        name, target, *value = body.split()
        fact = facts.get(events.get(target, target), {})
        if key.startswith("N"):
            system, _, code = value[0].rpartition(":")
            fact.setdefault("codes", []).append({"system": system, "code": code})
        elif status := _STATUSES.get(value[0].casefold() if value else name.casefold()):
            fact["status"] = status
    return list(facts.values())
