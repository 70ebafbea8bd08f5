"""A question's or an option's words, in a form in which they can be looked for in a note."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from notecoder.common.wordlists import WordLists
from notecoder.extraction.abbreviations import expansion_at
from notecoder.extraction.attributes.measurements import MEASURED_NAMES
from notecoder.extraction.layout.sentences import Sentence, sentence_of
from notecoder.extraction.linking.phrases import SITE_WORDS
from notecoder.extraction.phrases import Phrases, word_set
from notecoder.terminologies.stores.words import norm_tokens, norm_tokens_of, words_of

LISTS = WordLists(__file__)
_FRAME = word_set(LISTS.entries("frame")) - {"physical"}
_SAME = Phrases(LISTS.table("same") | LISTS.table("phrases"))
_CLASSES = LISTS.table("drug classes")
DRUG_CLASSES = [norm_tokens(each) for each in _CLASSES.values()]
Words = frozenset[str]


@dataclass(frozen=True, slots=True)
class Unit:
    """A run of words, and the sets of words that say the same."""

    first: int
    last: int
    senses: tuple[Words, ...]


def units_of(sentence: Sentence) -> Iterator[Unit]:
    place = 0
    while place < len(sentence.words):
        phrase = sentence.phrase(place)
        found = [
            _SAME.starting(phrase),
            MEASURED_NAMES.starting(phrase)
            if len(phrase[0]) > 1 or (len(phrase) > 1 and phrase[1].isdigit())
            else None,
        ]
        named: list[tuple[int, tuple[str, ...]]] = [
            (length, (name,)) for length, name in filter(None, found)
        ]
        named += filter(None, [expansion_at(sentence, place)])
        pair = phrase[:2]
        is_pair = norm_tokens_of(pair) != norm_tokens_of(pair[:1]) | norm_tokens_of(pair[1:])
        length = max([1 + is_pair, *(length for length, _ in named)])
        own = norm_tokens_of(phrase[:length])
        others = [
            norm_tokens(names[0]) for size, names in named if size == length and len(names) == 1
        ]
        yield Unit(place, place + length, (own, *others))
        place += length


def classes_of(generic: str) -> Words:
    words = words_of(generic)
    names = (name for end, name in _CLASSES.items() if any(word.endswith(end) for word in words))
    return frozenset().union(*map(norm_tokens, names))


#: All of these must be said. Each may be said in any of its senses.
Phrase = tuple[tuple[Words, ...], ...]


def phrase_of(text: str, optional: Words = frozenset()) -> Phrase:
    sentence = sentence_of(text)
    units = units_of(sentence) if sentence else ()
    needed = tuple(unit.senses for unit in units if unit.senses[0] - _FRAME)
    return tuple(each for each in needed if not each[0] <= optional) or needed


def alternatives_of(text: str, optional: Words = frozenset()) -> list[Phrase]:
    """The things that it names with "or" between them."""
    plain = re.sub(r"\([^()]*\)", " ", text.partition(";")[0])
    is_a_list = re.search(r"\bor\b", plain, re.IGNORECASE)
    parts = re.split(r",? (?:and/)?or |, ", plain, flags=re.IGNORECASE) if is_a_list else [plain]
    phrases = list(filter(None, (phrase_of(part, optional) for part in parts)))
    if len(phrases) < 2 or len(phrases[-1]) < 2:
        return phrases
    # In "bowel or bladder dysfunction", the last word goes with both.
    is_shared = not phrases[-1][-1][0] <= SITE_WORDS
    return [
        (*each, phrases[-1][-1])
        if is_shared and len(each) == 1 and each[0][0] <= SITE_WORDS
        else each
        for each in phrases
    ]


def words_in(phrase: Phrase) -> Words:
    """In all its senses."""
    return frozenset().union(*(words for senses in phrase for words in senses))


def qualifier_of(text: str) -> Words:
    """What a question adds in brackets."""
    phrase = phrase_of(" ".join(re.findall(r"\(([^()]{12,})\)", text)))
    return frozenset(word for senses in phrase for word in senses[-1] if word.isalpha())


def has_word_of(text: str, section: str) -> bool:
    return bool(set(words_of(text)) & word_set(LISTS.entries(section)))
