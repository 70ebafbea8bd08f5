"""The result of coding one note."""

from functools import cached_property
from typing import TYPE_CHECKING

import simplejson
from pydantic import BaseModel, Field

from notecoder.extraction.facts import Fact, SetAside
from notecoder.fhir.highlights import as_html, note_text_of
from notecoder.icd10cm.evidence import Evidence

if TYPE_CHECKING:
    from fhir.resources.R4B.bundle import Bundle


class CodedNote(BaseModel, frozen=True, hide_input_in_errors=True):
    note_id: str
    facts: tuple[Fact, ...] = Field(repr=False)
    set_aside: tuple[SetAside, ...] = Field(repr=False)
    #: The Bundle as FHIR R4 JSON. Save or send this: it keeps each decimal's precision.
    bundle_json: str = Field(repr=False)
    #: Time spent in each step.
    seconds: dict[str, float]
    #: Why a Patient or the like claims no profile, or a fact only a general one.
    warnings: tuple[str, ...] = ()
    #: What the note says toward its encounter's list of diagnoses.
    evidence: tuple[Evidence, ...] | None = Field(default=None, repr=False)

    @cached_property
    def bundle(self) -> "Bundle":
        """The Bundle as typed objects, for reading.

        fhir.resources has no R4 classes. Its R4B ones have the same elements for these resources.
        """
        from fhir.resources.R4B.bundle import Bundle

        return Bundle.model_validate(simplejson.loads(self.bundle_json, use_decimal=True))

    def _repr_html_(self) -> str:
        """For notebooks."""
        return as_html(note_text_of(simplejson.loads(self.bundle_json)), self.facts)
