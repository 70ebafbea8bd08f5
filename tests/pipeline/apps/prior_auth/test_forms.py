import datetime
import json
import tarfile
from pathlib import Path

import jsonschema
import pytest
import simplejson
from hypothesis import given
from hypothesis import strategies as st

from notecoder import NotecoderError
from notecoder.apps.prior_auth.answers import Answer, Source, typed
from notecoder.apps.prior_auth.by_model import ONLY_THE_MODEL, ONLY_THE_RULES, ModelReader
from notecoder.apps.prior_auth.files import FormFiles
from notecoder.apps.prior_auth.filling import fill
from notecoder.apps.prior_auth.form import Form, Item, Value
from notecoder.apps.prior_auth.form_answers import FormAnswers, answerable, lines_of
from notecoder.apps.prior_auth.grammar import FormGrammar
from notecoder.apps.prior_auth.questionnaire import read_form
from notecoder.apps.prior_auth.response import response_of
from notecoder.apps.review.form_service import FormRequest, FormService
from notecoder.generation import Decoding, Engine, Server
from notecoder.profiles.export.json_schema import to_json_schema
from notecoder.profiles.grammar.accept import accepts
from support import ROOT, hl7, shared
from support.commands import run
from support.scripted import completion, scripted

DATA = ROOT / "data"
NOTE = Source(
    note="a",
    date=None,
    text=(DATA / "oxygen-note.txt").read_text(),
    url="urn:uuid:8e9f2bcd-acb8-5ed7-9c26-6fea06e4f2d2",
)
NOW = datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC)
FAULTS = {
    "hospital-bed": "STU3",
    "non-emergency": "STU3",
    "positive-airway": "STU3",
    "home-oxygen": "#gender",
}
TYPED = {
    "boolean": "yes",
    "date": "2024-03-01",
    "dateTime": "2024-03-01",
    "time": "10:00:00",
    "url": "urn:a",
}


def response(form, found):
    form_answers = FormAnswers(form=form, sources=(NOTE,), patient=None, authored=NOW, found=found)
    return response_of(form_answers, lines_of(form_answers))


def bare(value):
    """Without what the grammar leaves to code: evidence, labels and times."""
    if isinstance(value, dict):
        return {
            k: bare(v)
            for k, v in value.items()
            if k not in ("extension", "text", "meta", "authored")
        }
    return list(map(bare, value)) if isinstance(value, list) else value


def every_answer(form, pick=lambda options: options[0]):
    found = {}
    for item in answerable(form):
        options = list(item.options)
        if item.type == "boolean":
            options = [typed(item, "yes"), typed(item, "no")]
        elif not (item.is_closed or item.type in ("attachment", "reference")):
            options = options or [typed(item, TYPED.get(item.type, "1"))]
        if options and (value := pick(options)):
            found[item.link_id] = (Answer(value=value, note="a", quote="HPI", start=0),)
    return found


@pytest.fixture(scope="module")
def published(tmp_path_factory, catalog):
    folder = tmp_path_factory.mktemp("forms")
    packages = ("hl7.fhir.us.core-6.1.0.tgz", "hl7.fhir.us.davinci-dtr-2.0.1.tgz")
    for n, name in enumerate(
        ("questionnaires.tar.xz", "r4-examples.tar.xz", *(f"packages/{p}" for p in packages))
    ):
        with tarfile.open(shared(f"fhir/{name}")) as archive:
            members = [each for each in archive if "questionnaire" in each.name.lower()]
            archive.extractall(folder / str(n), members, filter="data")
    files = (each for each in sorted(folder.rglob("*.json")) if each.name[0] != ".")
    return {
        file: read_form(file, catalog.registry)
        for file in files
        if json.loads(file.read_bytes()).get("resourceType") == "Questionnaire"
    }


@pytest.mark.slow
def test_every_published_form_compiles_and_names_its_faults(published, lexicon):
    assert len(published) == 22
    for file, form in published.items():
        grammar = FormGrammar(form).grammar
        schema = jsonschema.Draft202012Validator(to_json_schema(grammar))
        for found in (
            every_answer(form),
            every_answer(form, lambda o: o[-1]),
            fill(form, [NOTE], lexicon, {}),
        ):
            written = bare(response(form, found))
            assert accepts(grammar, written), file.name
            schema.validate(json.loads(simplejson.dumps(written)))
        warnings = " ".join(form.warnings)
        assert "CQL" in warnings or file.parts[-3] != "questionnaires", file.name
        for start, fault in FAULTS.items():
            assert fault in warnings or not file.name.startswith(start), warnings


