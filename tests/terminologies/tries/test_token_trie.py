from hypothesis import given
from hypothesis import strategies as st

from notecoder.terminologies.tries.token_trie import NO_VALUE, TokenTrie
from support.tries import contents

sequences = st.lists(st.sampled_from([0, 1, 2, 70_000]), min_size=1, max_size=5).map(tuple)


@given(st.dictionaries(sequences, st.integers(0, 1000)), sequences)
def test_holds_exactly_what_it_was_given(entries, probe):
    trie = TokenTrie.build(list(entries), list(entries.values()))
    assert dict(contents(trie)) == entries
    assert trie.lookup(probe) == entries.get(probe, NO_VALUE)


def test_opens_as_saved(tmp_path):
    TokenTrie.build([[5], [5, 6]], [0, 1]).save(tmp_path)
    assert dict(contents(TokenTrie.open(tmp_path))) == {(5,): 0, (5, 6): 1}
