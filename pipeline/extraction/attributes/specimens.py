"""The specimen that a label or a panel gives to the results after it, as "CSF:" and "ABG" do."""

from collections.abc import Sequence
from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.measurements import SPECIMENS
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.phrases import Phrases

_LISTS = WordLists(__file__)
_PANELS = Phrases(_LISTS.table("panels"))
_OF_BLOOD, _REPORTING = (frozenset(_LISTS.entries(each)) for each in ("of blood", "reporting"))
_LONGEST_LABEL, _LONGEST_PANEL = 4, 3


def with_specimens(
    mentions: Sequence[Mention], sentence: Sentence, above: str | None
) -> tuple[list[Mention], str | None]:
    """`above` is the specimen of a heading before. That for the next line is returned too."""
    end = min(sentence.label_ends(_LONGEST_LABEL), default=0)
    tests = [each for each in mentions if each.kind is Kind.TEST and (each.values or each.outcome)]
    labelled = above
    if end and not any(each.first < end for each in tests):
        label = sentence.norms[:end]
        named = (
            _PANELS.starting(label[at:]) or SPECIMENS.starting(label[at:]) for at in range(end)
        )
        labelled = next((found[1] for found in named if found), None)
        # A label with results beside it does not reach the next line.
        above = None if tests else labelled
    in_text = _of_panels(sentence, tests, labelled) if tests else []
    given = {each: replace(each, specimen=each.specimen or in_text[each.first]) for each in tests}
    return [given.get(each, each) for each in mentions], above


def _of_panels(
    sentence: Sentence, tests: Sequence[Mention], labelled: str | None
) -> list[str | None]:
    """For each word, the specimen of the panel that its clause named before it."""
    with_results = {at for each in tests for at in range(each.first, each.last)}
    specimens, specimen, awaited = [], labelled, None
    for at, word in enumerate(sentence.norms):
        gap = sentence.gap(at) if at else ""
        # In "UA pending, sodium 131" the panel has no results, unless a verb goes on to give them.
        if ";" in gap or (awaited and "," in gap):
            specimen = labelled
        if word in _OF_BLOOD:
            specimen = labelled = awaited = None
        if at in with_results:
            awaited = None
        elif panel := _PANELS.starting(sentence.norms[at : at + _LONGEST_PANEL]):
            specimen = awaited = panel[1]
        elif awaited and word in _REPORTING:
            specimen, awaited = awaited, None
        specimens.append(specimen)
    return specimens
