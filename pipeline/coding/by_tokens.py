"""A model in this process picks a concept by writing its term into the resource."""

from collections.abc import Sequence
from pathlib import Path

import simplejson

from notecoder.coding.candidates import ShortList
from notecoder.coding.evidence import CONCEPT
from notecoder.coding.questions import NO_MATCH, Question, priors_of, prompt_for
from notecoder.decoding.compiled import Compiled
from notecoder.decoding.decoder import decode
from notecoder.decoding.lark import json_text
from notecoder.decoding.model import LanguageModel
from notecoder.decoding.request import Request
from notecoder.decoding.settings import GREEDY, Decoding
from notecoder.decoding.vocabulary import Pick, Vocabulary
from notecoder.profiles.grammar import Grammar, Node
from notecoder.profiles.narrow import only_value
from notecoder.terminologies.token_trie import TokenTrie

PREFIX = Path(__file__).with_name("prompt.txt").read_text(encoding="utf-8")
#: `python benchmarks/accuracy choices` compares settings of this.
MODEL_WEIGHT = 0.5
#: Marks the slot in a resource's text. No note holds it: control characters are escaped.
_SLOT = simplejson.RawJSON("\0")


class ByTokens:
    def __init__(self, model: LanguageModel, decoding: Decoding = GREEDY) -> None:
        self._model, self._decoding = model, decoding
        any_list = Vocabulary(lambda: TokenTrie.build([], []), int)
        self._slot = Compiled.of(model.tokenizer, Grammar(CONCEPT), {CONCEPT.vocabulary: any_list})

    def check(self, short_list: ShortList) -> None:
        self._paths(short_list)

    def choose(self, asked: Sequence[tuple[Question, Node]]) -> list[Pick]:
        requests = [
            Request(
                prompt_for(question.mention),
                self._slot.with_vocabularies(self._vocabulary(question.short_list)),
                opening_of(outline),
            )
            for question, outline in asked
        ]
        return [each.picks[0] for each in decode(self._model, requests, self._decoding, PREFIX)]

    def _paths(self, short_list: ShortList) -> list[list[int]]:
        """Through the value set's token trie. Raises if a candidate has none."""
        matches = [candidate.match for candidate in short_list.candidates]
        return short_list.value_set.tokens_of(matches, self._model.tokenizer)

    def _vocabulary(self, short_list: ShortList) -> Vocabulary:
        priors = dict(enumerate(priors_of(short_list)))
        paths = [*self._paths(short_list), self._model.tokenizer.encode_term(NO_MATCH)]
        trie = TokenTrie.build(paths[: len(priors)], list(priors))
        return Vocabulary(lambda: trie, int, priors, MODEL_WEIGHT)


def opening_of(outline: Node) -> str:
    """The model reads the resource up to its slot. What follows cannot change the pick."""
    return json_text(only_value(outline, _SLOT)).partition(_SLOT.encoded_json)[0]
