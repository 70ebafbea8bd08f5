"""Codes one patient's notes, fills the form from them, and builds the request."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import simplejson

from notecoder.authorization.answers import AnswerError, Source
from notecoder.authorization.details import Request, read_request
from notecoder.authorization.diagnoses import CodedSource, diagnoses_of
from notecoder.authorization.files import FormFiles
from notecoder.authorization.filling import Answers, fill, given_answers
from notecoder.authorization.form import Form
from notecoder.authorization.pas import request_of
from notecoder.authorization.questionnaire import read_form
from notecoder.authorization.sheet import Sheet, lines_of, with_edits_of
from notecoder.batches.batch import Outcome, batch_of
from notecoder.batches.options import Coding, Options
from notecoder.batches.plain import code_in_a_loop
from notecoder.decisions.ledger import DOCUMENT
from notecoder.decisions.placing import Coded
from notecoder.defaults import default_home
from notecoder.finding.lexicon import Lexicon
from notecoder.outputs.folder import OutputFolder, name_of
from notecoder.outputs.records import Record
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.errors import NotecoderError

MOST_NOTES = 500


@dataclass(frozen=True)
class Filled:
    sheet: Sheet
    files: FormFiles
    coding: Outcome
    #: What the request's file must still give.
    lacking: list[str]


def fill_form(
    paths: Sequence[str], form_file: Path, request_file: Path | None, out: Path, options: Options
) -> Filled:
    catalog, files = Catalog(default_home()), FormFiles(out)
    form = read_form(form_file, catalog.registry)
    request = (
        read_request(request_file)
        if request_file
        else Request(details=None, lacking=[], answers={})
    )
    try:
        given = given_answers(form, request.answers)
    except AnswerError as error:
        raise NotecoderError(f"{request_file}: {error}") from None
    with batch_of(paths, out, options) as batch:
        patient = _only_patient(batch.patients(), batch.report.notes_seen)
        coding = code_in_a_loop(batch)
        notes = [_coded_source(OutputFolder(out), record) for record in batch.records()]
    if not notes:
        causes = [f"{each.file}: {each.cause}" for each in coding.first_failures[:1]]
        raise NotecoderError(f"No note can be used. {''.join(causes) or 'All were skipped'}.")
    sources = tuple(each.source for each in notes)
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    found = _answers(form, sources, catalog, given, options.coding)
    with files.locked():
        earlier = files.sheet()
        sheet = Sheet(
            form=form,
            sources=sources,
            patient=patient,
            authored=now,
            found=found,
        )
        if earlier and earlier.edits:
            _check_folder(earlier, sheet, out)
            sheet = with_edits_of(earlier, sheet)
        sheet, lacking = _with_request(sheet, request, notes, catalog)
        files.save(sheet)
    return Filled(sheet, files, coding, lacking)


def _only_patient(patients: Sequence[str], notes: int) -> str | None:
    if len(patients) > 1:
        raise NotecoderError("The notes are of several patients. Give one patient's.")
    if notes > MOST_NOTES:
        raise NotecoderError(f"A form is filled from up to {MOST_NOTES} notes.")
    return patients[0] if patients else None


def _check_folder(earlier: Sheet, sheet: Sheet, out: Path) -> None:
    shared = {each.note for each in earlier.sources} & {each.note for each in sheet.sources}
    is_one_patient = earlier.patient == sheet.patient and (sheet.patient or shared)
    if earlier.form.items != sheet.form.items or not is_one_patient:
        raise NotecoderError(
            f"{out}: has reviewed answers for another form or patient. Use another folder."
        )


def _coded_source(folder: OutputFolder, record: Record) -> CodedSource:
    coded = Coded(folder.bundle_file(name_of(record.note)).read_bytes(), record.facts, record.date)
    source = Source(
        note=record.note, date=record.date, text=coded.text or "", url=coded.urls[DOCUMENT]
    )
    return CodedSource(source, record.facts, coded.resources)


def _answers(
    form: Form, sources: Sequence[Source], catalog: Catalog, given: Answers, coding: Coding
) -> Answers:
    model = None
    if coding.mode == "whole-note":
        from notecoder.authorization.by_model import ModelReader
        from notecoder.generation.engine import Engine

        arguments = coding.arguments()
        engine = Engine(coding.model, server=arguments["server"])
        model = ModelReader(engine, arguments["decoding"], form, sources)
    return fill(form, sources, Lexicon(catalog), given, model)


def _with_request(
    sheet: Sheet, request: Request, notes: Sequence[CodedSource], catalog: Catalog
) -> tuple[Sheet, list[str]]:
    if (details := request.details) is None:
        return sheet, request.lacking
    answers = [answer for line in lines_of(sheet) for answer in line.answers]
    diagnoses = diagnoses_of(details.diagnoses, notes, answers, catalog.store("icd10cm"))
    if diagnoses.lacking:
        return sheet, diagnoses.lacking
    documents = [each.resources[each.source.url] for each in notes if details.attach_notes]
    bundle = simplejson.dumps(request_of(details, diagnoses.found, documents, sheet.authored))
    return sheet.model_copy(
        update={"request": bundle, "warnings": (*sheet.warnings, *diagnoses.warnings)}
    ), []
