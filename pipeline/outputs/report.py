"""What `report.json` holds. It never holds note text."""

from typing import Any

from pydantic import BaseModel

from notecoder.bundles.coded_note import CodedNote
from notecoder.coding.facts import SetAside

FORMAT = 1


class Counts(BaseModel):
    facts: int = 0
    coded: int = 0
    needs_review: int = 0


class Failure(BaseModel):
    note: str
    file: str
    cause: str


class Report(BaseModel):
    #: Of the whole output folder.
    format: int = FORMAT
    notes_seen: int = 0
    notes_coded: int = 0
    totals: Counts = Counts()
    by_resource_type: dict[str, Counts] = {}
    failures: list[Failure] = []
    #: Files in the input folders that are not text by their suffix.
    passed_over: list[str] = []
    #: Ids of Bundles that an earlier run left in the folder. `codes.csv` does not cover them.
    earlier_bundles: list[str] = []
    #: By note: mentions that state no fact about the patient.
    set_aside: dict[str, list[SetAside]] = {}
    #: Each warning of the coded notes, with the number of notes that have it.
    warnings: dict[str, int] = {}
    versions: dict[str, Any] = {}
    seconds: dict[str, float] = {}

    def add(self, coded: CodedNote) -> None:
        self.notes_coded += 1
        for fact in coded.facts:
            for counts in (
                self.totals,
                self.by_resource_type.setdefault(fact.resource_type, Counts()),
            ):
                counts.facts += 1
                counts.coded += fact.code is not None
                counts.needs_review += fact.needs_review
        for warning in coded.warnings:
            self.warnings[warning] = self.warnings.get(warning, 0) + 1
        if coded.set_aside:
            self.set_aside[coded.note_id] = list(coded.set_aside)
        for step, seconds in coded.seconds.items():
            self.add_time(step, seconds)

    def add_time(self, step: str, seconds: float) -> None:
        self.seconds[step] = round(self.seconds.get(step, 0.0) + seconds, 4)
