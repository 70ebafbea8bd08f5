"""What is to be said of a code that its store has: inactive, discouraged, or too broad."""

from notecoder.terminologies.stores.concepts import BILLABLE, STATUS, SUCCESSORS, Concept
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import CVX
from notecoder.terminologies.validation.findings import WARNING, Checked, Verdict


def successors(store: Store, code: str) -> list[tuple[str, Concept]]:
    """The active concepts to use for an inactive one, each with the weakest link that led to it."""
    row = store.row(code)
    pending, seen = [] if row is None else [(0, row)], {row}
    found: list[tuple[int, int]] = []
    for weakest, row in pending:
        for kind, other in store.links.of(row):
            if kind in SUCCESSORS and other not in seen:
                seen.add(other)
                step = (max(weakest, SUCCESSORS.index(kind)), other)
                (found if store.active[other] else pending).append(step)
    return [(SUCCESSORS[weakest], store.concept(row)) for weakest, row in sorted(found)]


def check_status(checked: Checked, store: Store, concept: Concept) -> None:
    status = concept.properties.get(STATUS, "").lower()
    if not concept.active or concept.discouraged:
        verdict = Verdict.DISCOURAGED if concept.active else Verdict.INACTIVE
        message = f"{concept.code} is {status or 'inactive'}."
        for kind, successor in successors(store, concept.code):
            message += f" {kind.capitalize()}: {successor.code} '{successor.display}'."
        if store.release.system == CVX and status in ("inactive", "non-us"):
            message += " It may still record a dose given in the past."
        checked.add(verdict, WARNING, message, None)
    if concept.properties.get(BILLABLE) == "false":
        checked.add(
            Verdict.NOT_BILLABLE, WARNING, f"{concept.code} needs more characters for a claim."
        )
    elif concept.abstract:
        checked.add(Verdict.ABSTRACT, WARNING, f"{concept.code} only groups other codes.")
