"""Random small grammars: each export allows just what the grammar does."""

import json
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from notecoder.profiles.grammar.accept import accepts
from notecoder.profiles.grammar.nodes import Array, Fixed, Grammar, Member, Mixed, Object, Pattern
from notecoder.profiles.grammar.primitives import primitive
from support import commands, engines

COUNTS = st.sampled_from([(0, 1), (0, None), (1, 1), (1, 2), (2, None)])


@pytest.mark.parametrize("engine", engines.ENGINES)
@settings(max_examples=25)
@given(
    st.tuples(COUNTS, COUNTS, COUNTS),
    st.sampled_from([(1, None), (2, 4), (4, None)]),
    st.booleans(),
)
def test_slices_are_counted(engine, counts, limits, ordered):
    parts = tuple(Array(Fixed(letter), *each) for letter, each in zip("abc", counts, strict=True))
    grammar = Grammar(Mixed(parts, *limits, ordered and engine != "JSON Schema"))
    arrays = [list(each) for size in range(6) for each in product("abc", repeat=size)]
    if allowed := [each for each in arrays if accepts(grammar, each)]:
        assert list(filter(engines.ENGINES[engine](grammar), arrays)) == allowed


@pytest.mark.parametrize("engine", engines.ENGINES)
@settings(max_examples=12)
@given(st.booleans(), st.booleans(), st.booleans())
def test_members_and_their_companions(engine, first, second, needs_value):
    keys = dict.fromkeys(("vA", "_vA", "vB"), Fixed(1))
    choice = Member("v", keys, second, frozenset(["_vA"] * needs_value))
    grammar = Grammar(
        Object((Member("v0", {"v0": Fixed(1)}, first), choice, Member("z", {"z": Fixed(1)})))
    )
    names = ("v0", *keys, "z")
    values = [
        {n: 1 for n, has in zip(names, each, strict=True) if has}
        for each in product((0, 1), repeat=5)
    ]
    theirs = engines.ENGINES[engine](grammar)
    assert list(filter(theirs, values)) == [each for each in values if accepts(grammar, each)]


TEXTS = [
    "",
    " ",
    "a b",
    "a  b",
    'a "b"\n\\',
    "é😀",
    "ab",
    "abc",
    "a",
    "2024-02-29",
    "2023-02-29",
    "YQ==",
]
NUMBERS = [0, -1, 2**31 - 1, 2**31, -(2**31) + 1, 1_999_999_999, 2_147_483_650]


@pytest.mark.parametrize("engine", engines.ENGINES)
@pytest.mark.parametrize(
    "name", ["string", "code", "date", "base64Binary", "integer", "positiveInt", None]
)
def test_formats(engine, name):
    node = primitive(name) if name else Pattern(r"[\s\S]+", excluded=frozenset(["ab", "a b"]))
    grammar, values = Grammar(Array(node)), [[each] for each in (*TEXTS, *NUMBERS)]
    allowed = [each for each in values if accepts(grammar, each)]
    assert allowed and list(filter(engines.ENGINES[engine](grammar), values)) == allowed


@given(st.integers(-(2**32), 2**32) | st.integers(2**31 - 2000, 2**31 + 2000))
def test_integers_fit_32_bits(number):
    assert accepts(Grammar(primitive("integer")), number) == (abs(number) < 2**31)


@pytest.mark.parametrize(
    ("form", "start"), [("lark", "start: "), ("gbnf", "root ::= "), ("json-schema", "{")]
)
def test_the_command_prints_a_grammar_and_what_it_leaves_out(new_home, form, start):
    result = commands.run(new_home, "grammar", "Condition", "--format", form)
    assert result.exit_code == 0 and result.stdout.startswith(start)
    assert "clinicalStatus" in result.stdout and "con-5" in result.stderr
    if form == "json-schema":
        Draft202012Validator.check_schema(json.loads(result.stdout))
