"""The model reads the note and lists its facts: words copied, terms from tries, fixed statuses."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.extraction.context import RELATIVES
from notecoder.extraction.deciding import FORMS
from notecoder.extraction.layout.document import Document
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.mention import Kind
from notecoder.extraction.readers.listed import Listed, mention_of
from notecoder.extraction.readers.reader import Reading
from notecoder.generation.answers import Task, Writer
from notecoder.generation.clinical import ConceptFiller
from notecoder.generation.constraints.copying import CopyFiller
from notecoder.generation.constraints.forms import Forms
from notecoder.generation.constraints.kinds import JsonSchema
from notecoder.generation.decoding.settings import Decoding
from notecoder.terminologies.value_sets.value_set import ValueSet

_INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
#: Characters that are read at once. The facts of many more would not fit the token budget.
WINDOW = 5000
_TRUNCATED = "The model ran out of tokens before its list of facts ended. Raise --max-tokens."
_MISQUOTED = "The model listed facts with words that the note does not have. They are left out."


#: For each type, the lexicon's value set that its terms come from.
_TERMS = {
    **dict.fromkeys(("Condition", "FamilyMemberHistory"), "problems"),
    **dict.fromkeys(("MedicationStatement", "MedicationRequest"), "drugs"),
    **dict.fromkeys(("Procedure", "ServiceRequest"), "procedures"),
    "AllergyIntolerance": "allergens",
    "Observation": "tests",
    "Immunization": "vaccines",
}
WITH_DETAIL = ("AllergyIntolerance", "Observation")


class _Quotes(CopyFiller):
    """One misquote by a remote model costs that fact, and not the note."""

    def read(self, written: Json) -> Json:
        return written


class WholeNoteReader:
    def __init__(
        self,
        writer: Writer,
        forms: Forms,
        decoding: Decoding,
        lexicon: Lexicon,
        bound: Mapping[Kind, ValueSet],
    ) -> None:
        self._writer, self._forms, self._decoding = writer, forms, decoding
        self._value_sets: dict[str, ValueSet] = {
            name: bound.get(form.kinds[0]) or getattr(lexicon, _TERMS[name])
            for name, form in FORMS.items()
        }
        self._terms = {
            each: ConceptFiller(each.store.release.name, each.constraint, int, exact=False)
            for each in self._value_sets.values()
        }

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
        mentions = (mention_of(each, sentences) for each in listed)
        return Reading(tuple(mentions), tuple(warnings))

    def _task(self, text: str, quotes: _Quotes) -> Task:
        null = {"type": "null"}
        resources = []
        for name, form in FORMS.items():
            keys: Json = {"quote": quotes, "name": quotes, "resourceType": {"const": name}}
            keys |= (
                {"status": {"enum": list(form.statuses)}}
                if form.statuses
                else {"relative": {"enum": list(RELATIVES)}}
            )
            keys |= {"detail": {"anyOf": [quotes, null]}} if name in WITH_DETAIL else {}
            keys["term"] = {"anyOf": [self._terms[self._value_sets[name]], null]}
            resources.append({"type": "object", "properties": keys, "required": list(keys)})
        schema = JsonSchema({"type": "array", "items": {"anyOf": resources}})
        chat = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": text}]
        return Task(chat, self._forms.once(schema))

    def _placed(self, items: Json, quotes: _Quotes, offset: int) -> Iterator[Listed]:
        """Words that stand twice in the note are taken from where the list has got to."""

        def spans(words: str | None) -> list[tuple[int, int]]:
            return [(offset + start, offset + end) for start, end in quotes.spans_of(words or "")]

        reached, used = 0, set[tuple[object, ...]]()
        for item in items:
            kind, status = item["resourceType"], item.get("status") or item["relative"]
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
            after = (span for span in spans(item.get("detail")) if span[0] >= name[1])
            term = None if item["term"] is None else (self._value_sets[kind], item["term"])
            yield Listed(kind, status, name, quote, next(after, None), term)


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
