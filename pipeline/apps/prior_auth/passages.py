"""A patient's notes as sentences, in which phrases are looked for with their context."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from notecoder.apps.prior_auth.answers import Answer, Source, quoting
from notecoder.apps.prior_auth.form import Value
from notecoder.apps.prior_auth.wording import Phrase, Words, classes_of, units_of
from notecoder.extraction.context import Context
from notecoder.extraction.cues.assertion import context_of
from notecoder.extraction.cues.scopes import Scopes
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.linking.phrases import SIDE_WORDS
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.readers.reader import Reader
from notecoder.terminologies.stores.words import norm_tokens

#: A phrase's words must stand within this many of each other.
_REACH = 12


class Passage:
    def __init__(
        self, source: Source, age: int, sentence: Sentence, mentions: Sequence[Mention]
    ) -> None:
        """`age` counts the dates of later notes."""
        self.source, self.age, self.sentence, self.mentions = source, age, sentence, mentions
        self.places = defaultdict[str, list[int]](list)
        for unit in units_of(sentence):
            self._add(frozenset().union(*unit.senses), unit.last - 1)
        for mention in mentions:
            is_drug = mention.kind is Kind.DRUG
            for reading in mention.readings if is_drug or len(mention.readings) == 1 else ():
                self._add(
                    norm_tokens(reading) | (classes_of(reading) if is_drug else set()),
                    mention.last - 1,
                )

    def _add(self, words: Words, place: int) -> None:
        for word in words:
            if place not in self.places[word]:
                self.places[word].append(place)

    def says(self, words: Words) -> bool:
        return all(word in self.places for word in words)

    def mention_at(self, place: int) -> Mention | None:
        return next((each for each in self.mentions if each.first <= place < each.last), None)

    def context_at(self, place: int) -> Context:
        mention = self.mention_at(place)
        return mention.context if mention else context_of(self._scopes, place, place + 1)

    def answer(self, value: Value) -> Answer:
        return quoting(value, self.source, *self.sentence.original_span)

    @cached_property
    def _scopes(self) -> Scopes:
        names = {place for each in self.mentions for place in range(each.first, each.last)}
        return Scopes(self.sentence, names)


@dataclass(frozen=True, slots=True)
class Hit:
    passage: Passage
    #: Of each word that was looked for.
    places: tuple[int, ...]

    @property
    def contexts(self) -> list[Context]:
        return [self.passage.context_at(place) for place in self.places]


def _is_attached(sentence: Sentence, word: str, place: int, places: Sequence[int]) -> bool:
    """A number or a side must stand beside its noun: "type 2 for 1 year" is not type 1."""
    if len(places) == 1 or places.count(place) > 1 or not (word.isdigit() or word in SIDE_WORDS):
        return True
    reach = 1 if word.isdigit() else 3
    return any(
        0 < abs(other - place) <= reach
        and not any(
            "," in sentence.gap(at + 1) for at in range(min(other, place), max(other, place))
        )
        for other in places
    )


class Passages:
    def __init__(self, sources: Sequence[Source], lexicon: Lexicon, reader: Reader) -> None:
        dates = sorted({each.date for each in sources if each.date}, reverse=True)
        self.sources, self.all = sources, list[Passage]()
        self._lexicon = lexicon
        # With a note of no date, none is known to be the latest.
        is_ordered = all(each.date for each in sources)
        for source in sources:
            mentions = defaultdict[Sentence, list[Mention]](list)
            document = lay_out(source.text, source.date)
            for mention in reader.read([document])[0].mentions:
                mentions[mention.sentence].append(mention)
            age = dates.index(source.date) if source.date and is_ordered else 0
            # A mention that crosses a line end has a sentence of its own.
            sentences = sorted({*document.sentences, *mentions}, key=lambda s: (s.start, s.end))
            self.all += (Passage(source, age, each, mentions[each]) for each in sentences)

    def hits(self, phrase: Phrase) -> Iterator[Hit]:
        for passage in self.all if phrase else ():
            said = [next(filter(passage.says, senses), None) for senses in phrase]
            if None in said:
                continue
            *others, head = (word for words in said for word in sorted(words or ()))
            for anchor in passage.places[head]:
                near = [
                    min(passage.places[word], key=lambda at: abs(at - anchor)) for word in others
                ]
                places = (*near, anchor)
                is_near = all(abs(place - anchor) <= _REACH for place in near)
                if is_near and all(
                    _is_attached(passage.sentence, word, at, places)
                    for word, at in zip((*others, head), places, strict=True)
                ):
                    yield Hit(passage, places)

    def is_a_disease(self, mention: Mention) -> bool:
        """As against a symptom."""
        matches = self._lexicon.problems.with_tokens(norm_tokens(mention.readings[0]))
        return len(mention.readings) == 1 and any(e.concept.kind == "disorder" for e in matches)

    def mentions(self, *kinds: Kind) -> Iterator[tuple[Passage, Mention]]:
        return ((p, mention) for p in self.all for mention in p.mentions if mention.kind in kinds)
