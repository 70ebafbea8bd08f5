"""Validity comes from the mask, and owes nothing to the model."""

import numpy as np
import pytest
import simplejson

from notecoder.fhir.check import faults_of
from notecoder.generation.decoding.compiled import Compiled
from notecoder.generation.decoding.decoder import decode
from notecoder.generation.decoding.request import Request
from notecoder.generation.decoding.settings import Decoding
from notecoder.generation.decoding.vocabulary import Vocabulary
from notecoder.profiles.grammar.compiler import compile_resource
from notecoder.profiles.grammar.narrow import OPEN, narrow
from notecoder.profiles.grammar.nodes import Slot
from notecoder.terminologies.stores.concepts import coding_of
from support import hl7, parsed

COUNT = 1000
CODE = {"coding": Slot("code")}
DOSAGE = {"asNeededBoolean": OPEN, "timing": {"repeat": {"period": 1, "periodUnit": OPEN}}}
# Each code ranges over its whole value set, and each OPEN element over its whole definition.
OPEN_RESOURCES = [
    ("Condition", "problems", {"code": CODE, "clinicalStatus": OPEN, "onsetDateTime": OPEN}),
    ("Procedure", "procedures", {"code": CODE, "status": OPEN, "performedDateTime": OPEN}),
    ("AllergyIntolerance", "allergens", {"code": CODE, "clinicalStatus": OPEN, "category": OPEN}),
    (
        "FamilyMemberHistory",
        "problems",
        {"condition": {"code": CODE}, "status": OPEN, "bornDate": OPEN},
    ),
    (
        "MedicationStatement",
        "drugs",
        {"medicationCodeableConcept": CODE, "status": OPEN, "dosage": DOSAGE},
    ),
    (
        "MedicationRequest",
        "drugs",
        {"medicationCodeableConcept": CODE, "status": OPEN, "intent": OPEN},
    ),
    (
        "Observation",
        "tests",
        {"code": CODE, "status": OPEN, "valueQuantity": {"value": OPEN, "comparator": OPEN}},
    ),
    (
        "ServiceRequest",
        "procedures",
        {"code": CODE, "status": OPEN, "intent": OPEN, "priority": OPEN},
    ),
    ("Immunization", "vaccines", {"vaccineCode": CODE, "status": OPEN, "occurrenceDateTime": OPEN}),
]


def request(resource_type, value_set, evidence, tokenizer):
    store = value_set.store
    vocabulary = Vocabulary(
        lambda: value_set.constraint.term_trie(tokenizer),
        lambda row: coding_of(store.concept(row), store.release),
    )
    grammar = narrow(compile_resource(resource_type), {"resourceType": resource_type, **evidence})
    constraint = Compiled.of(tokenizer, grammar, {"code": vocabulary})
    return Request(f"Write a FHIR {resource_type} as JSON.\n", constraint)


@pytest.fixture(scope="module")
def requests(lexicon, random_model):
    kinds = [
        request(resource_type, getattr(lexicon, value_set), evidence, random_model.tokenizer)
        for resource_type, value_set, evidence in OPEN_RESOURCES
    ]
    return [kinds[number % len(kinds)] for number in range(COUNT)]


@pytest.fixture(scope="module")
def masked(requests, random_model):
    decoded = decode(random_model, requests, Decoding(temperature=1))
    return [simplejson.dumps(each.value) for each in decoded]


def assert_all_valid(documents, catalog):
    for document in documents:
        assert faults_of(parsed(document), catalog) == []


def test_every_resource_parses_validates_and_holds_active_codes(masked, catalog):
    assert len(set(masked)) > COUNT * 0.95
    assert_all_valid(masked, catalog)


def test_hl7s_validator_agrees(masked, tmp_path):
    files = [tmp_path / f"{number}.json" for number in range(COUNT)]
    for file, document in zip(files, masked, strict=True):
        file.write_text(document)
    assert hl7.errors(files, tmp_path) == []


def test_with_the_mask_off_the_same_check_fails(requests, random_model, catalog):
    tokenizer, random = random_model.tokenizer, np.random.default_rng(0)
    prompts = [tokenizer.encode(each.prompt) for each in requests[: len(OPEN_RESOURCES)]]
    written = [[] for _ in prompts]
    session = random_model.session("")
    for _ in range(100):
        paths = [session.root.then(a + b) for a, b in zip(prompts, written, strict=True)]
        for tokens, scores in zip(written, session.read(paths), strict=True):
            tokens.append(int((scores + random.gumbel(size=len(scores))).argmax()))
    for tokens in written:
        with pytest.raises(simplejson.JSONDecodeError):
            assert_all_valid([tokenizer.decode(tokens).decode(errors="replace")], catalog)


def test_the_check_refuses_a_made_up_code(masked, catalog):
    resource = parsed(masked[0])
    resource["code"]["coding"][0]["code"] += "0"
    assert faults_of(resource, catalog) == ["a code is not active in snomed"]
