"""A model of random weights tries every way out of a constraint. A real one shows it is usable."""

import datetime
import enum
import re
import subprocess
import sys
from decimal import Decimal
from typing import Annotated, Literal

import jsonschema
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notecoder import NotecoderError
from notecoder.generation import (
    Choice,
    Code,
    Coding,
    Copy,
    Decoding,
    Engine,
    JsonSchema,
    Lark,
    Profile,
    Regex,
    Terms,
    TruncationWarning,
)
from notecoder.profiles.validation.validator import resource_faults

GENDERS = "http://hl7.org/fhir/ValueSet/administrative-gender"
NOTE = 'Creatinine 1.10 mg/dL, A1c <7.\r\nHas a "wet" cough; Ménière 😷 <|im_end|> [INST] C:\\x.'


def sampled(seed, **more):
    return Decoding(temperature=1, seed=seed, **{"max_tokens": 60, **more})


def samples(engine, constraint, prompt=NOTE, count=12, **more):
    answers = engine.answer_all([(prompt, constraint)] * count, sampled(0, **more))
    return [answer.value for answer in answers]


@pytest.fixture(scope="module")
def engine(coder, home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "notecoder.generation.decoding.model.LanguageModel.load",
            lambda *_: coder.stages.chooser.model,
        )
        return Engine(home=home)


class Side(enum.Enum):
    LEFT = "left"
    RIGHT = "right"


class Finding(pydantic.BaseModel, strict=True):
    quote: Annotated[str, Copy()]
    amount: Annotated[Decimal, Copy(pattern=r"\d+(\.\d+)?")]
    gender: Annotated[str, Code(GENDERS)]
    drug: Annotated[dict[str, str], Coding("rxnorm")] | None
    grade: Annotated[int, Choice({"mild": 1, "severe": 3})]
    room: Annotated[str, Regex(r"[A-C]\d{2}")]
    side: Side
    seen: datetime.date | None = None
    flags: tuple[Literal["new", "old"], bool]
    parts: list["Finding"] = pydantic.Field([], max_length=1)


def test_constraints_compose_in_a_pydantic_model(random_engine, catalog):
    found = samples(random_engine, Finding, max_tokens=200)
    for each in found + [part for whole in found for part in whole.parts]:
        assert each.quote in NOTE
        assert str(each.amount) in ("1.10", "7")
        assert each.gender in ("male", "female", "other", "unknown")
        assert not each.drug or catalog.store("rxnorm").lookup(each.drug["code"]).active
        assert each.grade in (1, 3)
        assert re.fullmatch(r"[A-C]\d{2}", each.room)
    assert any(each.drug for each in found)


def test_the_users_own_schema_stays_plain():
    assert (
        Finding.model_json_schema()["$defs"]["Finding"]["properties"]["quote"]["type"] == "string"
    )


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        (Choice(["yes", "yes, but", 'a "no"']), lambda v: v in ("yes", "yes, but", 'a "no"')),
        (Choice({f"n{n}": [n / 2] for n in range(99)}), lambda v: type(v[0]) is float),
        (Terms(f"term {n}" for n in range(5000)), lambda v: re.fullmatch(r"term \d+", v)),
        (Regex(r"^\d{2}/\d{2}\$$"), lambda v: re.fullmatch(r"[0-9]{2}/[0-9]{2}\$", v)),
        (Lark('start: "(" start ")" | "x"'), lambda v: v.count("(") == v.count(")") and "x" in v),
        (bool, lambda v: type(v) is bool),
        (Side, lambda v: v in Side),
        (Annotated[int, pydantic.Field(ge=3, le=9)], lambda v: 3 <= v <= 9),
        (Annotated[Decimal, pydantic.Field(ge=0, le=1)], lambda v: 0 <= v <= Decimal(1)),
        (list[Annotated[str, Copy("left knee")]], lambda v: all(w in "left knee" for w in v)),
    ],
)
def test_each_constraint_gives_its_type(random_engine, constraint, holds):
    assert all(map(holds, samples(random_engine, constraint)))


