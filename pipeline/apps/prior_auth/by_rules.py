"""Answers a question where the notes say it in nearly the form's own words."""

import re
from collections.abc import Sequence

from notecoder.apps.prior_auth.answers import Answer, fits
from notecoder.apps.prior_auth.assertions import Asking, Said, agreed, said_of
from notecoder.apps.prior_auth.by_values import (
    assessed,
    date_for,
    number_for,
    text_for,
    threshold_for,
)
from notecoder.apps.prior_auth.form import Form, Item, Value
from notecoder.apps.prior_auth.passages import Passage, Passages
from notecoder.apps.prior_auth.wording import (
    LISTS,
    Phrase,
    alternatives_of,
    has_word_of,
    phrase_of,
    words_in,
)
from notecoder.common.wordlists import WordLists
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.linking.phrases import SITE_WORDS
from notecoder.extraction.phrases import word_set
from notecoder.terminologies.stores.words import norm_tokens

_LISTS = WordLists(__file__)
_GENERIC = word_set(LISTS.entries("generic options"))
_NOT = frozenset(_LISTS.entries("not"))
_RESULTS = LISTS.table("same result")
_NORMAL = word_set(LISTS.entries("normal"))
_AMISS = word_set(LISTS.entries("not normal"))
_MAIN = (Section.ASSESSMENT, Section.PLAN)
_PAIRS = (
    {"yes": True, "no": False},
    {"present": True, "absent": False},
    {"positive": True, "negative": False},
)
#: A generic option must stand this near the question's words.
_BESIDE = 4


class RuleReader:
    def __init__(self, form: Form, passages: Passages) -> None:
        self._passages = passages
        #: A form about a knee need not hear "knee" in each sentence.
        self._taken_as_read = norm_tokens(form.title) & SITE_WORDS

    def answers(self, item: Item) -> list[Answer]:
        found: Sequence[Answer | None] = []
        if item.options:
            found = self._options(item)
        elif item.type == "boolean":
            said = self._truth(item.text)
            found = [said and said.passage.answer(Value.of("valueBoolean", said.is_so))]
        elif item.type in ("decimal", "integer", "quantity"):
            found = [number_for(item, self._passages)]
        elif item.type in ("date", "dateTime"):
            found = [date_for(item, self._passages)]
        elif item.type in ("string", "text", "open-choice"):
            found = text_for(item, self._passages)
        return [each for each in found if each and fits(item, each.value)]

    def _truth(self, question: str) -> Said | None:
        if has_word_of(question, "turns a question around") or ";" in question:
            return None
        if compared := threshold_for(question, self._passages):
            return Said(*compared)
        asking = Asking.of(question, plans_count=False)
        if normal := self._called_normal(question):
            return Said(normal, False)
        saids = [
            list(said_of(phrase, asking, self._passages))
            for phrase in alternatives_of(question, self._taken_as_read)
        ]
        if asking.of_ever:
            saids = [[e for e in said if e.is_so and e.passage.mentions] or said for said in saids]
        verdicts = list(map(agreed, saids))
        affirmed = next((each for each in verdicts if each and each[1]), None)
        # "A or B" is denied only if both are.
        verdict = affirmed or (verdicts[0] if verdicts and all(verdicts) else None)
        return Said(*verdict) if verdict else None

    def _called_normal(self, question: str) -> Passage | None:
        """ "Normal gait" answers "Is gait abnormal?"."""
        phrase = phrase_of(question, self._taken_as_read)
        subject = tuple(senses for senses in phrase if not senses[0] <= _AMISS)
        hits = self._passages.hits(subject) if subject != phrase else ()
        places = words_in(phrase) | norm_tokens(question) | self._taken_as_read
        here = (hit for hit in hits if hit.passage.places.keys() & SITE_WORDS <= places)
        found = agreed((hit.passage, _nearest_generic(hit.passage, hit.places)) for hit in here)
        return found[0] if found and found[1] == "normal" else None

    def _options(self, item: Item) -> list[Answer]:
        labels = {option.label.casefold(): option for option in item.options}
        for pair in _PAIRS:
            if pair.keys() <= labels.keys() and len(labels) < 4:
                said = self._truth(item.text)
                names = [name for name, is_so in pair.items() if said and is_so == said.is_so]
                beside = self._supported(
                    item, [labels[name] for name in pair if name not in _PAIRS[0]]
                )
                if not beside and said and "positive" not in pair:
                    return [said.passage.answer(labels[names[0]])]
                return _single(beside)
        if {"left", "right"} <= labels.keys() and has_word_of(item.text, "asks for a side"):
            return _single(self._sides(labels))
        supported = self._supported(item, item.options)
        if item.repeats:
            return [passages[0].answer(option) for option, passages in supported.items()]
        return _single(supported)

    def _sides(self, labels: dict[str, Value]) -> dict[Value, list[Passage]]:
        """Those of the problems that the latest note assesses."""
        options = {_RESULTS.get(label, label): option for label, option in labels.items()}
        found: dict[Value, list[Passage]] = {}
        for passage, mention in assessed(self._passages):
            for side in norm_tokens(mention.name) & options.keys():
                found.setdefault(options[side], []).append(passage)
        return found

    def _supported(self, item: Item, options: Sequence[Value]) -> dict[Value, list[Passage]]:
        asking = Asking.of(item.text, plans_count=True)
        subjects = alternatives_of(item.text)
        # Beside "Negative", an option such as "Painful" is a result of what is asked about.
        are_results = any(
            norm_tokens(each.label) <= _GENERIC - {"other", "none", "unknown"} for each in options
        )
        found = {}
        for option in options:
            if (
                has_word_of(option.label, "turns a question around")
                and len(norm_tokens(option.label)) > 1
            ):
                continue
            passages = [
                passage
                for name in (option.label, *re.findall(r"\(([a-z][\w -]+)\)$", option.label))
                for phrase in alternatives_of(name)
                for passage in self._affirming(phrase, subjects, asking, are_results)
            ]
            if passages:
                found[option] = passages
        return found

    def _affirming(
        self, phrase: Phrase, subjects: list[Phrase], asking: Asking, is_result: bool
    ) -> list[Passage]:
        words = frozenset().union(*(senses[0] for senses in phrase))
        if not all(word in _GENERIC or re.fullmatch(r"[\d.]+", word) for word in words):
            said = list(said_of(phrase, asking, self._passages))
            if is_result:
                about = {hit.passage for each in subjects for hit in self._passages.hits(each)}
                said = [each for each in said if each.passage in about]
            elif words <= SITE_WORDS:
                # A place that a note names in passing is not what the request is about.
                said = [e for e in said if e.is_so and e.passage.sentence.section in _MAIN]
            latest = min((each.passage.age for each in said), default=0)
            if any(not each.is_so and each.passage.age == latest for each in said):
                return []
            return [e.passage for e in said if e.is_so and not (asking.of_now and e.passage.age)]
        return [
            hit.passage
            for subject in subjects
            for hit in self._passages.hits(subject)
            if not any(each.person for each in hit.contexts)
            and {_nearest_generic(hit.passage, hit.places)}
            == {_RESULTS.get(word, word) for word in words}
        ]


