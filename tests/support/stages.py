"""Mentions, candidates and facts made by hand, for tests that load no model."""

from dataclasses import replace

from notecoder.extraction.context import Context
from notecoder.extraction.deciding import decide
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.linking.linker import Linked
from notecoder.extraction.linking.questions import Chosen
from notecoder.extraction.mention import Kind, Mention
from notecoder.terminologies.stores.words import norm_tokens


def mention_in(document, words, kind=Kind.PROBLEM, after=0, **context):
    start = document.text.index(words, after)
    sentence = next(each for each in document.sentences if each.end > start)
    first, last = map(sentence.place_after, (start, start + len(words)))
    return Mention(kind, sentence, first, last, (words,), context=Context(**context))


def mention(words, kind=Kind.PROBLEM, **context):
    return mention_in(lay_out(f"We note {words}."), words, kind, **context)


def linked(stated, code=None, **details):
    stated = replace(stated, **details)
    return Linked(stated, decide(stated), code and {"code": code})


def concept(value_set, name):
    return value_set.with_tokens(norm_tokens(name))[0]


class FirstChooser:
    def __init__(self, probability=1.0):
        self.asked, self._probability = [], probability

    def choose(self, questions):
        self.asked += questions
        return [Chosen(each.candidates.ranked[0], self._probability) for each in questions]