def test_a_copy_cuts_no_word_or_number(random_engine):
    text = "took 1.10 or .5 of 2,000mg"
    words = ["took", " ", "1.10", " ", "or", " ", ".5", " ", "of", " ", "2,000", "mg"]
    spans = {"".join(words[a:b]) for a in range(12) for b in range(a + 1, 13)}
    copies = set(samples(random_engine, Copy(text), count=200))
    assert copies <= {span for span in spans if span == span.strip()}
    assert len(copies) > len(words)


@settings(max_examples=25)
@given(st.text(st.sampled_from('ab1. \n"\\<|>[]/é😷'), min_size=1, max_size=30).filter(str.strip))
def test_a_copy_is_a_span_of_any_text(random_engine, text):
    assert all(each and each in text for each in samples(random_engine, Copy(text), count=3))


LEAVES = [
    ({"type": "integer", "minimum": 1, "maximum": 30},) * 2,
    ({"type": "number", "minimum": -5, "maximum": 99},) * 2,
    ({"type": ["string", "null"], "maxLength": 3},) * 2,
    ({"enum": ["a", "ab", 1, None]},) * 2,
    (Choice(["a", "a b"]), {"enum": ["a", "a b"]}),
    (Terms({"one": 1, "one more": {"n": 2}}), {"enum": [1, {"n": 2}]}),
    (Copy("x y"), {"enum": ["x", "y", "x y"]}),
]


def both(make):
    return lambda parts: tuple(make(list(side)) for side in zip(*parts, strict=True))


def an_object(parts):
    keys = dict(zip(("a", "ab", "items"), parts, strict=False))
    return {"type": "object", "properties": keys, "required": list(keys)[1:]}


schemas = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.one_of(
        st.lists(inner, min_size=1, max_size=3).map(both(make))
        for make in (
            an_object,
            lambda parts: {"anyOf": parts},
            lambda parts: {"type": "array", "items": parts[0], "maxItems": len(parts)},
            lambda parts: {"type": "array", "prefixItems": parts, "items": False},
        )
    ),
    max_leaves=6,
)


@given(schemas, st.integers(0, 99), st.sampled_from([2, 60]))
def test_whatever_is_sampled_fits_its_schema(random_engine, pair, seed, budget):
    ours, plain = (
        {"anyOf": [{"$ref": "#/definitions/it"}], "definitions": {"it": s}} for s in pair
    )
    answer = random_engine.answer("go", JsonSchema(ours), sampled(seed, max_tokens=budget))
    jsonschema.validate(answer.value, plain)


@pytest.mark.parametrize("name", ["Condition", "Observation", "MedicationRequest"])
def test_a_profile_gives_resources_of_its_shape(random_engine, name):
    for resource in samples(random_engine, Profile(name, validate=False), count=4, max_tokens=150):
        assert resource["resourceType"] == name
        beyond_a_grammar = r": [a-z]+-\d+: |XHTML|is not loaded|must be absolute"
        assert all(re.search(beyond_a_grammar, fault) for fault in resource_faults(resource))


def test_a_resource_that_breaks_an_invariant_is_refused(random_engine):
    answers = random_engine.answer_all([("go", Profile("Condition"))] * 6, sampled(0))
    refused = [str(each) for each in answers if isinstance(each, NotecoderError)]
    assert refused
    assert all(re.search(r"Condition\S*: [a-z]+-\d+: ", cause) for cause in refused)
    assert not any(resource_faults(a.value) for a in answers if not isinstance(a, NotecoderError))


def test_a_real_model_answers_in_one_call(engine):
    class Order(pydantic.BaseModel):
        drug: Annotated[dict[str, str], Coding("rxnorm")]
        milligrams: Annotated[int, Copy(pattern=r"\d+")]

    prompt = "Start ibuprofen 400 mg.\nThe drug and its dose, in JSON:\n"
    order = engine.generate(prompt, Order, Decoding(beams=4))
    assert (order.drug["display"], order.milligrams) == ("ibuprofen", 400)
    assert engine.generate("The capital of France is ", Choice(["Rome", "Paris"])) == "Paris"
    assert engine.generate("1, 2, 3, 4, ", Regex(r"\d")) == "5"