@pytest.fixture(scope="module")
def form(catalog):
    return read_form(DATA / "oxygen-form.json", catalog.registry)


@given(st.randoms(use_true_random=False))
def test_the_grammar_takes_any_way_of_answering(form, random):
    found = every_answer(form, lambda options: random.choice([*options, None]))
    assert accepts(FormGrammar(form).grammar, bare(response(form, found)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"code": "copd"', '"code": "other"'),
        ('"valueBoolean": true', '"valueString": "true"'),
        (
            '"edema", "answer": [{"valueBoolean": true}',
            '"edema", "answer": [{"valueBoolean": false}',
        ),
        ('"apnea", "answer": [', '"apnea", "answer": [{"valueBoolean": true}, '),
        ('{"linkId": "member", "answer": [{"valueString": "1"}]}, ', ""),
    ],
    ids=["option", "type", "enableWhen", "repeats", "required"],
)
def test_the_grammar_refuses_what_the_form_forbids(form, old, new):
    text = simplejson.dumps(bare(response(form, every_answer(form))) | {"status": "completed"})
    grammar = FormGrammar(form).grammar
    assert [accepts(grammar, json.loads(each)) for each in (text, text.replace(old, new))] == [
        True,
        False,
    ]


def answers_to(lexicon, question, kind, *texts, options=()):
    choices = tuple(Value.of("valueString", each) for each in options)
    item = Item(
        link_id="1", type=kind, text=question, options=choices, repeats="all that" in question
    )
    sources = [
        Source(note=str(n), date=datetime.date(2020 + n, 1, 1), text=t) for n, t in enumerate(texts)
    ]
    found = fill(Form(url=None, title="", items=(item,)), sources, lexicon, {}).get("1", ())
    assert all(
        texts[int(each.note)].startswith(each.quote, each.start) and each.quote for each in found
    )
    return [each.value.label for each in found]


