"""A change of dose, of which only the new dose holds."""

from collections.abc import Sequence
from dataclasses import replace

from notecoder.extraction.attributes.dosages.kinds import SEPARATORS
from notecoder.extraction.attributes.dosages.phrases import Phrase
from notecoder.extraction.attributes.dosages.values import UnreadError


def without_old_dose(phrases: Sequence[Phrase], is_changed: bool) -> list[Phrase]:
    """Of "from 10 mg daily to 20 mg" and of "20 mg (was 10 mg)", only the 20 mg holds."""
    kept: list[Phrase] = []
    at = 0
    while at < len(phrases):
        phrase, rest = phrases[at], phrases[at + 1 :]
        is_changed = is_changed or phrase.kind == "CHANGE"
        dosed = [place for place, each in enumerate(kept) if _is_amount(each)]
        # In "was 10 mg daily" the dose is the only one, but not in "up to 20 mg (was 10 mg)".
        is_old = dosed or not phrase.first.meaning or any(each.kind == "most" for each in kept)
        if phrase.kind == "FROM" and rest and _is_amount(rest[0]) and is_old:
            if new := _new_end(rest[0]):
                kept.append(new)
                at += 2
                continue
            ends = {"TO"} if not dosed else SEPARATORS - {"OPEN"}
            size = next((n for n, each in enumerate(rest) if each.kind in ends), len(rest))
            if not dosed and size == len(rest):
                raise UnreadError
            kept += [] if dosed else _lasting_route(rest[:size], rest[size:])
            at += 1 + size
            continue
        if phrase.first.text == "by" and rest and _is_amount(rest[0]):
            # Of "by 4 units, to 34 units", the first is no dose.
            if not any(each.kind == "TO" for each in rest[1:3]):
                raise UnreadError
            at += 2
            continue
        is_arrow = any(each.meaning == "arrow" for each in phrase.tokens)
        phrase = _new_frequency(
            phrase, is_changed or is_arrow or any(p.kind == "FROM" for p in kept[-1:])
        )
        if _is_amount(phrase) and (is_arrow or (is_changed and not dosed)):
            is_new = bool(kept) and kept[-1].kind == "TO"
            phrase = phrase if is_new else _new_end(phrase) or phrase
        elif phrase.kind == "TO" and dosed and rest and _is_amount(rest[0]):
            is_done = kept[-1].kind == "CHANGE" and kept[-1].first.meaning
            is_direct = is_changed and kept[-1].kind not in SEPARATORS | {"CHANGE"}
            is_a_step = any(each.kind in ("lasting", "THEN") for each in kept)
            if (is_arrow or is_done or is_direct) and not is_a_step:
                kept[dosed[0] :] = _lasting_route(kept[dosed[0] :], rest)
        kept.append(phrase)
        at += 1
    return kept


def _lasting_route(old: Sequence[Phrase], new: Sequence[Phrase]) -> list[Phrase]:
    is_said_anew = any(each.kind == "ROUTE" for each in new)
    return [each for each in old if each.kind == "ROUTE" and not is_said_anew]


def _is_amount(phrase: Phrase) -> bool:
    return phrase.kind in ("amount", "count", "N")


def _new_end(phrase: Phrase) -> Phrase | None:
    """The second half of "10 to 20 mg" or of "10 mg to 20 mg"."""
    first = phrase.first
    if to := phrase.token("TO"):
        return replace(phrase, tokens=phrase.tokens[phrase.tokens.index(to) + 1 :])
    if first.meaning != "to":
        return None
    new = replace(first, numbers=first.numbers[-1:], meaning="")
    return replace(phrase, tokens=(new, *phrase.tokens[1:]))


def _new_frequency(phrase: Phrase, is_changed: bool) -> Phrase:
    """ "Daily to BID" is a range, unless it tells of a change."""
    is_a_change = is_changed and phrase.kind == "frequency" and phrase.token("TO")
    return replace(phrase, tokens=phrase.tokens[-1:]) if is_a_change else phrase
