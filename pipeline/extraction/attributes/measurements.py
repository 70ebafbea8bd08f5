"""Finds vital signs and laboratory tests, with their values."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.values import (
    OUTCOMES_BEFORE,
    Reading,
    read_list,
    read_outcome,
    read_value_before,
    read_values,
    unread_number,
)
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.mention import Amount, Kind, Mention
from notecoder.extraction.phrases import Phrases, word_set
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.shipped import everyday_words
from notecoder.terminologies.stores.units import measures

_LISTS = WordLists(__file__)
_VITAL_SIGNS = _LISTS.table("vital signs")
BLOOD_PRESSURE = _VITAL_SIGNS["bp"]
TEST_NAMES = Phrases(_LISTS.table("tests"))
MEASURED_NAMES = Phrases(_LISTS.table("tests") | _VITAL_SIGNS)
SPECIMENS = Phrases(_LISTS.table("specimens"))
SCORES = frozenset(_LISTS.entries("scores"))
_CHANGES = word_set(_LISTS.entries("not the body's own measure"))
_MAY_FOLLOW_VALUE = frozenset(_LISTS.entries("may follow its value"))
_OF_SOMETHING_ELSE = word_set(_LISTS.entries("of something else"))
#: For each vital sign, its units with the values that a living patient can have in them.
_RANGES = {
    name: {unit: (float(low), float(high)) for unit, low, high in map(str.split, ranges.split(";"))}
    for name, ranges in _LISTS.table("ranges").items()
}
VITAL_SIGN_UNITS = {name: tuple(units) for name, units in _RANGES.items()}
#: Notes leave out the unit of these only where it is ambiguous.
_NEEDS_UNIT = frozenset(_LISTS.entries("unit must be written"))
_TEST_HEADS = Phrases(dict.fromkeys(_LISTS.entries("ends a test's name"), True))
_TESTED_FOR = word_set(_LISTS.entries("tested for"))
_LAB_CLASSES = frozenset(_LISTS.entries("laboratory classes"))
_SURE = frozenset(_LISTS.entries("always a test"))
_COMMON_RANK = 0.5
_LONGEST_LIST = 8
_CELL = re.compile(r"[^\s|]*\d[^\s|]*(?: (?![^\s|]*\d)[^\s|]+)?")


@dataclass(frozen=True, slots=True)
class _Name:
    first: int
    last: int
    term: str
    specimen: str | None
    #: Whether the words name a test even with no value after them.
    sure: bool


def find_measurements(sentence: Sentence, taken: set[int], lexicon: Lexicon) -> list[Mention]:
    mentions: list[Mention] = []
    place = 0
    while place < len(sentence.words):
        name = None if place in taken else _name_at(sentence, place, lexicon)
        name = name or (None if place in taken else _described_at(sentence, place))
        found = (
            (_respectively(sentence, name, lexicon) or _measured(sentence, name)) if name else []
        )
        mentions += found
        place = sentence.place_after(found[-1].span[1]) if found else place + 1
    # In "AST and ALT were elevated" the result is that of both.
    for at in reversed(range(len(mentions) - 1)):
        test, following = mentions[at : at + 2]
        between = sentence.norms[test.last : following.first]
        plural = {"were", "are"} & set(
            sentence.norms[following.last : sentence.place_after(following.span[1])]
        )
        if (
            following.outcome
            and plural
            and between in ([], ["and"])
            and not (test.values or test.outcome)
        ):
            quote = test.span[0], following.span[1]
            mentions[at] = replace(test, outcome=following.outcome, quote_span=quote)
    return mentions


def is_plainly_a_test(mention: Mention) -> bool:
    """The words of "hepatitis C antibody" name a test, and do not say that there is hepatitis."""
    words = mention.sentence.norms[mention.first : mention.last]
    headed = len(words) > 1 and (words[-1] == "test" or _TEST_HEADS.starting(words[-1:]))
    return bool(mention.values or headed) or mention.kind is Kind.VITAL_SIGN


def find_table(header: Sentence, row: Sentence, lexicon: Lexicon) -> list[Mention]:
    """Values in one line, each under its name in the line above."""
    names: list[_Name] = []
    while (place := names[-1].last if names else 0) < len(header.words):
        if not (name := _name_at(header, place, lexicon)):
            return []
        names.append(name)
    cells = list(_CELL.finditer(row.note, row.start, row.end))
    if len(names) < 2 or len(cells) != len(names) or not row.norms[0][0].isdigit():
        return []
    return [
        mention
        for name, cell in zip(names, cells, strict=True)
        for mention in _valued(header, name, *cell.span())
    ]


def result_at(
    sentence: Sentence, places: range, result: tuple[int, int] | None, lexicon: Lexicon
) -> Mention:
    """For words that another reader takes for a test's name, and the span of its result."""
    name = _name_at(sentence, places.start, lexicon)
    if name is None or name.last != places.stop:
        name = _Name(
            places.start, places.stop, sentence.text(places.start, places.stop), None, False
        )
    for start in (result[0], result[0] - 1) if result else ():
        if valued := _valued(sentence, name, start, sentence.end):
            return valued[0]
    kind = Kind.VITAL_SIGN if name.term in _RANGES else Kind.TEST
    mention = Mention(kind, sentence, name.first, name.last, (name.term,), specimen=name.specimen)
    if result is None:
        return mention
    # FHIR's vital signs take no result in words.
    outcome = " ".join(sentence.note[slice(*result)].split()) if kind is Kind.TEST else None
    return replace(mention, outcome=outcome, quote_span=(mention.span[0], result[1]))


