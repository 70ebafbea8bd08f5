"""The ontologies' synonyms that an audit refused."""

from collections import defaultdict

from notecoder.common.wordlists import WordLists
from notecoder.terminologies.stores.words import words_of


def refused_synonyms(system: str) -> dict[str, set[tuple[str, ...]]]:
    """Their words, by code. A line has the synonyms, then the code and name of their concept."""
    refused = defaultdict[str, set[tuple[str, ...]]](set)
    for terms, concept in (line.split(" = ", 1) for line in WordLists(__file__).lines(system)):
        refused[concept.split()[0]].update(map(words_of, terms.split(", ")))
    return refused
