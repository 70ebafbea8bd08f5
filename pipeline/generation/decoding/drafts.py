"""Guesses the next few open choices, so that one forward pass can answer them all.

A draft only fetches logits early. Each token is still chosen from the model's own, so a wrong
draft costs time and changes no answer.
"""

from notecoder.generation.decoding.matcher import Matcher
from notecoder.generation.decoding.session import Path
from notecoder.generation.decoding.settings import DecodingError

_MOST_TOKENS = 8
#: A draft goes on from the last place where this many tokens stood before.
_MATCHED = 2
_FEW_OPTIONS = 3


class Drafter:
    def __init__(self, prompt: Path) -> None:
        self._prompt = prompt
        self._text: list[int] = []
        self._written = 0
        self._indexed = _MATCHED
        self._after: dict[tuple[int, ...], int] = {}

    def paths(self, matcher: Matcher, path: Path) -> list[Path]:
        """From the text so far, as when a note is quoted. Else from the grammar's few options."""
        drafts = [copied] if (copied := self._copied(matcher.tokens)) else []
        if not drafts and len(allowed := matcher.allowed()) <= _FEW_OPTIONS:
            drafts = [[token] for token in allowed.tolist()]
        ahead = [tokens for draft in drafts for tokens in _open_choices(matcher, draft)]
        return [path.then(tokens) for tokens in ahead]

    def _copied(self, written: list[int]) -> list[int]:
        text = self._text = self._text or self._prompt.tokens()
        text += written[self._written :]
        self._written = len(written)
        for end in range(self._indexed, len(text)):
            self._after[tuple(text[end - _MATCHED : end])] = end
        self._indexed = max(self._indexed, len(text))
        start = self._after.get(tuple(text[-_MATCHED:]), len(text))
        return text[start : start + _MOST_TOKENS]


def _open_choices(matcher: Matcher, draft: list[int]) -> list[list[int]]:
    """The ways to each open choice along a draft, as far as the grammar takes it."""
    mark, ways = matcher.mark(), []
    way: list[int] = []
    while len(way) < len(draft) and way == draft[: len(way)]:
        try:
            matcher.consume(draft[len(way)])
        except DecodingError:
            break
        matcher.jump_forward()
        way = matcher.tokens[mark.length :]
        if matcher.finished or len(way) > _MOST_TOKENS:
            break
        ways.append(way)
    matcher.roll_back(mark)
    return ways
