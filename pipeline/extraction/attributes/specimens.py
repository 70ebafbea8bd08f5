"""The specimen that a label gives to the results after it, as "CSF:" does."""

from collections.abc import Sequence
from dataclasses import replace

from notecoder.extraction.attributes.measurements import SPECIMENS
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention

_LONGEST_LABEL = 4


def with_specimens(
    mentions: Sequence[Mention], sentence: Sentence, above: str | None
) -> tuple[list[Mention], str | None]:
    """`above` is the specimen of the labels before. That for what follows is returned too."""
    end = min(sentence.label_ends(_LONGEST_LABEL), default=0)
    tests = [each for each in mentions if each.kind is Kind.TEST and (each.values or each.outcome)]
    if end and not any(each.first < end for each in tests):
        label = sentence.norms[:end]
        named = (found[1] for at in range(end) if (found := SPECIMENS.starting(label[at:])))
        above = "Urine" if {"urinalysis", "ua"} & set(label) else next(named, None)
    given = {each: replace(each, specimen=each.specimen or above) for each in tests}
    return [given.get(each, each) for each in mentions], above
