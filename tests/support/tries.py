from notecoder.terminologies.tries.token_trie import NO_VALUE, ROOT


def contents(trie, node=ROOT, path=()):
    """Every sequence that a token trie accepts, with its value."""
    if trie.value[node] != NO_VALUE:
        yield path, int(trie.value[node])
    for token in trie.next_tokens(node).tolist():
        yield from contents(trie, trie.child(node, token), (*path, token))
