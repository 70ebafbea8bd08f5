"""Cuts the text around a drug's name into the tokens of the dosage grammar."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from notecoder.common.wordlists import WordLists

_RAW = re.compile(
    r"(?P<DATE>(?:(?:1[0-2]|0?\d)/[0-3]?\d/\d{2,4}(?!\d|\.\d|\s*m?c?g)|\d{4}-\d\d-\d\d)"
    r"(?: \d\d?:?\d\d(?::\d\d)?\b(?! ?m?c?g))?"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6} (?:19|20)\d\d\b(?! ?m?c?g)"
    r"|(?:(?<=\bon )|(?<=started )|(?<=since )|(?<=through )|(?<=thru ))(?:1[0-2]|0?\d)/\d\d?\b(?!\s*(?:tab|m?c?g|of|a )))"
    r"|(?P<CLOCK>(?:1[0-2]|0?[1-9])(?:[:.][0-5]\d)? ?[ap]\.?m\b|(?:2[0-3]|[01]?\d):[0-5]\d\b(?! ?u)"
    r"|0\d[0-5]\d\b|midnight)"
    r"|(?P<fraction>(?:\d[ -](?:and )?)?(?:1/[24]|3/4)(?![\d/]|\.\d)|(?:\d ?)?[½¼¾])"
    r"|(?P<number>[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d00)?(?: 000)+|(?:[\u2009\u202f]\d{3})+)"
    r"(?:\.\d+)?(?!\d)|\d+(?:\.\d+|,\d\d?(?= ?(?:m[gl]|mcg|g)\b))?|(?<![\w.])\.\d+)"
    r"|(?P<dotted>(?:[a-z]\.){1,3}[a-z]\b(?:\.(?!\s+(?-i:[A-Z][a-z])))?)"
    r"|(?P<word>[^\W\d_½¼¾]+(?:'[a-z]+)?)|(?P<other>\n|\t|\S)",
    re.IGNORECASE,
)
_MARKS = {",": "COMMA", "\t": "COMMA", ".": "STOP", "!": "STOP", "?": "STOP", "\n": "LINE"}
_FRACTIONS = {"1/2": ".5", "1/4": ".25", "3/4": ".75", "½": ".5", "¼": ".25", "¾": ".75"}
_ROMAN = {"i": "1", "ii": "2", "iii": "3"}
_JOINTS = {"DASH": "-", "TO": "to", "OR": "-", "SLASH": "/"}
_MILITARY = re.compile(r"(?:1\d|2[0-3])[0-5]\d")
_ENDS = ("OPEN", "CLOSE", "COMMA", "STOP", "LINE")
_MOST_DIGITS = 12
_ALSO_WORDS = ("eye", "ear", "night", "sun", "top", "drop", "patches", "post", "pre")


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    start: int
    end: int
    #: In lower case.
    text: str
    meaning: str = ""
    #: Of the kind N: several for "5-10" or "5/325", with the mark that joins them as its meaning.
    numbers: tuple[Decimal, ...] = ()


def _raw(text: str, start: int, end: int) -> Iterator[Token]:
    for found in _RAW.finditer(text, start, end):
        kind, written = found.lastgroup or "", found[0].casefold()
        token = Token(kind, *found.span(), written)
        if kind == "fraction":
            whole = re.sub(r"\d/\d|\D", "", written)
            part = next(part for mark, part in _FRACTIONS.items() if written.endswith(mark))
            yield replace(token, kind="N", numbers=(Decimal(whole + part),))
        elif kind == "number":
            digits = re.sub(r"[,\s](?=\d{3})", "", written).replace(",", ".")
            is_sound = len(digits) <= _MOST_DIGITS
            yield replace(token, kind="N" if is_sound else "QUALIFIER", numbers=(Decimal(digits),))
        elif kind == "dotted":
            yield replace(token, kind="WORD", text=written.replace(".", ""))
        elif kind in ("word", "other"):
            yield replace(token, kind="WORD" if kind == "word" else _MARKS.get(written, "MARK"))
        else:
            yield token


def _spellings() -> dict[tuple[str, ...], tuple[str, str]]:
    lists = WordLists(__file__)
    spellings = {}
    for kind in lists.sections:
        for spelling, meaning in lists.table(kind).items():
            spellings[tuple(each.text for each in _raw(spelling, 0, len(spelling)))] = kind, meaning
    return spellings


_SPELLINGS = _spellings()
_OPENINGS = {words[:size] for words in _SPELLINGS for size in range(1, len(words) + 1)}


def tokens_of(text: str, start: int, end: int) -> list[Token]:
    tokens: list[Token] = []
    for token in _listed(list(_raw(text, start, end))):
        _add(tokens, token, text)
    return _limit_first([_in_context(tokens, at, text) for at in range(len(tokens))])


def _limit_first(tokens: list[Token]) -> list[Token]:
    """ "(200 mg/day max)" is read as "(max 200 mg/day)"."""
    for at, token in enumerate(tokens):
        if token.kind == "MOST" and all(each.kind in _ENDS for each in tokens[at + 1 : at + 2]):
            places = range(at - 1, max(0, at - 8), -1)
            first = next((place for place in places if tokens[place - 1].kind in _ENDS), None)
            if first and tokens[first].kind == "N":
                tokens[first : at + 1] = [token, *tokens[first:at]]
    return tokens


def _listed(raw: list[Token]) -> Iterator[Token]:
    """The longest listed spelling at each place."""
    at = 0
    while at < len(raw):
        token, words, reached = raw[at], tuple[str, ...](), at
        for place in range(at, min(at + 9, len(raw))):
            if words and words[-1].isalpha() and raw[place].text == "-":
                continue
            words += (raw[place].text,)
            if words not in _OPENINGS:
                break
            if words in _SPELLINGS:
                kind, meaning = _SPELLINGS[words]
                token = Token(kind, raw[at].start, raw[place].end, " ".join(words), meaning)
                reached = place
        if token.kind == "N" and token.meaning:
            token = replace(token, numbers=(Decimal(token.meaning),), meaning="")
        yield token
        at = reached + 1


def _add(tokens: list[Token], token: Token, text: str) -> None:
    """Joins the token to those before it, where they are one number or one word."""
    last = tokens[-1] if tokens else Token("", -1, -1, "")
    before = tokens[-2] if tokens[1:] else Token("", -1, -1, "")
    touches = last.end == token.start
    if token.kind == "SKIPPED":
        return
    if token.kind == "N" and last.kind == "WORD" and touches and len(last.text) < 6:
        tokens[-1] = replace(last, end=token.end, text=last.text + token.text)  # B12
    elif last.kind == "WORD" and touches and token.kind == "A":
        tokens[-1] = replace(last, end=token.end, text=last.text + token.text)  # CYP3A4
    elif token.kind == last.kind == "N" and (value := _spoken(last, token)):
        tokens[-1] = replace(last, end=token.end, numbers=(*last.numbers[:-1], value))
    elif token.kind == before.kind == "N" and _joins(before, last, token):
        if last.kind == "DASH" and before.text.endswith("ty") and (value := _spoken(before, token)):
            tokens[-2:] = [replace(before, end=token.end, numbers=(value,))]
        else:
            numbers, joint = before.numbers + token.numbers, _JOINTS[last.kind]
            tokens[-2:] = [replace(before, end=token.end, numbers=numbers, meaning=joint)]
    elif token.kind == before.kind == "N" and last.kind == "AND" and _is_hundreds(before, token):
        total = before.numbers[0] + token.numbers[0]
        tokens[-2:] = [replace(before, end=token.end, numbers=(total,))]
    elif token.kind == before.kind == "N" and last.kind == "POINT" and token.numbers[0] % 1 == 0:
        value = before.numbers[-1] + Decimal(f"0.{int(token.numbers[0])}")
        tokens[-2:] = [replace(before, end=token.end, numbers=(*before.numbers[:-1], value))]
    elif token.kind == before.kind == "N" and last.kind == "AND" and _is_between(tokens):
        tokens[-3:] = [replace(before, end=token.end, numbers=before.numbers + token.numbers)]
        tokens[-1] = replace(tokens[-1], meaning="-")
    elif token.kind == "REPEATS" == before.kind and last.kind in _JOINTS:
        numbers = Decimal(before.meaning), Decimal(token.meaning)  # once or twice
        tokens[-2:] = [Token("N", before.start, token.end, "", "-", numbers)]
        tokens.append(replace(token, kind="TIMES"))
    elif token.kind == "UNIT" and last.kind == "A" and before.kind == "N":
        tokens[-1] = token  # half a milligram
    elif token.kind == "CLOSE" and before.kind == "OPEN" and _echoes(tokens[-3:]):
        tokens[-3:] = [replace(tokens[-3], end=token.end)]  # 2 (two)
    elif last.kind == "DASH" and before.kind == "N" and touches and token.text[0].isalpha():
        tokens[-1] = token  # 5-day
    elif token.meaning == ">" and (size := _denial(tokens)):  # never take more than
        tokens[-size:] = [Token("MOST", tokens[-size].start, token.end, token.text)]
    elif token.kind == "STOP" and last.kind == "MOST":
        return
    elif token.text == "k" and last.kind == "N" and touches:
        tokens[-1] = replace(last, end=token.end, numbers=tuple(n * 1000 for n in last.numbers))
    elif token.kind == "STOP" and re.match(r"\. ?[a-z(]|\.[,;)]", text[token.start : token.end + 2]):
        tokens += [] if last.kind in ("UNIT", "FORM", "TIME", "ROUTE") else [token]
    else:
        tokens.append(token)


def _spoken(first: Token, second: Token) -> Decimal | None:
    """The value of "two hundred", "twenty five" or "2 million"."""
    head, tail = first.numbers[-1], second.numbers[0]
    if second.text.startswith("and "):
        return head + tail
    if second.text in ("hundred", "thousand", "million"):
        rest = head % 1000 if tail == 100 and head > 1000 else head
        return head - rest + rest * tail if head < 10_000 else None
    is_round = head >= 20 and head % (10 if tail < 10 else 100) == 0 and 1 <= tail < min(head, 100)
    return head + tail if first.text.isalpha() and second.text.isalpha() and is_round else None


def _denial(tokens: list[Token]) -> int:
    """How many tokens back a "never" or "do not" stands, with only verbs after it."""
    for size, token in enumerate(reversed(tokens[-3:]), 1):
        if token.text in ("never", "not", "no", "do not", "don't", "avoid"):
            return size
        if token.kind not in ("VERB", "FILLER", "TO"):
            break
    return 0


def _is_between(tokens: list[Token]) -> bool:
    return len(tokens) > 2 and tokens[-3].kind == "BETWEEN" and not tokens[-2].meaning


def _is_hundreds(first: Token, second: Token) -> bool:
    return first.numbers[0] >= 100 and _spoken(first, second) is not None


def _joins(first: Token, joint: Token, second: Token) -> bool:
    if joint.kind not in _JOINTS or joint.meaning:
        return False
    is_tight = first.end == joint.start and joint.end == second.start
    return not first.meaning or (first.meaning == _JOINTS[joint.kind] and is_tight)


def _echoes(three: list[Token]) -> bool:
    return len(three) == 3 and three[0].kind == "N" and three[0].numbers == three[2].numbers


def _in_context(tokens: list[Token], at: int, text: str) -> Token:
    """Some spellings have several meanings."""
    token = tokens[at]
    before = tokens[at - 1].kind if at else ""
    after = tokens[at + 1].kind if at + 1 < len(tokens) else "STOP"
    near = tokens[max(0, at - 8) : at + 5]
    if token.text in _ROMAN and after in ("FORM", "ROUTE"):
        return replace(token, kind="N", numbers=(Decimal(_ROMAN[token.text]),))
    if token.text == "od" and any(each.meaning in ("drop", "ophthalmic route") for each in near):
        is_the_eye = not any(each.text in ("eye", "eyes") for each in near)
        return replace(token, kind="ROUTE", meaning="ophthalmic route") if is_the_eye else token
    if token.text == "on" and text[token.start : token.end] == "ON" and at:
        ends = after in ("STOP", "LINE", "COMMA", "FOR", "NEEDED", "OPEN", "CLOSE", "AND", "DASH")
        return replace(token, kind="WHEN", meaning="NIGHT") if ends else token
    if token.text in ("t", "c") and before == "N" and after in ("ROUTE", "FREQUENCY", "ADVERB"):
        return replace(token, kind="FORM", meaning="tablet" if token.text == "t" else "capsule")
    if token.text in _ALSO_WORDS and after == "WORD" and before not in ("N", "EVERY", "FILLER", "IN"):
        return replace(token, kind="WORD", meaning="")  # ear pain, night sweats
    if token.text == "sat" and after in ("COMPARED", "N") and before not in ("COMMA", "SLASH"):
        return replace(token, kind="WORD", meaning="")
    if token.kind == "POINT" or (token.kind == "TIME" and token.text == "hr" and after == "COMPARED"):
        return replace(token, kind="QUALIFIER" if after == "N" else "WORD")
    if token.kind == "ADVERB" and after == "MOST" and before in (*_ENDS, "TIME", "NEEDED", "WORD"):
        return replace(token, kind="TOTAL")  # daily maximum
    if token.text == "ng" and after != "SLASH" and before != "N":
        return replace(token, kind="ROUTE", meaning="enteral route")
    if token.text == "inhalation" and before in ("N", "SLASH"):
        return replace(token, kind="FORM", meaning="inhalation")
    if token.text in ("gtt", "pump") and before != "N":
        return replace(token, kind="PREPARATION")
    if token.kind == "N" and _MILITARY.fullmatch(token.text) and not token.meaning:
        is_a_time = any(each.kind == "CLOCK" for each in near) or (
            at > 2 and tokens[at - 1].text in ("at", "@")
        )
        if is_a_time and after not in ("UNIT", "SLASH"):
            return replace(token, kind="CLOCK")
    return token
