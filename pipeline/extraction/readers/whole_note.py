"""The model reads the note and lists its facts: words copied, fixed statuses, its own terms."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.extraction.context import RELATIVES
from notecoder.extraction.deciding import FORMS
from notecoder.extraction.layout.document import Document
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.readers.listed import Listed, mention_of
from notecoder.extraction.readers.reader import Reading
from notecoder.extraction.reasons import Doubt
from notecoder.generation.answers import Task, Writer
from notecoder.generation.constraints.copying import CopyFiller
from notecoder.generation.constraints.forms import Forms
from notecoder.generation.constraints.kinds import JsonSchema
from notecoder.generation.decoding.settings import Decoding

_INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
#: Characters that are read at once. The facts of many more would not fit the token budget.
WINDOW = 5000
_TRUNCATED = "The model ran out of tokens before its list of facts ended. Raise --max-tokens."
_MISQUOTED = "The model listed facts with words that the note does not have. They are left out."
#: One enum of both, as providers refuse a choice between objects that start alike.
_FACTS = [f"{name} {each}" for name, form in FORMS.items() for each in form.statuses or RELATIVES]
_WITH_DETAIL = ("AllergyIntolerance", "Observation")
_LONGEST_TERM = 120
#: A local model with fewer weights reads worse than the tagger, so its word alone is not enough.
_LEAST_TRUSTED = 1e9


class _Quotes(CopyFiller):
    """One misquote by a remote model costs that fact, and not the note."""

    def read(self, written: Json) -> Json:
        return written


class WholeNoteReader:
    def __init__(self, writer: Writer, forms: Forms, decoding: Decoding) -> None:
        self._writer, self._forms, self._decoding = writer, forms, decoding
        is_small = writer.model and writer.model.network.num_parameters() < _LEAST_TRUSTED
        self._doubt = Doubt.ONE_READER if is_small else None

    def read(self, documents: Sequence[Document]) -> list[Reading]:
        return list(map(self._reading, documents))

    def _reading(self, document: Document) -> Reading:
        note, sentences = document.text, document.sentences
        windows = [(start, note[start:end]) for start, end in _windows(sentences, len(note))]
        quotes = [_Quotes(text) for _, text in windows]
        tasks = [self._task(text, own) for (_, text), own in zip(windows, quotes, strict=True)]
        listed, warnings = list[Listed](), []
        answers = self._writer.write(tasks, self._decoding)
        for (start, _), own, answer in zip(windows, quotes, answers, strict=True):
            if isinstance(answer, NotecoderError):
                raise answer
            # The end of a truncated list was written without the model.
            items = answer.value[:-1] if answer.truncated else answer.value
            placed = list(self._placed(items, own, start))
            warnings += [_TRUNCATED] * answer.truncated + [_MISQUOTED] * (len(placed) < len(items))
            listed += placed
        mentions = (mention_of(each, sentences).doubted(self._doubt) for each in listed)
        return Reading(tuple(mentions), tuple(warnings))

    def _task(self, text: str, quotes: _Quotes) -> Task:
        null, term = {"type": "null"}, {"type": "string", "maxLength": _LONGEST_TERM}
        keys: Json = {"quote": quotes, "name": quotes, "fact": {"enum": _FACTS}}
        keys |= {"detail": {"anyOf": [quotes, null]}, "term": {"anyOf": [term, null]}}
        fact = {"type": "object", "properties": keys, "required": list(keys)}
        schema = JsonSchema({"type": "array", "items": fact})
        chat = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": text}]
        return Task(chat, self._forms.once(schema))

    def _placed(self, items: Json, quotes: _Quotes, offset: int) -> Iterator[Listed]:
        """Words that stand twice in the note are taken from where the list has got to."""

        def spans(words: str | None) -> list[tuple[int, int]]:
            return [(offset + start, offset + end) for start, end in quotes.spans_of(words or "")]

        reached, used = 0, set[tuple[object, ...]]()
        for item in items:
            kind, status = item["fact"].split(" ", 1)
            clauses, names = spans(item["quote"]), spans(item["name"])
            if not (clauses and names):
                continue
            places: list[tuple[tuple[int, int], tuple[int, int] | None]] = [
                (name, clause)
                for clause in clauses
                for name in names[bisect_left(names, clause[:1]) :][:1]
                if name[1] <= clause[1]
            ]
            name, quote = min(
                places or [(name, None) for name in names],
                key=lambda place: ((kind, status, place[0]) in used, place[0][0] < reached),
            )
            reached = quote[0] if quote else reached
            used.add((kind, status, name))
            details = spans(item["detail"]) if kind in _WITH_DETAIL else []
            detail = next((span for span in details if span[0] >= name[1]), None)
            yield Listed(kind, status, name, quote, detail, item["term"] or None)


def _windows(sentences: Sequence[Sentence], length: int) -> Iterator[tuple[int, int]]:
    """Cut between sentences. Each takes in what stands before its first, such as a heading."""
    start = end = 0
    for sentence in sentences:
        if sentence.end - start > WINDOW and end > start:
            yield start, end
            start = max(end, sentence.start - WINDOW)
        end = sentence.end
    if end > start:
        yield start, min(length, end + WINDOW)
