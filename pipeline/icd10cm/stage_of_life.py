"""Whether a note is about a pregnancy, a birth or a newborn. These have chapters of their own."""

import re
from dataclasses import dataclass

from notecoder.common.wordlists import WordLists
from notecoder.icd10cm.patterns import affirmed, pattern_of
from notecoder.icd10cm.words import Words

_LISTS = WordLists(__file__)
_CUES = {section: pattern_of(_LISTS.lines(section)) for section in _LISTS.sections}
#: A note says whom it is about near its start.
_OPENING = 350
_FROM_SIX = ("six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SECOND_TRIMESTER, _THIRD_TRIMESTER = 14, 28


@dataclass(frozen=True, slots=True)
class StageOfLife:
    """Each is the note's words for it."""

    newborn: re.Match[str] | None = None
    pregnant: re.Match[str] | None = None
    weeks: re.Match[str] | None = None
    delivered: re.Match[str] | None = None
    postpartum: re.Match[str] | None = None

    @classmethod
    def of(cls, text: str) -> "StageOfLife":
        opening = text[:_OPENING]
        newborn, mother = (_CUES[each].search(opening) for each in ("newborn", "mother"))
        weeks = _CUES["weeks"].search(text)
        if newborn and not (mother and mother.start() < newborn.start()):
            return cls(newborn=newborn, weeks=weeks)
        pregnant = affirmed(_CUES["pregnant"], opening) or affirmed(_CUES["surely pregnant"], text)
        postpartum = _CUES["postpartum"].search(opening)
        if _CUES["child"].search(opening) or not (pregnant or postpartum):
            return cls()
        if postpartum and not (weeks and _CUES["labour"].search(text)):
            return cls(postpartum=postpartum)
        return cls(None, pregnant or postpartum, weeks, affirmed(_CUES["delivered"], text))

    @property
    def week(self) -> int | None:
        if self.weeks is None:
            return None
        number = re.split(r"(?<=\d)\D|\s", self.weeks[0].lower())[0]
        return int(number) if number.isdigit() else 6 + _FROM_SIX.index(number)

    @property
    def chapters(self) -> str:
        """The first letters of the codes that can apply."""
        is_mother = bool(self.pregnant or self.postpartum)
        return "ABCDEFGHIJKLMNQRSTUZ" + "O" * is_mother + "P" * bool(self.newborn)

    @property
    def words(self) -> Words:
        """As the titles of those chapters have them."""
        if self.newborn or self.postpartum:
            return frozenset({"newborn"} if self.newborn else {"puerperium", "postpartum"})
        return words_of_pregnancy(self.week, bool(self.delivered)) if self.pregnant else frozenset()


def words_of_pregnancy(week: int | None, is_delivered: bool) -> Words:
    """Where a code offers "in childbirth", a delivery takes that one (I.C.15.a.3)."""
    words = {"pregnancy", "complicating", "maternal", "care"}
    if week:
        words.add(f"trimester{1 + (week >= _SECOND_TRIMESTER) + (week >= _THIRD_TRIMESTER)}")
    return frozenset(words | ({"childbirth", "delivery", "labor"} if is_delivered else set()))
