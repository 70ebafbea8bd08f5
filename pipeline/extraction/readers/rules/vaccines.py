"""Finds vaccines: a name, or a disease before "vaccine", "shot" or "booster"."""

from notecoder.common.wordlists import WordLists
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.phrases import Phrases, word_set

_LISTS = WordLists(__file__)
_NAMES = _LISTS.table("names")
_KNOWN = Phrases(
    {
        name: (reading, name in _NAMES)
        for name, reading in (_LISTS.table("diseases") | _NAMES).items()
    }
)
_HEADS = word_set(_LISTS.entries("heads"))


def find_vaccines(sentence: Sentence) -> list[Mention]:
    mentions = []
    place = 0
    while place < len(sentence.words):
        length, (reading, stands_alone) = _KNOWN.starting(sentence.run(place)) or (0, ("", False))
        last = place + length
        while length and sentence.norm(last) in _HEADS and sentence.joined(last):
            last += 1
        # In "flu and pneumonia vaccines" the head stands after the last name only.
        shared = sentence.norm(last) in ("and", "or") and _HEADS & set(sentence.run(last, 5)[2:])
        listed = sentence.section is Section.IMMUNIZATIONS or (
            sentence.norm(place - 1) in ("against", "for") and sentence.norm(place - 2) in _HEADS
        )
        if length and (stands_alone or last > place + length or shared or listed):
            mentions.append(Mention(Kind.VACCINE, sentence, place, last, (reading,)))
        place = max(last, place + 1)
    return mentions
