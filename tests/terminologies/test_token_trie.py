import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.concepts import Concept, Release
from notecoder.terminologies.token_trie import NO_VALUE, ROOT, TokenTrie
from notecoder.terminologies.words import meaning_of, words_of

sequences = st.lists(st.sampled_from([0, 1, 2, 70_000]), min_size=1, max_size=5).map(tuple)


def contents(trie, node=ROOT, path=()):
    if trie.value[node] != NO_VALUE:
        yield path, int(trie.value[node])
    for token in trie.next_tokens(node).tolist():
        yield from contents(trie, trie.child(node, token), (*path, token))


@given(st.dictionaries(sequences, st.integers(0, 1000)), sequences)
def test_holds_exactly_what_it_was_given(entries, probe):
    trie = TokenTrie.build(list(entries), list(entries.values()))
    assert dict(contents(trie)) == entries
    assert trie.lookup(probe) == entries.get(probe, NO_VALUE)


def test_opens_as_saved(tmp_path):
    TokenTrie.build([[5], [5, 6]], [0, 1]).save(tmp_path)
    assert dict(contents(TokenTrie.open(tmp_path))) == {(5,): 0, (5, 6): 1}


def test_a_value_set_spells_only_active_members_and_reaches_each(tmp_path, random_model):
    release = Release(
        name="snomed", system="urn:test", version=None, source="", licence="", partial=True
    )
    concepts = [
        Concept("a", "A", "in", ("Pain", "Ménière")),
        Concept("b", "B", "in", ("Pain in knee", '"Wet" cough', "cold")),
        Concept("c", "C", "in", ("cold",)),
        Concept("d", "D", "in", ("Retired",), active=False),
        Concept("e", "E", "out", ("Elsewhere",)),
    ]
    catalog, tokenizer = Catalog(tmp_path), random_model.tokenizer
    store = catalog.install(release, "1", concepts)
    value_set = catalog.value_set("snomed", ["in"])
    spelled = {
        tokenizer.decode(list(path)).decode(): store.concept(row).code
        for path, row in contents(value_set.token_trie(tokenizer))
    }
    assert spelled == {
        "Pain": "a",
        "Ménière": "a",
        "Pain in knee": "b",
        r"\"Wet\" cough": "b",
        "cold | B | b": "b",
        "cold | C | c": "c",
    }
    colds = value_set.meaning(meaning_of(words_of("Colds")))
    assert set(map(tokenizer.decode, value_set.tokens_of(colds, tokenizer))) == {
        b"Pain in knee",
        b"cold",
    }
    assert value_set.meaning(meaning_of(words_of("retired"))) == []


def test_the_shipped_trie_reaches_every_active_problem(lexicon, random_model):
    values = lexicon.problems.token_trie(random_model.tokenizer).value
    members = lexicon.problems.store.active_mask(["disorder", "finding"])
    assert set(values[values != NO_VALUE].tolist()) == set(np.flatnonzero(members).tolist())