def _nearest_generic(passage: Passage, places: Sequence[int]) -> str | None:
    """In "negative Lachman, positive McMurray", each word goes with the name in its own clause."""
    sentence, first, last = passage.sentence, min(places), max(places)
    for place in range(first - 1, max(-1, first - 1 - _BESIDE), -1):
        if "," in sentence.gap(place + 1) or sentence.norm(place) in ("and", "but"):
            break
        if word := _generic_at(passage, place):
            return word
    for place in range(last + 1, min(len(sentence.words), last + 1 + _BESIDE)):
        if "," in sentence.gap(place) or sentence.norm(place) in ("not", "but"):
            break
        if word := _generic_at(passage, place):
            return word
    return None


def _generic_at(passage: Passage, place: int) -> str | None:
    word = passage.sentence.norm(place)
    if set(passage.sentence.norms[max(0, place - 3) : place]) & _NOT:
        return "not"
    word = "normal" if word in _NORMAL else _RESULTS.get(word, word)
    return word if word in _GENERIC else None


def _single(supported: dict[Value, list[Passage]]) -> list[Answer]:
    """The one option that the notes give, or give three times as often as all others."""
    ranked = sorted(supported.items(), key=lambda each: -len(each[1]))
    if not ranked or len(ranked[0][1]) < 3 * sum(len(passages) for _, passages in ranked[1:]):
        return []
    answer = ranked[0][1][0].answer(ranked[0][0])
    doubt = "the notes also name another option" if ranked[1:] else None
    return [answer.model_copy(update={"doubt": doubt})]