def _name_at(sentence: Sentence, place: int, lexicon: Lexicon) -> _Name | None:
    if sentence.norm(place - 1) == "vitamin":
        return None
    skipped, specimen = SPECIMENS.starting(sentence.run(place)[:-1]) or (0, None)
    for start in (place, place + skipped) if specimen else (place,):
        run = sentence.run(start)
        length, term = MEASURED_NAMES.starting(run) or (0, "")
        sure = length > 1 or run[0] not in everyday_words()
        for size, matches in lexicon.tests.starting(run):
            common = [
                match
                for match in matches
                if match.concept.rank >= _COMMON_RANK
                and match.concept.properties.get("class") in _LAB_CLASSES
            ]
            if common and size > length and len("".join(run[:size])) > 2:
                length, term, sure = size, common[0].term, not set(run[:size]) <= everyday_words()
        if length:
            sure = sure and len("".join(run[:length])) > 2
            return _Name(place, start + length, term, specimen if start > place else None, sure)
    return None


def _described_at(sentence: Sentence, place: int) -> _Name | None:
    """A test that we know only by its last word, such as "autoimmune panel"."""
    run = sentence.run(place, 4)
    if run[0] in everyday_words() and run[0] not in _TESTED_FOR:
        return None
    for length in range(1, len(run)):
        tested = (1, True) if run[0] in _TESTED_FOR and run[length] == "test" else None
        if head := _TEST_HEADS.starting(run[length:]) or tested:
            last = place + length + head[0]
            return _Name(place, last, sentence.text(place, last), None, sure=True)
        if (
            run[length] in everyday_words()
            and run[length] not in _TESTED_FOR
            and len(run[length]) > 1
        ):
            break
    return None


def _respectively(sentence: Sentence, first: _Name, lexicon: Lexicon) -> list[Mention]:
    """ "Urea and creatinine were 18 and 1.2 mg/dL, respectively"."""
    names = [first]
    while "respectively" in sentence.norms and len(names) < _LONGEST_LIST:
        place = names[-1].last + (sentence.norm(names[-1].last) == "and")
        if place >= len(sentence.words) or not (name := _name_at(sentence, place, lexicon)):
            break
        names.append(name)
    readings = (
        read_list(sentence.note, sentence.words[names[-1].last - 1].end, sentence.end)
        if names[1:]
        else []
    )
    if len(readings) != len(names):
        return []
    named = (replace(name, specimen=name.specimen or first.specimen) for name in names)
    return [m for each in zip(named, readings, strict=True) if (m := _result(sentence, *each))]


def _valued_before(sentence: Sentence, name: _Name) -> list[Mention]:
    start = sentence.words[name.first].start
    before = (
        read_value_before(sentence.note, sentence.start, start)
        if name.term in _MAY_FOLLOW_VALUE
        else None
    )
    mention = before and _result(
        sentence, name, Reading(before[:1], sentence.words[name.last - 1].end)
    )
    if not (before and mention and mention.values) or _CHANGES & set(
        sentence.norms[max(0, name.first - 7) : name.last + 1]
    ):
        return []
    return [replace(mention, quote_span=(before[1], mention.span[1]))]


