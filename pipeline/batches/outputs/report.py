"""What `report.json` holds. It never holds note text."""

import json
from collections.abc import Iterable, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from notecoder.batches.outputs.drift import Drift, Figures
from notecoder.batches.outputs.records import Record
from notecoder.icd10cm.evidence import Setting
from notecoder.terminologies.stores.systems import UNII

FORMAT = 1
#: The parts that grow with the notes. They come last, and never stand in memory.
LISTS, SET_ASIDE = ("failures", "passed_over", "earlier_bundles"), "set_aside"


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
    #: False if the run was stopped before its last note.
    complete: bool = True
    notes_seen: int = 0
    #: With those that an earlier run finished.
    notes_coded: int = 0
    notes_unchanged: int = 0
    notes_failed: int = 0
    #: By reason.
    notes_skipped: dict[str, int] = {}
    totals: Counts = Counts()
    by_resource_type: dict[str, Counts] = {}
    #: Drugs that the RxNorm content lacks, and that have the code of an FDA substance.
    drugs_with_a_unii: int = 0
    meaning: Figures | None = None
    drift: Drift | None = None
    #: Each warning of the coded notes, with the number of notes that have it.
    warnings: dict[str, int] = {}
    versions: dict[str, Any] = {}
    #: As `--profile` named them, so that `review` can load the same.
    profiles_named: list[str] = []
    #: Whose rules `diagnoses.csv` follows, so that `review` can rebuild it.
    setting: Setting = "outpatient"
    seconds: dict[str, float] = {}

    def add(self, record: Record) -> None:
        self.notes_coded += 1
        for fact in record.facts:
            self.drugs_with_a_unii += fact.system == UNII
            for counts in (
                self.totals,
                self.by_resource_type.setdefault(fact.resource_type, Counts()),
            ):
                counts.facts += 1
                counts.coded += fact.code is not None
                counts.needs_review += fact.needs_review
        for warning in record.warnings:
            self.warnings[warning] = self.warnings.get(warning, 0) + 1

    def add_time(self, step: str, seconds: float) -> None:
        self.seconds[step] = round(self.seconds.get(step, 0.0) + seconds, 4)

    def write(
        self, file: Path, lists: Mapping[str, Iterable[Any]], set_aside: Iterable[tuple[str, Any]]
    ) -> None:
        parts: list[tuple[str, str, Iterable[str]]]
        parts = [(name, "[]", map(_line, lists[name])) for name in LISTS]
        parts.append((SET_ASIDE, "{}", (f"{_line(note)}: {_line(v)}" for note, v in set_aside)))
        with file.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            stream.write(self.model_dump_json(indent=2).removesuffix("\n}"))
            for name, brackets, lines in parts:
                stream.write(f',\n  "{name}": {brackets[0]}')
                stream.writelines(f"{',' * bool(at)}\n    {line}" for at, line in enumerate(lines))
                stream.write(f"\n  {brackets[1]}")
            stream.write("\n}\n")


def read_report(folder: Path) -> Report | None:
    """Its figures alone."""
    try:
        with (folder / "report.json").open(encoding="utf-8") as stream:
            head = "".join(takewhile(lambda line: not line.startswith(f'  "{LISTS[0]}"'), stream))
        return Report.model_validate_json(
            head.rstrip().removesuffix(",") + "}" * head.endswith(",\n")
        )
    except (OSError, UnicodeError, ValidationError):
        return None


def _line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
