"""What the page shows of the mentions that gave no fact."""

from collections.abc import Iterator, Sequence
from typing import Any

from notecoder.batches.corrections.placing import Coded, Item
from notecoder.batches.outputs.records import Record
from notecoder.extraction.deciding import FORMS
from notecoder.extraction.facts import SetAside
from notecoder.extraction.reasons import NoFact
from notecoder.learning.evaluation.matching import overlaps

_NOT_DONE = (NoFact.NOT_YET, NoFact.DISCUSSED, NoFact.NO_RESULT, NoFact.NOT_GIVEN)


def set_aside_of(record: Record, coded: Coded, items: Sequence[Item]) -> Iterator[dict[str, Any]]:
    added = [item.fact for item in items if not item.original and not item.is_rejected]
    for at, each in enumerate(sorted(record.set_aside, key=lambda each: each.start)):
        yield {
            **each.model_dump(include={"kind", "start", "end", "reason"}),
            "key": f"{each.start}-{each.end}-{at}",
            "quote": (coded.text or "")[each.start : each.end],
            "resource_type": _type_of(each),
            "is_added": any(overlaps((f.start, f.end), (each.start, each.end)) for f in added),
        }


def _type_of(mention: SetAside) -> str | None:
    """The type that is offered first. What has not happened is likelier an order than an event."""
    fitting = [name for name, form in FORMS.items() if mention.kind in form.kinds]
    orders = [name for name in fitting if name.endswith("Request")]
    return next(iter([*orders, *fitting] if mention.reason in _NOT_DONE else fitting), None)
