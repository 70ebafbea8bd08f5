"""Finds drugs by name, whether or not the RxNorm content has a code for them."""

import re
from dataclasses import dataclass

from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.dosage import read_dosage
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.lexicon import DRUG_NAME_TYPES, Lexicon
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.phrases import Phrases, word_set
from notecoder.extraction.readers.rules.definitions import defined_at
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.shipped import drug_names, everyday_words
from notecoder.terminologies.stores.words import words_of

_LISTS = WordLists(__file__)
_SHORT_NAMES = Phrases(_LISTS.table("short names"))
_CLASSES = Phrases(dict.fromkeys(_LISTS.entries("classes"), True))
_TAKING = word_set(_LISTS.entries("taking"))
_ALSO_IN_THE_BODY = word_set(_LISTS.entries("also in the body or in food"))
_NOT_A_DRUG_BEFORE = word_set(_LISTS.entries("not a drug before"))
_NOT_A_NAME = word_set(_LISTS.entries("rare, but no drug"))
_SUFFIXES = word_set(_LISTS.entries("makes a combination"))
_STEM = re.compile(rf".{{3,}}(?:{'|'.join(_LISTS.entries('stems'))})")
_LONGEST_NAME = 4


@dataclass(frozen=True, slots=True)
class DrugName:
    length: int
    readings: tuple[str, ...]
    #: Whether the words can be nothing but a drug.
    sure: bool
    #: A brand that is also a plain word, such as "Today", counts only with a dose or in a list.
    plain_brand: bool = False


def drug_name_at(sentence: Sentence, place: int, lexicon: Lexicon) -> DrugName | None:
    if defined := defined_at(sentence, place):
        length, (long_form, kind) = defined
        return DrugName(length, (long_form,), sure=True) if kind == Kind.DRUG else None
    run = sentence.run(place, _LONGEST_NAME)
    known = drug_names()
    coded = [
        length
        for length, matches in lexicon.drugs.starting(run)
        if any(match.concept.kind in DRUG_NAME_TYPES for match in matches)
    ]
    listed = [length for length in range(len(run), 0, -1) if tuple(run[:length]) in known]
    length = max(coded + listed, default=0)
    if (short := _SHORT_NAMES.starting(run)) and short[0] >= length:
        return DrugName(short[0], (short[1],), sure=len(run[0]) > 3)
    if (family := _CLASSES.starting(run)) and family[0] > length:
        return DrugName(family[0], (sentence.text(place, place + family[0]),), sure=False)
    if not length:
        rare = run[0] not in everyday_words()
        return (
            DrugName(1, (sentence.words[place].text,), True)
            if rare and _STEM.fullmatch(run[0])
            else None
        )
    words, written = run[:length], sentence.text(place, place + length)
    generic, common = known.get(tuple(words), (written, False))
    is_generic = words_of(generic) == tuple(words)
    is_generic_name = (tuple(words) in known and is_generic) or set(words) <= _ALSO_IN_THE_BODY
    plain_words = all(word in everyday_words() or len(word) < 4 for word in words)
    sure = (common and (is_generic or not plain_words)) or (length in coded and not plain_words)
    sure = sure and not set(words) <= _ALSO_IN_THE_BODY
    return DrugName(
        length,
        (written,) if is_generic else (written, generic),
        sure,
        plain_words and not is_generic_name,
    )


def find_drugs(sentence: Sentence, taken: set[int], lexicon: Lexicon) -> list[Mention]:
    mentions = []
    reached = sentence.start
    for first, name in _names(sentence, taken, lexicon):
        mention = _with_dosage(sentence, first, name, reached)
        dosed = mention.dosage is not None and (mention.dosage.dose or mention.dosage.unread)
        in_use = _is_listed(sentence, first) or (
            not name.plain_brand and _is_taken(sentence, first)
        )
        if mention.span[0] >= reached and (name.sure or dosed or in_use):
            mentions.append(mention)
            reached = mention.span[1]
    return mentions


