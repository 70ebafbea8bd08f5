"""A document as the encoder's input: its words, their tokens, and windows over them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from tokenizers import Tokenizer

from notecoder.extraction.layout.document import Document

#: Tokens in a window, and how many of them the next window repeats.
WINDOW, OVERLAP = 224, 64
_HEADING_TOKENS, _WORD_TOKENS = 24, 12
LINE_END = "¶"
# A line end and a wide gap are one token, so that a flattened note reads the same. After a stop
# they are none, as wrapping puts them there by chance. A rule such as "-----" is one word.
_WORD = re.compile(
    r"(?P<gap>(?<=[^\s.,:;])(?:\s{2,}+|[\n\t])(?=\S))|[^\W\d_]+|\d+(?:\.\d+)?|(\S)\2*"
)
# A line at the margin, and the bulleted or indented lines under it.
_LIST = re.compile(r"^(\w[^\n]{0,80})((?:\n[-•*●▪ \t][^\n]*+)++)", re.MULTILINE)
_ITEM = re.compile(r"\S[^\n]*")
#: The encoder heeds a list's heading for about this many characters.
_NEAR = 150


@dataclass(frozen=True, slots=True)
class Window:
    tokens: list[int]
    #: The document's words that it holds.
    words: range
    #: For each of them, the place of its first token.
    places: list[int]


class Vocabulary:
    """Letter case is dropped for every encoder, so that a note in capitals reads the same."""

    def __init__(self, tokenizer: Tokenizer, opening: int, separator: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self.opening, self.separator = tokenizer, opening, separator
        self.tokens_of = lru_cache(maxsize=100_000)(self._tokens_of)

    def _tokens_of(self, word: str) -> list[int]:
        tokens: list[int] = self.tokenizer.encode(f" {word}", add_special_tokens=False).ids
        return tokens[:_WORD_TOKENS] or [self.separator]


def _word(found: re.Match[str]) -> str:
    return LINE_END if found["gap"] else found[2] or found[0][:100].lower()


class Words:
    def __init__(self, document: Document, vocabulary: Vocabulary) -> None:
        found = list(_WORD.finditer(document.text))
        self._sentences, self._vocabulary = document.sentences, vocabulary
        self._text = document.text
        self.texts = list(map(_word, found))
        self.spans = [each.span() for each in found]
        self._tokens = list(map(vocabulary.tokens_of, self.texts))
        self._reached = [0, *accumulate(map(len, self._tokens))]

    def within(self, start: int, end: int) -> range:
        first = bisect_right(self.spans, start, key=lambda each: each[1])
        return range(first, bisect_left(self.spans, end, key=lambda each: each[0]))

    def windows(self, first_size: int = WINDOW, overlap: int = OVERLAP) -> Iterator[Window]:
        vocabulary, first, size = self._vocabulary, 0, first_size
        while first < len(self.spans):
            last = bisect_right(self._reached, self._reached[first] + size) - 1
            opening = [vocabulary.opening, *self._headings(first), vocabulary.separator]
            yield self._window(range(first, last), opening)
            if last == len(self.spans):
                return
            first, size = bisect_right(self._reached, self._reached[last] - overlap) - 1, WINDOW

    def far_items(self) -> Iterator[Window]:
        """Each item of a list that stands far from its heading, put right under that heading."""
        vocabulary = self._vocabulary
        for found in _LIST.finditer(self._text):
            heading = [t for at in self.within(*found.span(1)) for t in self._tokens[at]]
            opening = [vocabulary.opening, vocabulary.separator, *heading[:_HEADING_TOKENS]]
            opening += vocabulary.tokens_of(LINE_END)
            for item in _ITEM.finditer(self._text, *found.span(2)):
                words = self.within(*item.span())
                size = self._reached[words.stop] - self._reached[words.start]
                if item.start() - found.start(2) > _NEAR and 0 < size <= WINDOW:
                    yield self._window(words, opening)

    def _window(self, words: range, opening: list[int]) -> Window:
        vocabulary, tokens = self._vocabulary, opening.copy()
        places = []
        for word in words:
            places.append(len(tokens))
            tokens += self._tokens[word]
        return Window([*tokens, vocabulary.separator], words, places)

    def _headings(self, word: int) -> list[int]:
        """What a window that starts here would not see of its section."""
        at = bisect_right(self._sentences, self.spans[word][0], key=lambda each: each.start)
        text = "\n".join(self._sentences[at - 1].headings) if at else ""
        words = map(_word, _WORD.finditer(text))
        return [t for each in words for t in self._vocabulary.tokens_of(each)][:_HEADING_TOKENS]
