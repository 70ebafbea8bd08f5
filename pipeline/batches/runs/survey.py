"""Reads every source into the spool, and settles which notes are to be coded."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from notecoder.batches.outputs.folder import OutputFolder, name_of
from notecoder.batches.outputs.records import Record
from notecoder.batches.runs.options import Options
from notecoder.batches.runs.spool import FAILED, SKIPPED, TO_CODE, Current, Spool
from notecoder.batches.runs.versions import EARLIER, NO_TEXT, Version, judge
from notecoder.extraction.note import Note, NoteError, checked_note
from notecoder.fhir.links import link_of
from notecoder.sources.fhir_server import notes_on_server
from notecoder.sources.found import Found, PassedOver, Status
from notecoder.sources.reading import SUFFIXES, Reader
from notecoder.sources.walk import File

PASSED_OVER, REPLACED = "passed_over", "replaced"
_OTHER_PATIENT = (
    "the folder has a note with this id for another patient. "
    "Use another folder, or --force if the patient was corrected"
)


def survey(files: Iterable[File], options: Options, spool: Spool) -> None:
    for found in _found(files, options, spool):
        if isinstance(found, PassedOver):
            spool.is_new(PASSED_OVER, found.place)
        elif not (found.id or found.fault):
            spool.add_skipped(found, NO_TEXT)
        else:
            spool.add(found, _note(found, options))


def _found(files: Iterable[File], options: Options, spool: Spool) -> Iterator[Found | PassedOver]:
    columns = {str(role): name for role, name in options.columns.items()}
    reader = Reader(columns, options.date_order, options.encoding)
    for file in files:
        if spool.is_new("files", f"{file.is_named and file.suffix not in SUFFIXES}:{file.key}"):
            yield from reader.notes_in(file)
    for url in dict.fromkeys(options.fhir):
        yield from notes_on_server(url, options.access)


def _note(found: Found, options: Options) -> Note | None:
    """None if it has no text or a fault, which is then set."""
    try:
        if not found.patient:
            found.patient, found.encounter = options.patient, found.encounter or options.encounter
        links = {"patient": found.patient, "encounter": found.encounter, "origin": found.origin}
        link_of(found.patient, "Patient")
        link_of(found.encounter, "Encounter")
        if found.text is None or found.fault:
            return None
        if not isinstance(found.text, str):
            raise NoteError("malformed: its text is not a string")
        return checked_note(found.id, found.text, found.date or options.date, found.type, **links)
    except NoteError as error:
        found.fault = found.fault or str(error)
        return None


class Settlement:
    """Compares versions, within the run and with what the folder holds from earlier runs."""

    def __init__(self, spool: Spool, folder: OutputFolder, staging: Path, options: Options) -> None:
        self._spool, self._folder, self._staging, self._options = spool, folder, staging, options

    def settle(self) -> None:
        for notes in self._spool.sharing_an_id():
            verdict = judge(notes, self._options.include)
            self._spool.record(verdict)
            if (
                verdict.current
                and verdict.skipped.get(verdict.current.number) == verdict.current.status
            ):
                self._withdraw(verdict.current)
        for former, by, patient in self._spool.renamings():
            if (stored := self._folder.record(name_of(former))) and not stored.is_withdrawn:
                self._replace(former, by, patient)
        for replaced, by, patient in self._spool.replacements():
            self._replace(replaced, by, patient)
        for note in () if self._options.force else self._spool.current(TO_CODE):
            earlier = self._folder.record(note.name)
            if (
                earlier
                and not earlier.is_withdrawn
                and len({earlier.patient, note.patient} - {None}) > 1
            ):
                self._spool.mark(note.number, FAILED, _OTHER_PATIENT)
            elif earlier and earlier.replaced_by and earlier.patient == note.patient:
                self._spool.mark(note.number, SKIPPED, REPLACED)
            elif earlier and _is_later(earlier, note):
                self._spool.mark(note.number, SKIPPED, EARLIER)

    def _withdraw(self, note: Version) -> None:
        name = name_of(note.id)
        earlier = self._folder.record(name)
        if earlier and (_is_later(earlier, note) or not _may_be_one(earlier, note.patient)):
            return
        # One that was coded though superseded is no more withdrawn now than it was then.
        was_current = earlier is not None and earlier.status != Status.SUPERSEDED
        if (note.status == Status.IN_ERROR or was_current) and not (
            earlier and earlier.replaced_by
        ):
            patient = note.patient or (earlier.patient if earlier else None)
            record = Record(note=note.id, patient=patient, status=note.status, version=note.version)
            self._folder.withdraw(record, self._staging)

    def _replace(self, replaced: str, by: str, patient: str | None) -> None:
        self._spool.skip_replaced(replaced, patient, REPLACED)
        earlier = self._folder.record(name_of(replaced))
        if earlier is None or earlier.patient == patient:
            record = Record(
                note=replaced, patient=patient, status=Status.SUPERSEDED, replaced_by=by
            )
            self._folder.withdraw(record, self._staging)


def _may_be_one(earlier: Record, patient: str | None) -> bool:
    return patient is None or earlier.patient == patient


def _is_later(earlier: Record, note: Version | Current) -> bool:
    """Files can arrive out of order."""
    is_known = earlier.patient == note.patient and earlier.version and note.version
    return bool(is_known and (earlier.version or "") > (note.version or ""))
