"""An encounter's ordered list of diagnoses, from its notes' evidence. It needs no model."""

from collections.abc import Sequence

from pydantic import BaseModel

from notecoder.icd10cm.evidence import Noted, Setting, standing_evidence
from notecoder.terminologies.stores.store import Store


class Diagnosis(BaseModel, frozen=True, hide_input_in_errors=True):
    code: str
    title: str
    #: The id of the note that is quoted. `quote` is its text from `start` to `end`.
    note: str
    quote: str
    start: int
    end: int
    #: The reference of the fact behind it, if there is one.
    fact: str | None = None
    #: The section of the guidelines that puts this code here, and its gist.
    rule: str
    review_reasons: tuple[str, ...] = ()
    #: What to ask the clinician, where the note lacks what a better code needs.
    question: str = ""

    @property
    def needs_review(self) -> bool:
        return bool(self.review_reasons)


def diagnoses_of(notes: Sequence[Noted], setting: Setting, store: Store) -> list[Diagnosis]:
    """The first is the first-listed or principal diagnosis. Each code is billable in the store."""
    found: dict[str, Diagnosis] = {}
    for noted in notes:
        for each in standing_evidence(noted):
            if each.code not in found and (concept := store.lookup(each.code)):
                found[each.code] = Diagnosis(
                    **each.model_dump(include={"code", "quote", "start", "end", "fact"}),
                    title=concept.display,
                    note=noted.note,
                    rule="IV.G" if setting == "outpatient" else "III",
                    review_reasons=each.doubts,
                )
    return list(found.values())
