"""Reads the time of a result: a date in any usual form, "today", or an occasion."""

import datetime
import re
from dataclasses import dataclass

from notecoder.common.wordlists import WordLists
from notecoder.extraction.attributes.dates import MONTHS, RELATIVE, relative_date
from notecoder.extraction.layout.document import Document
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import When

_LISTS = WordLists(__file__)
_YEAR, _DAY = r"(?:19|20)\d\d", r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_NTH = r"(?:st|nd|rd|th)?"
_ZONE = r"(?: (?-i:[ECMP][SD]?T|UTC|GMT|[A-Z][a-z]+/[A-Z][a-z_A-Z]+)\b|Z\b|[-+]\d\d:\d\d)?"
CLOCK = rf"(?:[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?!\d)(?: ?[ap]\.?m\b)?|1?\d ?[ap]\.?m\b){_ZONE}"
_NO_NUMBER = r"(?![\d%]|[.,/]\d)"
_DATES = [
    re.compile(rf"(?:{each}){_NO_NUMBER}", re.IGNORECASE)
    for each in (
        rf"(?P<y>{_YEAR})(?P<s>[-/.]?)(?P<m>1[0-2]|0[1-9])(?P=s)(?P<d>3[01]|[12]\d|0[1-9])",
        rf"(?P<a>{_DAY})(?P<s>[-/.])(?P<b>{_DAY})(?P=s)(?P<y>{_YEAR}|(?<!\.)\d\d)",
        rf"(?P<d>{_DAY}){_NTH}[- ]?(?:of )?(?P<n>{_MONTH})\.?,?[- ]?(?P<y>{_YEAR}|(?<=-)\d\d)",
        rf"(?P<n>{_MONTH})\.? (?P<d>{_DAY}){_NTH}(?:,? (?P<y>{_YEAR}))?",
        rf"(?P<n>{_MONTH})\.?,?[- ](?:of )?(?P<y>{_YEAR}|(?<=-)\d\d|['’]\d\d)",
        rf"(?P<m>1[0-2]|0?[1-9])/(?P<y>{_YEAR})",
        rf"(?P<y>{_YEAR})-(?P<m>1[0-2]|0[1-9])",
        rf"(?P<a>{_DAY})/(?P<b>{_DAY})",
        rf"(?:(?<=on )|(?<=\()|(?<![^\n|\t]))(?P<d>{_DAY}){_NTH}[- ](?P<n>{_MONTH})",
        rf"(?:(?<=in )|(?<=last )|(?<=from )|(?<=since )|(?<=\())(?P<n>{_MONTH})",
        rf"(?:(?<=in )|(?<=since )|(?<=\()|(?<![^\n|\t]))(?P<y>{_YEAR})(?! ?[a-zµ]{{0,4}}/"
        rf"| ?[mk]?[gl]\b)",
        rf"(?P<y>{_YEAR})(?=:)",
        rf"(?<=[a-z], )(?P<y>{_YEAR})(?= \(?[a-z ]{{4,20}}\)?:)",
    )
]
_TIME_OF_DAY = re.compile(
    rf"(?:(?:T|,? {{1,2}}(?:at |@ ?)?){CLOCK}| (?:at |@ ?)?(?:0\d"
    rf"|(?<=[@t] )[12]\d)[0-5]\d{_NO_NUMBER})",
    re.IGNORECASE,
)
_IN_WORDS = re.compile(
    rf"(?:(?P<today>{'|'.join(_LISTS.entries('today'))})|(?P<text>{RELATIVE})"
    rf"|(?P<occasion>{'|'.join(_LISTS.entries('occasions'))}))(?!\w)"
    # What is left of a date in a note that was stripped of them.
    r"|\[\*\*[^\]\n]{1,30}\]|\[date\]",
    re.IGNORECASE,
)
_ORDERED = re.compile(rf"(?<![\d/.])({_DAY})[/.-]({_DAY})[/.-]{_YEAR}\b")
#: For values that came before another, at no stated time.
EARLIER, IN_A_TREND = When("earlier"), When("earlier in a trend")
_LINK = re.compile(r" (?:(?:on|at|upon|as of|since|in) )?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Calendar:
    today: datetime.date | None = None
    #: Dates are in the US order, unless the note has some that cannot be and none that must be.
    day_first: bool = False

    @classmethod
    def of(cls, document: Document) -> "Calendar":
        parts = [(int(a), int(b)) for a, b in _ORDERED.findall(document.text)]
        day_first = any(a > 12 for a, _ in parts) and not any(b > 12 for _, b in parts)
        return cls(document.date, day_first)

    def read(self, note: str, at: int, end: int) -> tuple[When, int] | None:
        """The time that starts here, and where it ends."""
        if found := _IN_WORDS.match(note, at, end):
            date = self.today.isoformat() if self.today and found["today"] else None
            if self.today and found["text"]:
                date = relative_date(found, self.today)
            return When(found[0], date, bool(found["today"])), found.end()
        if not (found := next(filter(None, (each.match(note, at, end) for each in _DATES)), None)):
            return None
        try:
            date = self._date(found.groupdict())
        except ValueError:
            return None
        clock = _TIME_OF_DAY.match(note, found.end(), end)
        stop = (clock or found).end()
        return When(" ".join(note[at:stop].split()), date), stop

    def is_to_come(self, when: When) -> bool:
        return bool(self.today and when.date and when.date > self.today.isoformat())

    def _date(self, parts: dict[str, str | None]) -> str | None:
        month, day = (int(parts.get(each) or 0) for each in "md")
        if name := parts.get("n"):
            month = MONTHS.index(name[:3].casefold()) + 1
        elif parts.get("a"):
            month, day = (int(parts[each] or 0) for each in "ab")
            if self.day_first or (month > 12 and parts.get("y")):
                month, day = day, month
        if written := parts.get("y"):
            year = int(written.lstrip("'’"))
            latest = self.today.year + 1 if self.today else 2068
            year += 0 if year > 99 else 2000 if 2000 + year <= latest else 1900
        elif self.today:
            year = self.today.year - ((month, day) > (self.today.month, self.today.day))
        else:
            datetime.date(2000, month, day or 1)  # raises if no year has such a day
            return None
        iso = datetime.date(year, month or 1, day or 1).isoformat()
        return iso[: 10 if day else 7 if month else 4]


def is_dated(sentence: Sentence, place: int) -> bool:
    """Whether a time follows the word before `place`."""
    link = _LINK.match(sentence.note, sentence.words[place - 1].end, sentence.end)
    return bool(link and Calendar().read(sentence.note, link.end(), sentence.end))
