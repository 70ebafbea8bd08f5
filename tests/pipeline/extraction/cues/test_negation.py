import json
from collections import Counter

from notecoder.extraction.context import Certainty
from notecoder.extraction.cues.assertion import context_of
from notecoder.extraction.cues.scopes import Scopes
from notecoder.extraction.layout.offsets import Edited
from notecoder.extraction.layout.sentences import split_sentences
from support import shared


def test_negation_on_the_negex_sentences():
    counts = Counter()
    for record in map(json.loads, shared("corpora/negex/dev.jsonl").read_text().splitlines()):
        sentences = list(split_sentences(Edited.of(record["text"].lower())))
        for mention in record["mentions"]:
            for start, end in mention["spans"][:1]:
                sentence = next(each for each in sentences if each.end > start)
                first, last = sentence.place_after(start), sentence.place_after(end)
                context = context_of(Scopes(sentence, set(range(first, last))), first, last)
                counts[
                    context.certainty is Certainty.NEGATED, mention["negation"] == "negated"
                ] += 1
    right, wrong = counts[True, True], counts[True, False] + counts[False, True]
    assert 2 * right / (2 * right + wrong) > 0.94
