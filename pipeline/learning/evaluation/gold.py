"""Labelled notes from files: JSONL, CSV, brat or reference Bundles."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from notecoder.common.archives import File, Unpacker
from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.common.progress import no_progress
from notecoder.common.tables import TABLE_SUFFIXES, cell_text, heading, read_tables
from notecoder.extraction.note import checked_note
from notecoder.learning.evaluation import from_bundle
from notecoder.learning.evaluation.brat import facts_of_brat
from notecoder.learning.evaluation.claims import (
    DETAILS,
    KINDS,
    STATUSES,
    Claim,
    LabelledNote,
    context_of,
    detail_text,
)
from notecoder.sources import documents, walk
from notecoder.terminologies.stores.systems import known_system

_TYPES = {name.casefold(): name for name in KINDS}
#: Gives the text of the note with an id.
_Texts = Callable[[str], str]


class _LabelError(ValueError):
    """Its message names what is wrong, and holds no note text."""


def read_gold(path: Path, notes: Path | None) -> list[LabelledNote]:
    """`notes` is a folder with the texts that the labels do not hold. By default, their own."""
    folder = notes or (path if path.is_dir() else path.parent)
    found: dict[str, list[walk.File]] = {}

    def text_of(note_id: str) -> str:
        for file in () if found else walk.files_at([str(folder)]):
            if file.is_named or file.suffix in walk.TEXT_SUFFIXES:
                found.setdefault(file.stem, []).append(file)
        if note_id not in found:
            raise _LabelError(f"{folder} has no note '{note_id}'. Name its folder with --notes")
        file, *others = found[note_id]
        if others:
            raise _LabelError(f"{file.place} has the same id as {others[0].place}: rename one")
        try:
            return checked_note(
                note_id, documents.text_of(file.read(documents.MAX_BYTES), documents.PLAIN)
            ).text
        except NotecoderError as error:
            raise _LabelError(f"the note '{note_id}': {error}") from None

    with ExitStack() as stack:
        files = Unpacker(stack, no_progress).files(path)
        labelled = [note for file in files for note in _read(file, text_of)]
    if not labelled:
        raise NotecoderError(f"{path}: holds no labels as JSONL, CSV, brat (.ann) or Bundles.")
    return labelled


def _read(file: File, text_of: _Texts) -> Iterator[LabelledNote]:
    if file.name.endswith((".jsonl", ".ndjson")):
        for number, line in enumerate(file.text().split("\n"), 1):
            with _at(f"{file.place}, line {number}"):
                yield from [_record(json.loads(line), str(number), text_of)] if line.strip() else []
    elif file.name.endswith(".json"):
        with _at(file.place):
            yield _record(json.loads(file.text()), file.path.stem, text_of)
    elif file.name.endswith(".ann"):
        with _at(file.place):
            note = _record({"facts": facts_of_brat(file.text())}, file.path.stem, text_of)
        yield note
    elif file.name.endswith(TABLE_SUFFIXES):
        yield from _table(file, text_of)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise NotecoderError(f"{place}: not JSON ({error.msg}).") from None
    except _LabelError as error:
        raise NotecoderError(f"{place}: {error}.") from None
    except KeyError as error:
        raise NotecoderError(f"{place}: {error} is missing.") from None
    except (ValueError, TypeError, AttributeError, IndexError, RecursionError):
        raise NotecoderError(
            f"{place}: not labels in a form that docs/accuracy.md gives."
        ) from None


def _record(record: Json, name: str, text_of: _Texts) -> LabelledNote:
    if record.get("resourceType") == "Bundle":
        text = from_bundle.text_of(record) or text_of(name)
        return LabelledNote(name, text, [claim for _, claim in from_bundle.claims_of(record)])
    note_id = str(record.get("id", name))
    text = record.get("text") or text_of(note_id)
    return LabelledNote(note_id, text, [_claim(fact, text) for fact in record["facts"]])


def _claim(fact: Json, text: str) -> Claim:
    resource_type = _TYPES.get(fact["resource_type"].casefold())
    if resource_type is None:
        raise _LabelError(f"a resource type must be one of {', '.join(KINDS)}")
    spans = tuple((int(start), int(end)) for start, end in fact.get("spans", []))
    if any(not 0 <= start < end <= len(text) for start, end in spans):
        raise _LabelError(f"a span lies outside the note's {len(text):,} characters")
    status = (fact.get("status") or "active").casefold()
    if status not in STATUSES and resource_type != "FamilyMemberHistory":
        raise _LabelError(f"a status must be one of {', '.join(STATUSES)}")
    named = {
        (known_system(each["system"]) or each["system"], str(each["code"])): each.get("display")
        for each in fact.get("codes", ())
    }
    codes = tuple(named) if "codes" in fact else None
    if not spans and not codes:
        raise _LabelError("a fact needs a span or a code")
    details = {
        name: detail_text(fact[name]) for name in DETAILS if fact.get(name) not in (None, "")
    }
    optional = str(fact.get("optional")).casefold() == "true"
    displays = {code: str(display) for code, display in named.items() if display}
    context = context_of(resource_type, status)
    return Claim(resource_type, context, spans, codes, details, optional, displays=displays)


def _is_header(cells: Sequence[str]) -> int:
    return int({"note", "resource type"} <= set(map(heading, cells)))


def _table(file: File, text_of: _Texts) -> Iterator[LabelledNote]:
    """The columns are those of codes.csv, so that a corrected one is gold."""
    notes: dict[str, LabelledNote] = {}
    for table in read_tables(file.read(), file.place, _is_header):
        names = [heading(cell).replace(" ", "_") for cell in table.header or ()]
        if not names and file.named:
            raise NotecoderError(f"{table.place}: needs the columns note and resource_type.")
        for number, cells in table.rows if names else ():
            row = dict(zip(names, map(cell_text, cells), strict=False))
            if any(row.values()):
                with _at(f"{table.place}, row {number}"):
                    if row["note"] not in notes:
                        notes[row["note"]] = LabelledNote(row["note"], text_of(row["note"]), [])
                    notes[row["note"]].claims.append(
                        _claim(_fact_of_row(row), notes[row["note"]].text)
                    )
    yield from notes.values()


def _fact_of_row(row: dict[str, str]) -> Json:
    fact: Json = {**row, "spans": [(row["start"], row["end"])] if row.get("start") else []}
    if "code" in row:
        fact["codes"] = (
            [{"system": row["system"], "code": row["code"], "display": row.get("display")}]
            if row["code"]
            else []
        )
    return fact
