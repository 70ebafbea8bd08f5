"""The age at which a problem began, and a relative's death."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from notecoder.extraction.amount import Amount
from notecoder.extraction.context import KIN
from notecoder.extraction.mention import Death, Kind, Mention

_DIED = r"\b(?:died|deceased|passed(?: away)?|death|dead|d\.)(?!\w)"
_NUMBER = (
    r"(?P<age>[1-9]\d?|10\d)(?![\d/%]|[.:-]\d|['’]?s\b)(?:[ -]?(?P<unit>year|yr|y/?o|month|mo"
    r"|week|wk|day)s?\b)?"
    r"(?P<rest> old| of age|(?= ?(?:[,.;:)|\n]|$|(?:and|of|from|with|due|after|but)\b)))?"
)
_AGE = rf"(?:(?P<said>(?:at |since |from )?(?:the )?aged?(?: of|:)?|when s?he was)|at|@) ?{_NUMBER}"
_ONSET = re.compile(
    r"(?:[\s,(:|-]|\b(?:was|first|diagnosed|dx(?:'?d)?|onset|began|started|in (?:his "
    r"|her )?\w+er)\b){1,12}" + _AGE,
    re.IGNORECASE,
)
_ONSET_BEFORE = re.compile(
    rf"\b{_AGE},?(?: (?:s?he|was|diagnosed|with|developed|had|an?))+ $", re.IGNORECASE
)
_DEATH = re.compile(rf"{_DIED}(?:[\s,(]{{1,3}}(?:suddenly )?(?:{_AGE})?)?", re.IGNORECASE)
_CAUSED = re.compile(
    r"[\s,)]*(?:of|from|due to|2/2|secondary to|\(|:|-)(?: \w+)?(?: complications of)? ?$"
)
_KIN = re.compile(rf"\b(?:{'|'.join(map(re.escape, KIN))})\b|;", re.IGNORECASE)
_UNITS = {"m": ("months", "mo"), "w": ("weeks", "wk"), "d": ("days", "d")}
_REACH = 120


def with_ages(mentions: Sequence[Mention]) -> list[Mention]:
    return [_aged(each) if each.kind is Kind.PROBLEM else each for each in mentions]


def _aged(problem: Mention) -> Mention:
    sentence, (start, end) = problem.sentence, problem.name_span
    note, earliest = sentence.note, max(sentence.start, start - _REACH)
    found = _ONSET.match(note, end, sentence.end) or _ONSET_BEFORE.search(note, earliest, start)
    is_kin = problem.context.person is not None
    age = found and _age(found, is_kin or "diagnosed" in note[earliest:start].casefold())
    if not is_kin:
        return replace(problem, onset_age=age)
    # Only the words between two relatives' names are about one of them.
    first = max((each.end() for each in _KIN.finditer(note, earliest, start)), default=earliest)
    other = _KIN.search(note, end, last := min(sentence.end, end + _REACH))
    died = _DEATH.search(note, first, other.start() if other else last)
    if not died or re.search(r"(?i)\b(?:not|no|nearly|almost) $", note[first : died.start()]):
        return replace(problem, onset_age=age)
    is_before = died.end() <= start
    if start <= died.start() < end:  # "sudden cardiac death at 45"
        return replace(problem, death=Death(age, True))
    is_caused = is_before and bool(_CAUSED.match(note[died.end() : start].casefold()))
    at_death = _age(died, True) if died["age"] else None
    # In "died of a stroke at 70" the age is that of the death.
    if is_before and not at_death and found and not re.search("diagnosed|dx|onset", found[0]):
        at_death, age = age, None
    return replace(problem, onset_age=age, death=Death(at_death, is_caused))


def _age(found: re.Match[str], may_be_bare: bool) -> Amount | None:
    """ "At 52" is an age only where nothing follows that makes it a time or a dose."""
    is_said = found["said"] or found["rest"]
    if not (is_said or (may_be_bare and found["rest"] is not None)):
        return None
    unit, ucum = _UNITS.get((found["unit"] or "y")[0].casefold(), ("years", "a"))
    return Amount(Decimal(found["age"]), unit, ucum) if is_said or ucum == "a" else None
