"""Finds allergies, their reactions, and statements that there are none."""

import re
from dataclasses import replace

from notecoder.common.wordlists import WordLists
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.phrases import Phrases, word_set
from notecoder.extraction.readers.rules.drugs import drug_name_at
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.words import norm_tokens_of

_LISTS = WordLists(__file__)
_NONE_KNOWN = Phrases(_LISTS.table("none known"))
_NONE_IN_SECTION = Phrases(_LISTS.table("none known, under the heading"))
_OPENERS = Phrases(dict.fromkeys(_LISTS.entries("opens a list"), True))
_ENDS_A_NAME = word_set(_LISTS.entries("ends a name") + _LISTS.entries("treats an allergy"))
_EXCEPTIONS = Phrases(dict.fromkeys(_LISTS.entries("makes an exception"), True))
_NOT_AFTER_AN_ITEM = word_set(_LISTS.entries("not after an item"))
_TREATS = word_set(_LISTS.entries("treats an allergy"))
_REACTION = re.compile(
    r"\s*(?:\((?P<a>[^()]{1,80})\)|(?:[-–:]\s|,?\s*(?:which |that )?(?:caus\w+|gives? \w+|with)\s)"
    r"\s*(?P<b>[^,;.()]{1,80}))",
    re.IGNORECASE,
)
_LONGEST_NAME = 3


def find_allergies(sentence: Sentence, lexicon: Lexicon) -> list[Mention]:
    under_heading = sentence.section is Section.ALLERGIES
    mentions: list[Mention] = []
    place = 0
    while place < len(sentence.words):
        found = _stated_at(sentence, place, lexicon)
        opens_item = place == 0 or (mentions and {",", ";"} & set(sentence.gap(place)))
        if under_heading and opens_item and not found:
            found = _listed(sentence, place, lexicon)
        mentions += found
        place = sentence.place_after(found[-1].span[1]) if found else place + 1
    if under_heading and not mentions and not _TREATS & set(sentence.norms):
        return _drugs_in(sentence, lexicon)
    return mentions


def _stated_at(sentence: Sentence, place: int, lexicon: Lexicon) -> list[Mention]:
    words = sentence.norms[place : place + 8]
    none = _NONE_KNOWN.starting(words)
    if sentence.section is Section.ALLERGIES and len(sentence.words) <= 2:
        none = none or _NONE_IN_SECTION.starting(words)
    if none and sentence.norm(place + none[0]) != "to":
        last = place + none[0]
        if exception := _EXCEPTIONS.starting(sentence.norms[last : last + 3]):
            listed = _listed(sentence, last + exception[0], lexicon)
            if excepted := [replace(mention, stated=True) for mention in listed]:
                quote = sentence.words[place].start, excepted[0].span[1]
                return [replace(excepted[0], quote_span=quote), *excepted[1:]]
        doubts = (Doubt.EXCEPTION,) if exception else ()
        return [
            Mention(Kind.ALLERGY, sentence, place, last, (none[1],), stated=True, doubts=doubts)
        ]
    if opener := _OPENERS.starting(words):
        return _listed(sentence, place + opener[0], lexicon)
    return _named_first(sentence, place, lexicon) or _caused_by(sentence, place, lexicon)


def _caused_by(sentence: Sentence, place: int, lexicon: Lexicon) -> list[Mention]:
    if sentence.norm(place + 1) not in ("cause", "caused") or sentence.section is Section.ALLERGIES:
        return []
    drug = drug_name_at(sentence, place, lexicon)
    if not (drug and drug.sure):
        return []
    return [_allergy(sentence, place, place + 1, drug.readings).doubted(Doubt.ONLY_A_REACTION)]


def _allergy(sentence: Sentence, first: int, last: int, readings: tuple[str, ...]) -> Mention:
    mention = Mention(Kind.ALLERGY, sentence, first, last, readings)
    if reaction := _REACTION.match(sentence.note, mention.span[1], sentence.end):
        outcome = " ".join((reaction["a"] or reaction["b"]).split()) or None
        quote = mention.span[0], reaction.start() + len(reaction[0].rstrip())
        return replace(mention, outcome=outcome, quote_span=quote)
    return mention


def _listed(sentence: Sentence, place: int, lexicon: Lexicon) -> list[Mention]:
    """The items of "penicillin (hives), latex and tree nuts"."""
    mentions = []
    while place < len(sentence.words):
        last = place
        while last - place < _LONGEST_NAME and sentence.norm(last) not in _ENDS_A_NAME | {""}:
            last += 1
            if not sentence.joined(last):
                break
        drug = drug_name_at(sentence, place, lexicon)
        if drug and drug.sure:
            last = place + drug.length
        # Neither "ibuprofen is fine" nor "morphine 4 mg" is an item.
        following = sentence.norm(last) if sentence.joined(last) else ""
        if (
            last == place
            or not sentence.norm(place).isalpha()
            or following in _NOT_AFTER_AN_ITEM
            or following[:1].isdigit()
        ):
            break
        named = drug.readings if drug and last == place + drug.length else None
        mentions.append(_allergy(sentence, place, last, named or (sentence.text(place, last),)))
        place = sentence.place_after(mentions[-1].span[1])
        if sentence.norm(place) in ("and", "or"):
            place += 1
        elif not {",", ";", "/"} & set(sentence.gap(place)):
            break
    return mentions


def _named_first(sentence: Sentence, place: int, lexicon: Lexicon) -> list[Mention]:
    """ "Penicillin allergy", but not "seasonal allergies", which is a condition."""
    ahead = sentence.run(place, _LONGEST_NAME + 1)
    if "allergy" not in ahead[1:]:
        return []
    last = place + ahead.index("allergy", 1)
    drug = drug_name_at(sentence, place, lexicon)
    tokens = norm_tokens_of(sentence.norms[place:last])
    if drug and place + drug.length == last:
        readings = drug.readings
    elif sentence.norm(place) not in _ENDS_A_NAME and any(
        match.concept.kind == "substance" for match in lexicon.allergens.with_tokens(tokens)
    ):
        readings = (sentence.text(place, last),)
    else:
        return []
    return [_allergy(sentence, place, last + 1, readings)]


def _drugs_in(sentence: Sentence, lexicon: Lexicon) -> list[Mention]:
    """Under the heading, a drug in running text is an allergy and never a medication."""
    names = ((n, drug_name_at(sentence, n, lexicon)) for n in range(len(sentence.words)))
    mentions = [
        _allergy(sentence, place, place + drug.length, drug.readings)
        for place, drug in names
        if drug and drug.sure
    ]
    return [mention.doubted(Doubt.ONLY_THE_HEADING) for mention in mentions]