def find_unknown_drugs(sentence: Sentence, taken: set[int]) -> list[Mention]:
    """A word that no list has is a drug if it is taken, or has a dose or a frequency."""
    mentions = []
    for place, word in enumerate(sentence.words):
        if (
            place in taken
            or len(word.norm) < 5
            or not word.norm.isalpha()
            or word.norm in everyday_words()
        ):
            continue
        mention = _with_dosage(sentence, place, DrugName(1, (word.text,), False), word.start)
        dosage = mention.dosage
        if (
            (dosage and (dosage.dose or dosage.timing or dosage.unread))
            or _is_taken(sentence, place)
            or _is_listed(sentence, place)
        ):
            mentions.append(mention)
    return [mention for mention in mentions if sentence.norm(mention.first) not in _NOT_A_NAME]


def drug_at(sentence: Sentence, places: range, lexicon: Lexicon) -> Mention:
    """For words that another reader takes for a drug's name."""
    name = drug_name_at(sentence, places.start, lexicon)
    if name is None or name.length != len(places):
        name = DrugName(len(places), (sentence.text(places.start, places.stop),), sure=False)
    return _with_dosage(sentence, places.start, name, sentence.start)


def _with_dosage(sentence: Sentence, first: int, name: DrugName, earliest: int) -> Mention:
    last = first + name.length
    span = sentence.words[first].start, sentence.words[last - 1].end
    dosage, quote = read_dosage(sentence.note, span, (earliest, sentence.end))
    mention = Mention(
        Kind.DRUG, sentence, first, last, name.readings, quote_span=quote, dosage=dosage
    )
    if dosage and dosage.unread:
        mention = mention.doubted(Doubt.DOSAGE_UNREAD)
    if sentence.gap(last) == "#" or (sentence.joined(last) and sentence.norm(last) in _SUFFIXES):
        mention = mention.doubted(Doubt.MAYBE_COMBINATION)
    return mention


def _names(sentence: Sentence, taken: set[int], lexicon: Lexicon) -> list[tuple[int, DrugName]]:
    names: list[tuple[int, DrugName]] = []
    place = 0
    while place < len(sentence.words):
        name = None if place in taken else drug_name_at(sentence, place, lexicon)
        first, place = place, place + (name.length if name else 1)
        if not name or (sentence.norm(place) in _NOT_A_DRUG_BEFORE and sentence.joined(place)):
            continue
        if names and _continues(sentence, names[-1], first, name):
            in_brackets = sentence.gap(first) == "("
            first, before = names.pop()
            combined = (f"{before.readings[-1]} / {name.readings[-1]}",)
            name = DrugName(place - first, before.readings if in_brackets else combined, True)
        names.append((first, name))
    return names


def _continues(
    sentence: Sentence, before: tuple[int, DrugName], place: int, name: DrugName
) -> bool:
    """Whether this name is the second half of a combination, or another name in brackets."""
    first, earlier = before
    if first + earlier.length != place or not (earlier.sure and name.sure):
        return False
    same = words_of(earlier.readings[-1]) == words_of(name.readings[-1])
    return sentence.gap(place) in ("/", "-") or (same and sentence.gap(place) == "(")


def _is_listed(sentence: Sentence, place: int) -> bool:
    opens_item = place == 0 or sentence.gap(place) == ","
    return (
        sentence.section is Section.MEDICATIONS
        and opens_item
        and len(sentence.run(place)) <= _LONGEST_NAME
    )


def _is_taken(sentence: Sentence, place: int) -> bool:
    before = place - 1 - (sentence.norm(place - 1) in ("a", "an", "his", "her", "some", "oral"))
    supplement = any(word.startswith(("supplement", "otc")) for word in sentence.run(place, 4)[1:])
    return (
        supplement
        or sentence.norm(before) in _TAKING
        or (sentence.norm(before) in ("on", "of", "for") and sentence.norm(before - 1) in _TAKING)
    )
