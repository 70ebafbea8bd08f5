"""Rules between codes: combination codes, codes that go with others, and those that others hold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from notecoder.common.wordlists import WordLists
from notecoder.icd10cm.entries import Entry, pooled
from notecoder.icd10cm.evidence import DECIDED, UNCERTAIN
from notecoder.icd10cm.patterns import rows_of
from notecoder.icd10cm.reporting import PRESENT, REPORTED, SYMPTOMS
from notecoder.icd10cm.stage_of_life import words_of_pregnancy
from notecoder.icd10cm.tabular import Tabular, among
from notecoder.icd10cm.words import Words, words_in
from notecoder.terminologies.releases.icd10cm import CODE_FIRST, USE_ADDITIONAL
from notecoder.terminologies.stores.concepts import EXCLUDES_1

_LISTS = WordLists(__file__)
#: The characters that one phrase may span.
_PHRASE = 100


class Rule(NamedTuple):
    cites: str
    first: str
    #: "+" with one of `second`, "&" with one that is itself reported, "~" with none.
    sign: str
    second: str
    gives: tuple[str, ...]


def _rule(cites: str, condition: str, gives: str) -> Rule:
    sign = next(each for each in "+&~" if each in condition)
    first, _, second = condition.partition(sign)
    return Rule(cites, first.strip(), sign, second.strip(), tuple(gives.split()))


RULES = [_rule(cites, *row) for cites in _LISTS.sections for row in rows_of(_LISTS, cites)]


def combined(entries: Sequence[Entry], tabular: Tabular) -> list[Entry]:
    """Those that are reported, once the rules have been applied in their order."""
    held = pooled([each for each in entries if each.chance >= PRESENT])
    for rule in RULES:
        used, made = set[str](), list[Entry]()
        for first, second in _matches(rule, list(held.values())):
            if given := list(_given(rule, first, second, _of_pregnancy(held), tabular)):
                used |= {first.code, second.code}
                made += given
        if made:
            held = pooled([each for each in held.values() if each.code not in used] + made)
    reported = [each for each in held.values() if each.chance >= REPORTED]
    for entry in list(reported):
        holder = next((e for e in reported if e is not entry and _holds(e, entry, tabular)), None)
        if holder and DECIDED not in entry.traits:
            better = replace(holder, priority=max(holder.priority, entry.priority))
            reported = [better if e is holder else e for e in reported if e.code != entry.code]
    return reported


def _matches(rule: Rule, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    for first in (each for each in entries if among(each.code, rule.first)):
        seconds = [e for e in entries if e is not first and among(e.code, rule.second)]
        is_reported = first.chance >= REPORTED
        if rule.sign == "~":
            if is_reported and not any(each.chance >= REPORTED for each in seconds):
                yield first, first
            continue
        for second in seconds:
            both = first.traits | second.traits
            if rule.sign == "&":
                if is_reported and second.chance >= REPORTED:
                    yield first, second
            elif (is_reported or second.chance >= REPORTED) and not both & _NOT_LINKED:
                yield first, second


_NOT_LINKED = frozenset({"unrelated", "history", "resolved", UNCERTAIN})


def _given(
    rule: Rule, first: Entry, second: Entry, words: Words, tabular: Tabular
) -> Iterator[Entry]:
    """Nothing if the release lacks a code of the rule."""
    chance = max(first.chance, second.chance)
    words |= words_in(f"{first.evidence.quote}, {second.evidence.quote}")
    words |= tabular.needed(first.code) | tabular.needed(second.code)
    made = []
    for each in rule.gives:
        if each in ("1st", "2nd"):
            made.append(replace(first if each == "1st" else second, chance=chance))
        elif code := _billable(each.replace("*", first.code[:3]), words, first, tabular):
            quoted = second if "*" in each else first
            priority = first.priority if rule.sign == "&" else max(first.priority, second.priority)
            made.append(
                replace(quoted, code=code, rule=rule.cites, chance=chance, priority=priority + 0.01)
            )
        else:
            return
    yield from made


def _billable(entry: str, words: Words, first: Entry, tabular: Tabular) -> str | None:
    return entry if tabular.is_billable(entry) else tabular.billable(entry, words, first.code[7:])


def _of_pregnancy(held: dict[str, Entry]) -> Words:
    weeks = [int(code[4:]) for code in held if code.startswith("Z3A.")]
    is_delivered = any(code.startswith("Z37") for code in held)
    return words_of_pregnancy(max(weeks), is_delivered) if weeks else frozenset()


def _holds(holder: Entry, other: Entry, tabular: Tabular) -> bool:
    """Whether one code says all that the other does (I.B.9), or excludes it as its symptom."""
    ours, theirs = holder.code, other.code
    if (ours[0] in "OZ" and ours[:3] != theirs[:3]) or theirs[0] == "Z":
        return False
    asked = f"{tabular.referred(ours, USE_ADDITIONAL)} {tabular.referred(ours, CODE_FIRST)}"
    if ours[:3] != theirs[:3] and among(theirs[:3], " ".join(_categories(asked))):
        return False
    if among(theirs, SYMPTOMS) and not among(ours, SYMPTOMS):
        if among(ours, tabular.referred(theirs, EXCLUDES_1)):
            return True
        if among(theirs, tabular.referred(ours, EXCLUDES_1)):
            return True
    quoted, is_near = words_in(other.evidence.quote), holder.note == other.note
    is_near &= 0 < other.evidence.start - holder.evidence.start < _PHRASE
    if is_near and other.evidence.fact and ours[:3] != theirs[:3] and quoted < tabular.needed(ours):
        return True
    return tabular.needed(theirs) < tabular.needed(ours) and not (
        other.rule and ours[:3] != theirs[:3]
    )


def _categories(codes: str) -> Iterator[str]:
    return ("-".join(end[:3] for end in each.split("-")) for each in codes.split())