@pytest.mark.parametrize(
    ("question", "kind", "notes", "expected"),
    [
        ("Does the member have heart failure?", "boolean", "Has CHF.", "Yes"),
        ("Does the member have heart failure?", "boolean", "No heart failure.", "No"),
        ("Does the member have heart failure?", "boolean", "Has asthma.", None),
        ("Does the member have heart failure?", "boolean", "Father had heart failure.", None),
        ("Does the member have heart failure?", "boolean", "Possible heart failure.", None),
        ("Is the member free of heart failure?", "boolean", "Has heart failure.", None),
        ("Family history of diabetes?", "boolean", "Mother has diabetes.", "Yes"),
        ("Bowel or bladder dysfunction?", "boolean", "Bowel sounds are heard.", None),
        ("Previous fracture?", "boolean", "Has a fracture.", None),
        ("Has the member had a cough?", "boolean", "Has a cough.|Denies cough.", "Yes"),
        ("Systolic blood pressure", "integer", "BP 142/80.", "142"),
        ("Is the patient taking an anticoagulant?", "boolean", "Not on warfarin.", None),
        ("Has the patient ever used insulin?", "boolean", "She is not taking insulin.", None),
        ("Has the patient had a stroke?", "boolean", "No recent stroke.", None),
        ("Does the patient have diabetes?", "boolean", "No gestational diabetes.", None),
        ("Is the patient taking metformin?", "boolean", "Allergies: metformin.", None),
        ("Is the patient taking metformin?", "boolean", "Metformin was discontinued.", None),
        ("Smoker?", "boolean", "Non-smoker.", None),
        ("Type 1 diabetes?", "boolean", "Type 2 diabetes for 1 year.", None),
        ("Left knee pain?", "boolean", "Right knee pain, left hip is fine.", None),
        ("Hypertension?", "boolean", "Has pulmonary hypertension.", None),
        ("Fever, cough, and dyspnea?", "boolean", "Reports cough. Denies fever.", None),
        ("Date of birth", "date", "She gave birth on 2024-03-14.", None),
        ("Date of diagnosis of COPD", "date", "Seen on 2024-03-14 for COPD.", None),
        ("Date of last echocardiogram", "date", "Echocardiogram scheduled for 2027-03-14.", None),
        ("Is gait abnormal?", "boolean", "Not a normal gait.", None),
        ("Is gait abnormal?", "boolean", "Normal gait.", "No"),
        ("Shortness of breath?", "boolean", "Denies dyspnea at rest.", None),
        ("Partial pressure of oxygen (PO2)", "quantity", "SpO2 87%.", None),
        ("Fever or chills?", "boolean", "Denies fever.", None),
        ("Fever or chills?", "boolean", "Denies fever and chills.", "No"),
        ("Unexplained weight loss?", "boolean", "Denies weight loss.", "No"),
        ("Unexplained weight loss?", "boolean", "Reports weight loss.", None),
        ("Has an MRI been obtained?", "boolean", "Plan: Order an MRI.", None),
        ("Currently has a cough?", "boolean", "Has a cough.|Denies cough.", "No"),
        ("Is the BMI at least 30?", "boolean", "BMI 29.5.", "No"),
        ("Most recent HbA1c (%)", "decimal", "A1c 9.1%.|A1c 7.20%. Hemoglobin 13 g/dL.", "7.20"),
        ("Weight (kg)", "decimal", "Weight 180 lb.", None),
        ("Weight", "integer", "Weight 80.5 kg.", None),
        ("Pain score (0-10)", "integer", "Rates her pain 7/10.", "7"),
        ("Date of last colonoscopy", "date", "Colonoscopy on 03/25/2021.", "2021-03-25"),
        ("Date of last colonoscopy", "date", "Colonoscopy on 03/04/2021.", None),
        ("Requested drug name", "string", "Takes aspirin. Plan: Start metformin.", "metformin"),
        ("Referring clinic", "string", "Referring clinic: North Ward\nHas asthma.", "North Ward"),
    ],
)
def test_only_what_the_notes_say_is_answered(lexicon, question, kind, notes, expected):
    assert answers_to(lexicon, question, kind, *notes.split("|")) == [expected] * bool(expected)


def test_options_are_chosen_by_their_own_clause(lexicon):
    note = "Negative Lachman, positive McMurray. Tried naproxen. Plan: Start physical therapy."
    results, measures = ("Positive", "Negative"), ("NSAID", "Physical therapy", "Brace")
    assert answers_to(lexicon, "Lachman test", "choice", note, options=results) == ["Negative"]
    assert answers_to(lexicon, "McMurray test", "choice", note, options=results) == ["Positive"]
    assert answers_to(lexicon, "Tried (all that apply)", "choice", note, options=measures) == [
        "NSAID"
    ]


def test_a_model_s_answer_needs_a_quote_of_the_notes(form, lexicon, random_engine, home):
    def reply(body):
        question = body["messages"][-1]["content"].rpartition("Question:")[2]
        quotes = {"mobile": "Walks about the house", "apnea": "Snores loudly"}
        return completion(
            [{"quote": q, "answer": "Yes"} for word, q in quotes.items() if word in question]
        )

    with scripted(reply) as (url, _):
        engine = Engine("m", server=Server("vllm", url), home=home)
        found = fill(form, [NOTE], lexicon, {}, ModelReader(engine, Decoding(), form, [NOTE]))
    assert "apnea" not in found
    assert [(found[key][0].quote, found[key][0].doubt) for key in ("mobile", "edema")] == [
        ("Walks about the house", ONLY_THE_MODEL),
        ("No edema.", ONLY_THE_RULES),
    ]
    reader = ModelReader(random_engine, Decoding(temperature=1, max_tokens=300), form, [NOTE])
    found = fill(form, [NOTE], lexicon, {}, reader)
    assert accepts(FormGrammar(form).grammar, bare(response(form, found)))
    assert all(
        NOTE.text.startswith(e.quote, e.start) for answers in found.values() for e in answers
    )


