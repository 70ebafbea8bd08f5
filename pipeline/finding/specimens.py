"""The specimen that a label gives to the results after it, as "CSF:" does."""

from collections.abc import Sequence

from notecoder.finding.measurements import SPECIMENS
from notecoder.finding.mention import Kind, Mention
from notecoder.finding.sentences import Sentence

_LONGEST_LABEL = 4


def give_specimens(
    mentions: Sequence[Mention], sentence: Sentence, above: str | None
) -> str | None:
    """`above` is the specimen of the labels before. Returns the one for what follows."""
    end = min(sentence.label_ends(_LONGEST_LABEL), default=0)
    tests = [each for each in mentions if each.kind is Kind.TEST and (each.values or each.outcome)]
    if end and not any(each.first < end for each in tests):
        label = sentence.norms[:end]
        named = (found[1] for at in range(end) if (found := SPECIMENS.starting(label[at:])))
        above = "Urine" if {"urinalysis", "ua"} & set(label) else next(named, None)
    for mention in tests:
        mention.specimen = mention.specimen or above
    return above
