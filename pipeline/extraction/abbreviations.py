"""Abbreviations and everyday wordings, as the terms that they stand for."""

from notecoder.common.wordlists import WordLists
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.phrases import Phrases, word_set

_LISTS = WordLists(__file__)
_CAPITALS_ONLY = _LISTS.table("only in capitals")
#: For each wording, its meanings, and whether it is also a plain word.
TERMS = Phrases(
    {
        spelling: (tuple(meant.split(" | ")), spelling in _CAPITALS_ONLY)
        for section in tuple(_LISTS.entries("terms"))
        for spelling, meant in _LISTS.table(section).items()
    }
)
_OTHER_AFTER, _OTHER_BEFORE = (
    {
        spelling: word_set([words])
        for spelling, words in _LISTS.table(f"something else {side}").items()
    }
    for side in ("after", "before")
)
_INTRODUCERS = word_set(_LISTS.entries("introduces a disease"))
_FOLLOWERS = word_set(_LISTS.entries("follows a disease"))


def expansion_at(sentence: Sentence, place: int) -> tuple[int, tuple[str, ...]] | None:
    """The length and the readings of the wording that starts here."""
    if not (found := TERMS.starting(sentence.phrase(place))):
        return None
    length, (readings, needs_capitals) = found
    if needs_capitals and not _stands_out(sentence, place, place + length):
        return None
    word, after = sentence.norm(place), sentence.norm(place + 1)
    if sentence.norm(place - 1) in _OTHER_AFTER.get(word, ()) or (
        word in _OTHER_BEFORE and (after in _OTHER_BEFORE[word] or after[:1].isdigit())
    ):
        return None
    return length, readings


def _stands_out(sentence: Sentence, first: int, last: int) -> bool:
    """Whether a spelling that is also a word, such as "ALL", is the abbreviation here."""
    if sentence.words[first].text.isupper() and not sentence.in_capitals:
        if sentence.norm(first) in ("mr", "ms") and sentence.gap(last) == ".":
            return sentence.norm(first - 1) in _INTRODUCERS - {"with", "for", "and"}
        return sentence.gap(last) != ":"
    # Case tells nothing, so it must stand where a disease would.
    listed = sentence.gap(first) == "," or len(sentence.words) == 1
    introduced = sentence.norm(first - 1) in _INTRODUCERS
    closed = not sentence.joined(last) or sentence.norm(last) in _FOLLOWERS
    caseless = sentence.in_capitals or sentence.note[sentence.start : sentence.end].islower()
    return caseless and (introduced or listed) and closed and sentence.gap(last) != ":"
