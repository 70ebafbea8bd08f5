"""A dose that no mention accounts for makes the word before it a drug, for review."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from notecoder.extraction.attributes.drugs import with_dosage
from notecoder.extraction.drug_names import drug_readings
from notecoder.extraction.layout.document import Document
from notecoder.extraction.layout.sentences import sentence_at
from notecoder.extraction.mention import Kind, Mention
from notecoder.terminologies.stores.shipped import everyday_words

_BEFORE_A_NUMBER = re.compile(r"\b[^\W\d_]{3,40}(?=[ :(]{1,3}\d)")


def unclaimed_doses(mentions: Sequence[Mention], document: Document) -> Iterator[Mention]:
    """Nothing says what is done with such a drug, so its status is unknown."""
    spans = sorted(each.span for each in mentions)
    starts, reach = [start for start, _ in spans], [0, *accumulate((e for _, e in spans), max)]
    end = 0
    for word in _BEFORE_A_NUMBER.finditer(document.text):
        end = max(end, reach[bisect_right(starts, word.end() + 3)])
        if word.start() < end or word[0].casefold() in everyday_words():
            continue
        sentence = sentence_at(document.sentences, *word.span())
        first, last = map(sentence.place_after, word.span()) if sentence else (0, 0)
        if sentence and first < last:
            named = Mention(Kind.DRUG, sentence, first, last, drug_readings(word[0], None))
            drug = with_dosage(named, end)
            steps = drug.dosage.steps if drug.dosage else ()
            if any((each.dose or each.rate) and (each.route or each.timing) for each in steps):
                end = drug.span[1]
                yield drug