@pytest.fixture
def authorize(coder, home, tmp_path, monkeypatch):
    monkeypatch.setattr("notecoder.batches.runs.worker.make_coder", lambda _: coder)

    def command(old="", new="", notes=DATA / "oxygen-note.txt"):
        (tmp_path / "request.yaml").write_text(
            (DATA / "request.yaml").read_text().replace(old, new)
        )
        options = ("--form", DATA / "oxygen-form.json", "--request", tmp_path / "request.yaml")
        return run(home, "prior-auth", notes, *options, "-o", tmp_path / "out")

    command.files = FormFiles(tmp_path / "out")
    return command


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("  birth_date: 1950-01-31\n", "", "patient.birth_date"),
        ("1234567893", "1234567890", "provider.npi"),
        ("category: X12-1365", "category:", "services.0.category"),
        ("answers:", "diagnoses: [J44]\nanswers:", "J44 is no billable code"),
    ],
)
def test_what_the_request_lacks_is_named_and_never_made_up(authorize, old, new, named):
    result = authorize(old, new)
    assert (result.exit_code, named in result.stderr) == (1, True), result.output
    assert (authorize.files.response.exists(), authorize.files.request.exists()) == (True, False)


def test_a_reviewer_s_answer_holds_while_what_they_saw_does(authorize, tmp_path):
    note = tmp_path / "oxygen-note.txt"
    authorize()
    service = FormService(tmp_path / "out")
    for key in ("member", "edema", "saturation"):
        service.act(
            FormRequest(
                revision=service.view()["revision"], reviewer="a", action="confirm", key=key
            )
        )
    note.write_text("Amended.\n" + NOTE.text.replace("87%", "88%"))
    assert (
        "check again: member, saturation" in authorize("member: M001", "member: M002", note).stderr
    )
    states = {item["key"]: item["state"] for item in service.view()["items"]}
    assert [states[key] for key in ("member", "edema", "saturation")] == [
        "given",
        "confirmed",
        "review",
    ]
    assert "another form or patient" in authorize(notes=note.rename(tmp_path / "other.txt")).stderr


def test_notes_of_two_patients_are_refused(authorize, tmp_path):
    (tmp_path / "two.csv").write_text("mrn,text\n1,Has COPD.\n2,No edema.")
    assert "several patients" in authorize(notes=tmp_path / "two.csv").stderr


def test_a_form_that_cannot_be_read_says_where(tmp_path, catalog):
    (tmp_path / "a.json").write_text('{"resourceType": "Questionnaire", "item": [{"linkId": "7"}]}')
    with pytest.raises(NotecoderError, match=r"a\.json: item 7 is not valid"):
        read_form(tmp_path / "a.json", catalog.registry)


def test_a_sheet_of_format_1_opens():
    form_answers = FormFiles(Path(__file__).with_name("out-of-format-1")).form_answers()
    assert [line.state for line in lines_of(form_answers)][:3] == ["given", None, "review"]


@pytest.mark.slow
def test_responses_and_the_request_pass_hl7_s_validator(authorize, published, lexicon, tmp_path):
    result = authorize("answers:", "attach_notes: true\nanswers:")
    assert "Does the patient have sleep apnea?" in result.stdout
    claim = json.loads(authorize.files.request.read_text())["entry"][0]["resource"]
    codes = [each["diagnosisCodeableConcept"]["coding"][0]["code"] for each in claim["diagnosis"]]
    assert (codes, len(claim["supportingInfo"])) == (["J44.9", "R09.02"], 4)
    files, forms = [authorize.files.response, authorize.files.request], tmp_path / "forms"
    forms.mkdir()
    (forms / "own.json").write_bytes((DATA / "oxygen-form.json").read_bytes())
    for file, form in published.items():
        if form.url and not file.name.startswith(tuple(FAULTS)):
            (forms / file.name).write_bytes(file.read_bytes())
            for name, found in (
                ("all", every_answer(form)),
                ("found", fill(form, [NOTE], lexicon, {})),
            ):
                files.append(tmp_path / f"{name}-{file.name}")
                files[-1].write_text(simplejson.dumps(response(form, found)))
    assert (
        hl7.errors(files, tmp_path, shared(hl7.US_CORE_3), shared(hl7.PAS), *forms.iterdir()) == []
    )