def _measured(sentence: Sentence, name: _Name) -> list[Mention]:
    end = sentence.words[name.last - 1].end
    leads = sentence.norm(name.first - 1) in ("in", "of") or sentence.norm(name.first) == "tall"
    if leads and (valued := _valued_before(sentence, name)):
        return valued
    if valued := _valued(sentence, name, end, sentence.end) or _valued_before(sentence, name):
        before = sentence.run(name.first - 2, 3)[:2] if sentence.joined(name.first - 1) else []
        before += [sentence.norm(name.first - 1)] if sentence.joined(name.first) else []
        if _OF_SOMETHING_ELSE & set(before) and not name.specimen:
            more = 2 if before[0] in _OF_SOMETHING_ELSE and len(before) > 1 else 1
            return [_of_something_else(mention, mention.first - more) for mention in valued]
        return valued
    # These are a vital sign's names only beside a value: there is the "systolic 2/6 murmur".
    bare = sentence.norms[name.first : name.last] in (["systolic"], ["diastolic"], ["tall"])
    long_enough = (
        name.term in _RANGES and len(sentence.text(name.first, name.last)) > 1 and not bare
    )
    if long_enough and (stop := unread_number(sentence.note, end, sentence.end)):
        mention = Mention(
            Kind.VITAL_SIGN, sentence, name.first, name.last, (name.term,), stated=True
        )
        return [replace(mention, quote_span=(mention.span[0], stop), doubts=(Doubt.VALUE_UNREAD,))]
    follows = sentence.norm(name.last) in ("level", "test", "count") and sentence.joined(name.last)
    if name.term in _RANGES or not (name.sure or follows or name.term.casefold() in _SURE):
        return []
    mention = Mention(
        Kind.TEST, sentence, name.first, name.last + follows, (name.term,), specimen=name.specimen
    )
    if outcome := read_outcome(sentence.note, end, sentence.end):
        quote = mention.span[0], outcome[1]
        return [replace(mention, stated=True, outcome=outcome[0], quote_span=quote)]
    if sentence.norm(name.first - 1) in OUTCOMES_BEFORE and sentence.joined(name.first):
        word = sentence.words[name.first - 1]
        return [replace(mention, outcome=word.text, quote_span=(word.start, mention.span[1]))]
    return [mention]


def _of_something_else(mention: Mention, first: int) -> Mention:
    """The usual code would be wrong, so the mention keeps its words and gets none."""
    longer = replace(mention, kind=Kind.TEST, first=first)
    return replace(
        longer,
        readings=(longer.name,),
        values=mention.values if len(mention.values) == 1 else (),
        quote_span=(mention.sentence.words[first].start, mention.span[1]),
    )


def _valued(sentence: Sentence, name: _Name, start: int, end: int) -> list[Mention]:
    readings = read_values(sentence.note, start, end, pair=name.term == BLOOD_PRESSURE)
    return [
        each for each in takewhile(bool, (_result(sentence, name, r) for r in readings)) if each
    ]


def _result(sentence: Sentence, name: _Name, reading: Reading) -> Mention | None:
    is_vital = name.term in _RANGES
    checked = _as_vital_sign(name, reading, sentence) if is_vital else _as_result(reading)
    if checked is None or (name.term == BLOOD_PRESSURE and len(reading.amounts) < 2):
        return None
    return Mention(
        Kind.VITAL_SIGN if is_vital else Kind.TEST,
        sentence,
        name.first,
        name.last,
        (name.term,),
        quote_span=(sentence.words[name.first].start, reading.end),
        values=checked[0],
        stated=True,
        specimen=None if is_vital else name.specimen,
        doubts=checked[1] + ((reading.doubt,) if reading.doubt else ()),
    )


_Checked = tuple[tuple[Amount, ...], tuple[Doubt, ...]]


def _as_result(reading: Reading) -> _Checked | None:
    [amount] = reading.amounts
    if amount.ucum is None:
        is_year = amount.value % 1 == 0 and 1990 <= amount.value <= 2040 and amount.unit is None
        return None if is_year else (reading.amounts, ())
    # "Potassium 20 mEq" and "iron 325 mg" are doses, not results.
    is_dose = "/" not in amount.ucum and amount.ucum not in ("%", "s", "fL", "pg", "mm[Hg]", "kPa")
    # Nor is a rate of infusion one.
    is_dose |= bool(re.search(r"[gU\]]/(kg|min|h|d|m2)\b|^L/min", amount.ucum))
    return None if is_dose else (reading.amounts, ())


def _as_vital_sign(name: _Name, reading: Reading, sentence: Sentence) -> _Checked | None:
    ranges, amount = _RANGES[name.term], reading.amounts[0]
    fitting = [unit for unit, (low, high) in ranges.items() if low <= amount.value <= high]
    if amount.ucum in ranges:
        unit: str | None = amount.ucum
    elif amount.ucum is not None and measures(amount.ucum) not in map(measures, ranges):
        return None
    elif amount.ucum is not None or name.term in _NEEDS_UNIT:
        return (), (Doubt.VALUE_WITHOUT_UNIT,)
    else:
        unit = fitting[0] if fitting else next(iter(ranges)) if len(ranges) == 1 else None
    # A letter or two is a vital sign's name only before a value that fits it.
    if unit not in fitting and len(sentence.text(name.first, name.last)) < 3 and not amount.ucum:
        return None
    if unit is None:
        return None
    doubts = () if unit in fitting else (Doubt.VALUE_IMPOSSIBLE,)
    return tuple(replace(each, ucum=unit) for each in reading.amounts), doubts