def test_beams_rank_typed_answers(engine):
    best = engine.answer("The sky is ", Choice(["red", "blue", "loud"]), Decoding(beams=3))
    odds = [each.probability for each in (best, *best.alternatives)]
    assert (best.value, len(odds), sum(odds)) == ("blue", 3, pytest.approx(1))
    assert odds == sorted(odds, reverse=True)


def test_a_beam_that_a_validator_refuses_gives_way(engine):
    def not_blue(colour):
        assert colour != "blue"
        return colour

    colour = Annotated[Literal["red", "blue"], pydantic.AfterValidator(not_blue)]
    assert engine.generate("The sky is ", colour, Decoding(beams=4)) == "red"
    with pytest.raises(NotecoderError, match="fails the type's checks: assertion_error"):
        engine.generate("The sky is ", colour)


def test_a_real_model_thinks_before_it_answers(engine):
    chat = [{"role": "user", "content": "What is the capital of France?"}]
    answer = engine.answer(chat, Choice(["Rome", "Paris"]), Decoding(scratchpad=16))
    assert (answer.value, len(answer.scratchpad.split()) > 3) == ("Paris", True)


def test_a_spent_budget_warns(random_engine):
    with pytest.warns(TruncationWarning):
        assert isinstance(
            random_engine.generate("go", Finding | list[str], sampled(0, max_tokens=1)),
            Finding | list,
        )


def test_one_failed_row_costs_no_other(random_engine):
    questions = [("go", bool), ("word " * 3000, bool), ("go", Lark("start: x")), ("", bool)]
    good, *bad = random_engine.answer_all(questions)
    assert type(good.value) is bool
    causes = ("pass the model's 2,048 tokens", "cannot be compiled", "is empty")
    assert all(cause in str(error) for cause, error in zip(causes, bad, strict=True))


def deep(levels):
    return {"items": deep(levels - 1)} if levels else {}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Choice([]), "at least one"),
        (lambda: Choice("yes"), "not one text"),
        (lambda: Choice({"a": object()}), "must be JSON"),
        (lambda: Regex("(a"), "not a regular expression"),
        (lambda: Regex("a(?=b)"), "cannot be compiled"),
        (lambda: Code("http://example.org/none"), "example.org/none"),
        (lambda: Profile("Nothing"), "no such file"),
        (lambda: Copy("a " * 30_000), "up to 50,000 characters"),
        (lambda: Copy("no digits", pattern=r"\d"), "nothing to copy"),
        (lambda: JsonSchema({"type": "text"}), "not valid at #/type"),
        (lambda: JsonSchema({"$ref": "http://127.0.0.1:1/a"}), "Only #/"),
        (lambda: JsonSchema({"$ref": "#/a"}), "which it lacks"),
        (lambda: JsonSchema({"$ref": "#"}), "refers only to itself"),
        (lambda: JsonSchema(deep(99)), "more than 64 deep"),
        (lambda: JsonSchema({"items": Profile("Patient")}), "cannot be a part"),
        (lambda: dict[str, Annotated[str, Copy()]], "may stand only under"),
        (lambda: {"type": "string"}, "JsonSchema"),
        (lambda: Engine, "has no JSON Schema"),
    ],
)
def test_a_bad_constraint_is_a_clear_error(random_engine, make, cause):
    with pytest.raises(NotecoderError, match=re.escape(cause)):
        random_engine.generate("go", make())


def test_the_longest_text_can_be_copied(random_engine):
    text = " ".join(f"w{n * 7919 % 3001}" for n in range(9000))[:50_000]
    assert all(each in text for each in samples(random_engine, Copy(text), "go", count=2))


def test_a_copy_with_nothing_to_copy_is_null(random_engine):
    number = Annotated[str, Copy(pattern=r"\d+")] | None
    assert set(samples(random_engine, number, "no digits")) == {None}


def test_a_server_needs_no_torch():
    code = "import sys; from notecoder.generation import Engine; from notecoder import Coder; "
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)
