"""Published guides and their examples."""

import pytest

from notecoder.profiles.definitions import r4
from notecoder.profiles.definitions.structures import Definitions
from notecoder.profiles.grammar.nodes import rules_used
from notecoder.profiles.validation.place import Place
from notecoder.profiles.validation.validator import Validator
from notecoder.terminologies.stores.library import Library
from support import engines, hl7, published
from support.walks import beyond_a_grammar, walks_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", published.GUIDES)
def test_every_profile_compiles_and_its_grammar_accepts_the_valid_examples(guide, name):
    own = guide(name)
    assert len(own.profiles()) >= 29
    assert all(rules_used(own.grammar(profile, contained=False)) for profile in own.profiles())
    rejected = [key for key, example in own.examples.items() if not own.accepts(example)]
    assert len(rejected) <= len(own.examples) / 50, rejected


@pytest.mark.parametrize("name", ["US Core 6.1", "IPS"])
def test_a_differential_judges_as_its_snapshot_does(guide, name):
    own = guide(name)
    library = own.selection.packages[0].library
    whole = [
        library.read(at) for at, e in enumerate(library.entries) if e.resource_type == r4.STRUCTURE
    ]
    bare = [
        each | {"snapshot": {}} if own.definitions.find(each["baseDefinition"]) else each
        for each in whole
    ]
    derived = Validator(Definitions([Library.of(bare)], own.definitions.value_sets))
    small = {key: each for key, each in own.examples.items() if each["resourceType"] != "Bundle"}
    cases = [
        (key, *m)
        for key, each in small.items()
        for m in [("", each), *published.mutations(each, 2, key)]
    ]
    verdicts = [
        {
            any(issue.is_error for issue in each.issues(Place.of(case)))
            for each in (derived, own.selection.validator)
        }
        for _, _, case in cases
    ]
    assert [case[:2] for case, found in zip(cases, verdicts, strict=True) if len(found) > 1] == []
    assert {True} in verdicts and {False} in verdicts


def test_hl7s_validator_agrees_on_walks_and_on_changed_examples(guide, tmp_path):
    own = guide("US Core 6.1")
    walks = walks_of(own, 2)
    some = list(own.examples.items())[::4]
    changed = [each for key, example in some for _, each in published.mutations(example, 2, key)]
    files = published.written([*walks, *changed], tmp_path / "cases")
    errors = [
        [m for m in found if m.is_error] for found in hl7.messages(files, tmp_path, *own.packages)
    ]
    assert [e for found in errors[: len(walks)] for e in found if not beyond_a_grammar(e)] == []
    assert not any(own.errors(files[: len(walks)], whole=False))
    pairs = list(zip(errors[len(walks) :], own.errors(files[len(walks) :]), strict=True))
    assert sum(bool(theirs) == bool(ours) for theirs, ours in pairs) >= 0.93 * len(pairs)
    assert sum(bool(theirs) for theirs, _ in pairs) > len(pairs) / 2


def test_an_element_named_resource_type_keeps_its_place(guide):
    own = guide("R4")
    example = next(
        each
        for each in own.examples.values()
        if each["resourceType"] == "ExampleScenario" and own.accepts(each)
    )
    assert engines.llguidance(own.grammar(own.profiles_of(example)[0], contained=False))(example)


@pytest.mark.parametrize("engine", engines.ENGINES)
@pytest.mark.parametrize("example", ["Observation-blood-pressure", "Patient-example"])
def test_other_engines_agree_with_ours(guide, engine, example):
    own = guide("US Core 6.1")
    resource = own.examples[example]
    grammar = own.grammar(own.profiles_of(resource)[0], contained=False)
    theirs = engines.ENGINES[engine](grammar)
    cases = [
        resource,
        *(each for seed in range(4) for _, each in published.mutations(resource, 20, seed)),
    ]
    ours = [own.accepts(each, grammar) for each in cases]
    assert list(map(theirs, cases)) == ours
    assert ours[0] and not all(ours)
