"""Lets a strong model answer each question, under that question's grammar."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from notecoder.apps.prior_auth.answers import Answer, AnswerError, Source, hint_for, quoting, typed
from notecoder.apps.prior_auth.form import Form, Item, Value
from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.numbers import NUMBER
from notecoder.generation.constraints.kinds import (
    LONGEST_COPIED_TEXT,
    MOST_OPTIONS,
    Copy,
    JsonSchema,
)
from notecoder.generation.constraints.reading import AnswerError as UnusableError
from notecoder.generation.decoding.settings import Decoding
from notecoder.generation.engine import Engine

_LISTS = WordLists(__file__)
_INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
ONLY_THE_MODEL, READ_OTHERWISE = "only the model found this", "the rules read the notes otherwise"
ONLY_THE_RULES = "the model found no answer here"
_UNASKED = tuple(_LISTS.entries("unasked"))


class ModelReader:
    def __init__(
        self, engine: Engine, decoding: Decoding, form: Form, sources: Sequence[Source]
    ) -> None:
        self._engine, self._decoding, self._title = engine, decoding, form.title
        self._sources = sorted(sources, key=lambda each: str(each.date or ""))
        self._text = "\n\n".join(
            f"Note of {e.date or 'no known date'}:\n{e.text}" for e in self._sources
        )
        if len(self._text) > LONGEST_COPIED_TEXT:
            raise NotecoderError(
                f"A model reads up to {LONGEST_COPIED_TEXT:,} characters of notes. Give it fewer."
            )

    def answers(self, item: Item, under: str, by_rules: list[Answer]) -> list[Answer]:
        """`under` is the text of the groups above it. The rules act as a second reader."""
        if item.type in _UNASKED or (item.is_closed and not 0 < len(item.options) <= MOST_OPTIONS):
            return by_rules
        found = list({each.value: each for each in self._asked(item, under)}.values())
        if not found:
            return [each.model_copy(update={"doubt": ONLY_THE_RULES}) for each in by_rules]
        theirs = {each.value for each in by_rules}
        doubt = READ_OTHERWISE if by_rules else ONLY_THE_MODEL
        return [e if e.value in theirs else e.model_copy(update={"doubt": doubt}) for e in found]

    def _asked(self, item: Item, under: str) -> Iterator[Answer]:
        labels = ["Yes", "No"] if item.type == "boolean" else [each.label for each in item.options]
        ways: list[Json] = [{"enum": list(dict.fromkeys(labels))}] if labels else []
        if item.type in ("date", "dateTime"):
            ways.append({"type": "string", "pattern": r"^\d{4}-\d\d-\d\d$"})
        elif item.type in ("decimal", "integer") and not item.is_closed:
            ways.append(Copy(self._text, pattern=NUMBER))
        elif not (item.is_closed or item.type == "boolean"):
            ways.append(Copy(self._text))
        keys = {"quote": Copy(self._text), "answer": {"anyOf": ways}}
        one = {"type": "object", "properties": keys, "required": list(keys)}
        schema = {
            "type": "array",
            "items": one,
            "maxItems": max(1, len(labels) or 10) if item.repeats else 1,
        }
        options = f"Options: {'; '.join(labels)}" if labels else hint_for(item)
        question = f"{self._text}\n\nForm: {self._title}\n{under}\nQuestion: {item.text}\n{options}"
        chat = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": question}]
        try:
            reply = self._engine.answer(chat, JsonSchema(schema), self._decoding)
        except UnusableError:
            return
        for each in [] if reply.truncated else reply.value:
            if (answer := self._placed(item, each["answer"], each["quote"])) is not None:
                yield answer

    def _placed(self, item: Item, text: str, quote: str) -> Answer | None:
        """None unless a note has the quote, and the quote has what was copied."""
        try:
            value: Value = typed(item, text)
        except AnswerError:
            return None
        is_copied = value not in item.options and item.type not in ("boolean", "date", "dateTime")
        if not quote.strip() or (is_copied and text not in quote):
            return None
        for source in reversed(self._sources):
            if (start := source.text.find(quote)) >= 0:
                return quoting(value, source, start, start + len(quote))
        return None
