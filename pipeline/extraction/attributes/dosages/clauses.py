"""Finds the phrases that are one drug's own, and what is left over beside them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from notecoder.extraction.attributes.dosages.phrases import Phrase
from notecoder.extraction.drug_names import drug_readings
from notecoder.extraction.generics import generic_of, is_listed
from notecoder.terminologies.stores.shipped import everyday_words
from notecoder.terminologies.stores.words import normalize

DOSES = {"amount", "pieces", "count"}
TIMINGS = {"frequency", "doses", "lasting", "meal", "offset", "WHEN", "DAY", "CLOCK", "NEEDED"}
DETAILS = DOSES | TIMINGS | {"most", "over", "ROUTE"}
SEPARATORS = {"COMMA", "AND", "OR", "DASH", "OPEN", "CLOSE", "STOP", "LINE", "THEN"}
FORMS = {"FORM", "PREPARATION", "RELEASE", "release"}
NUMBERS = {"N", "time", "day_numbers", "compared", "progress", "cycles"}
_ENDS = {"STOP", "LINE"}
_PLAIN = {"FILLER", "VERB", "OF", "A", "DOSE", "IN", "EVERY"}
_OPENERS = {"VERB", "most", "THEN", "CHANGE", "SUPPLY", "INSTRUCTION", "GLUCOSE"}
_IN_SUPPLY = {"N", "count", "time", "amount", "doses", "SUPPLY", "WORD", "DATE"} | FORMS
_IN_WORDS = {"WORD", "OF", "OR", "AND", "SLASH", "DASH", "TO", "FILLER", "A", "compared", "N", "GLUCOSE"}
#: Unknown words that may stand between two details, as in "apply a thin layer twice daily".
_MOST_UNKNOWN = 5
_LONGEST_REASON = 20
_NO_DOSE = ("mL", "L", "[foz_us]", "[in_i]")
_ORDERS = ("take", "give", "use", "apply", "inject", "continue")
_HAS = ("has", "had", "have")
_NEW_SUBJECT = ("he", "she", "they", "patient", "pt", "started", "start", "begin", "initiated")


@dataclass
class Clause:
    phrases: list[Phrase] = field(default_factory=list)
    #: Phrases further on that may change the dose, and those that may add to the schedule.
    contrary: list[Phrase] = field(default_factory=list)
    further: list[Phrase] = field(default_factory=list)


def is_drug(phrase: Phrase) -> bool:
    word = phrase.first.text
    if phrase.kind != "WORD" or normalize(word) in everyday_words():
        return False
    return is_listed(word) or generic_of(drug_readings(word, None)[0]) is not None


def before_name(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Those that lead up to the name, as "3 g/day of intravenous" does."""
    allowed = DOSES | FORMS | _PLAIN | {"ROUTE", "frequency", "doses", "lasting", "most", "time"}
    at = len(phrases)
    while at and (
        phrases[at - 1].kind in allowed | {"NEEDED", "TOTAL"} or phrases[at - 1].first.text == "with"
    ):
        at -= 1
    own = list(phrases[at:])
    opening = [each.kind for each in phrases[:at]]
    if opening in (["lasting", "COMMA"], ["frequency", "COMMA"]) and own and own[0].first.text in _ORDERS:
        return list(phrases)  # For two weeks, take
    if not own and (need := _need_before(phrases[-6:])):
        return need
    for place in reversed(range(len(own))):
        following = own[place + 1 : place + 2]
        is_course = following and following[0].first.text in ("of", "course", "treatment", "period")
        is_course = is_course and own[place].tokens[-1].meaning not in ("min", "h")
        if (own[place].kind == "time" and not is_course) or own[place].first.text in _NEW_SUBJECT:
            return own[place + 1 :]
    if at and own and own[0].kind in DOSES:
        lead = phrases[at - 1]
        if lead.kind in ("N", "QUALIFIER", "COMPARED", "SLASH") or lead.first.text == "to":
            own.insert(0, lead)
    return own


def route_before(phrases: Sequence[Phrase]) -> list[Phrase]:
    """ "Intravitreal injection of", which is the drug's even where it names a procedure too."""
    own = list(takewhile(lambda each: each.kind in _PLAIN | {"PREPARATION"}, reversed(phrases)))
    route = phrases[-len(own) - 1 :][:1]
    is_route = route and route[0].kind == "ROUTE" and route[0].first.text.endswith(("al", "ous", "ar"))
    return [*route, *reversed(own)] if is_route and (not own or own[0].kind != "VERB") else []


def _need_before(phrases: Sequence[Phrase]) -> list[Phrase]:
    """As in "As needed for heartburn: famotidine"."""
    kinds = [each.kind for each in phrases]
    if kinds[:2] == ["NEEDED", "FOR"] and set(kinds[2:]) == {"WORD"}:
        return [phrases[0], _joined("reason", phrases[2:])]
    return []


def after_name(phrases: Sequence[Phrase], note: str) -> Clause:
    clause = Clause()
    sentences = _sentences(phrases, note)
    for at, sentence in enumerate(sentences):
        if at and not _runs_on(sentence[1:], clause):
            _weigh_sentences(sentences[at:], clause)
            break
        own = _up_to_next_drug(sentence)
        is_whole = _read(own, clause)
        if len(own) < len(sentence):
            break
        if not is_whole and not (sentences[at + 1 :] and _says_more(sentences[at + 1])):
            _weigh_sentences(sentences[at + 1 :], clause)
            break
    return clause


def _says_more(sentence: Sequence[Phrase]) -> bool:
    """Whether it is surely of the same drug, whatever words came between."""
    return any(each.kind == "most" or each.first.text == "sig" for each in sentence[1:2])


def _weigh_sentences(sentences: Sequence[Sequence[Phrase]], clause: Clause) -> None:
    """A dose that follows with no drug of its own may be this drug's."""
    for at, sentence in enumerate(sentences[:3]):
        named = _up_to_next_drug(sentence)
        if len(named) < len(sentence) or any(map(is_drug, sentence)):
            return
        if at and sentence[0].kind == "LINE":
            return
        doses = (each for each in sentence if _is_dose(each))
        clause.contrary += (p for p in doses if not any(t.meaning in _NO_DOSE for t in p.tokens))
        if [each.kind for each in sentence[1:2]] == ["VERB"] and sentence[0].kind == "STOP":
            _weigh(list(takewhile(lambda each: each.kind != "WORD", sentence)), clause)


def _sentences(phrases: Sequence[Phrase], note: str) -> list[list[Phrase]]:
    """Up to the next item of a numbered list. Each but the first starts with what ends the last."""
    sentences: list[list[Phrase]] = [[]]
    for at, phrase in enumerate(phrases):
        is_numbered = phrase.kind == "N" and re.match(r"\d\d?[.)]\s+\S", note[phrase.start :][:8])
        if is_numbered and at and phrases[at - 1].kind not in ("SUPPLY", "OPEN", "TO", "WORD"):
            break
        if phrase.kind in _ENDS and not (sentences[1:] and len(sentences[-1]) == 1):
            sentences.append([])
        if phrase.kind in _ENDS:
            sentences[-1].clear()
        sentences[-1].append(phrase)
    return sentences


def _runs_on(sentence: Sequence[Phrase], clause: Clause) -> bool:
    """Whether a sentence or a line goes on with the dosage before it."""
    words = [each for each in sentence if each.kind not in ("DASH", "COMMA", "OPEN", "X", "MARK")]
    kinds = [each.kind for each in words]
    known = kinds[: kinds.index("WORD")] if "WORD" in kinds else kinds
    if not kinds or len(_up_to_next_drug(sentence)) < len(sentence):
        return False
    if _is_scale([*clause.phrases, *sentence]) and DOSES & set(kinds) and _bands(words[:5]):
        return True
    if kinds[0] == "SUPPLY" or words[0].first.meaning == "alters":
        return any(each.kind in DETAILS for each in clause.phrases)
    if set(kinds) <= {"GLUCOSE", "DOSE", "UNIT", "LEVEL", "CLOSE", "FILLER", "VERB"}:
        return True  # the heading of a scale, or "Sig:" alone
    if kinds[0] in _OPENERS:
        is_a_sig = words[0].first.text in ("apply", "sig", "directions", "instructions")
        return bool(DETAILS & set(kinds if is_a_sig else known)) and "TOPIC" not in known
    is_whole = known == kinds or {"NEEDED", "FOR", "SUPPLY"} & set(known)
    is_whole = is_whole or (DOSES & set(known) and TIMINGS & set(known))
    return bool(is_whole and DETAILS & set(known)) and not {"TOPIC", "BREAK"} & set(known)


def _may_be_drug(phrase: Phrase) -> bool:
    word = phrase.first.text
    is_rare = len(word) > 1 and normalize(word) not in everyday_words()
    return phrase.kind == "DILUENT" or (phrase.kind == "WORD" and is_rare and not _is_english(word))


def _is_english(word: str) -> bool:
    return word.endswith(("ly", "ing", "ed"))


def _is_dose(phrase: Phrase) -> bool:
    return phrase.kind in DOSES | {"most"} and not any(t.meaning == "%" for t in phrase.tokens)


def _up_to_next_drug(sentence: Sequence[Phrase]) -> Sequence[Phrase]:
    """Without the details that lead up to the next drug's name."""
    for at, phrase in enumerate(sentence):
        if phrase.kind not in ("WORD", "DILUENT"):
            continue
        kinds = [each.kind for each in sentence[max(0, at - 1) : at + 3]]
        lead = before_name(sentence[max(0, at - 12) : at]) if at else []
        start = at - len(lead)
        opens = start > 0 and sentence[start - 1].kind in SEPARATORS - {"OPEN", "DASH", "CLOSE"}
        is_named = is_drug(phrase) and kinds[0] not in ("FOR", "NEEDED", "INSTRUCTION")
        is_dosed = bool(DOSES & set(kinds[2:])) and not any(each.kind in DETAILS for each in lead)
        if is_named or (opens and is_dosed and _may_be_drug(phrase)):
            takes_lead = opens or (kinds[0] == "OF" and at > 0)
            takes_lead = takes_lead and (
                not opens or sentence[start - 1].kind != "COMMA" or _leads(lead)
            )
            return sentence[: start if takes_lead else at]
    return sentence


def _leads(lead: Sequence[Phrase]) -> bool:
    return not lead or lead[0].kind not in TIMINGS


def _read(sentence: Sequence[Phrase], clause: Clause) -> bool:
    """Adds the sentence's phrases, and says whether they were all the dosage's."""
    at = unknown = 0
    is_scale = _is_scale([*clause.phrases, *sentence])
    while at < len(sentence):
        phrase, size = sentence[at], 1
        ahead = [each.kind for each in sentence[at + 1 : at + 4]]
        if phrase.kind == "SUPPLY" or (phrase.kind in NUMBERS and ahead[:1] == ["SUPPLY"]):
            size = 1 + _run(sentence[at + 1 :], _IN_SUPPLY | {"FOR", "lasting"})
            phrase = _joined("supply", sentence[at : at + size])
        elif is_scale and phrase.kind in ("IF", "FOR", "WORD") and _opens_band(phrase, sentence[at + 1 :][:7]):
            phrase = _joined("FILLER", [phrase])
        elif phrase.kind in ("INSTRUCTION", "IF") or (
            phrase.kind == "CHANGE" and _is_by(sentence[at + 1 : at + 3])
        ):
            if phrase.first.meaning != "whole":
                size += _instruction(sentence[at + 1 :], phrase.first.meaning == "alters" or phrase.kind == "CHANGE")
            phrase = _joined("instruction", sentence[at : at + size])
        elif phrase.kind in ("FOR", "NEEDED") and (reason := _reason(sentence[at + 1 :])):
            clause.phrases += [phrase] if phrase.kind == "NEEDED" else []
            size, phrase = 1 + reason[1], _joined("reason", sentence[at + 1 :][slice(*reason)])
        elif occasion := _occasion(sentence[at : at + 6], clause):
            size, phrase = occasion, _joined("instruction", sentence[at : at + occasion])
        elif phrase.kind == "time" and ahead[:1] in (["AGO"], ["AROUND"]):
            break
        elif phrase.kind in ("BREAK", "TOPIC") or (phrase.kind == "AROUND" and "WORD" in ahead[:1]):
            break
        elif phrase.kind == "WORD":
            unknown += 1
            if unknown > _MOST_UNKNOWN or _starts_prose(clause.phrases, sentence[at + 1 : at + 6]):
                break
        elif phrase.kind == "IN" and (ahead[:2] == ["N", "WORD"] or ahead[:1] == ["WORD"]) and "amount" not in ahead and not TIMINGS & {*ahead}:
            break
        unknown = 0 if phrase.kind in DETAILS else unknown
        clause.phrases.append(phrase)
        at += size
    _weigh(sentence[at:], clause)
    return at == len(sentence)


def _starts_prose(read: Sequence[Phrase], ahead: Sequence[Phrase]) -> bool:
    """Whether an unknown word between these phrases is where the dosage ends."""
    before = [each for each in read[-2:] if each.kind != "A"]
    if before and (before[-1].kind in ("COMMA", "AND", "OR", "THEN") or before[-1].first.text in _HAS):
        return True
    has_number = bool(ahead) and ahead[0].kind == "N"
    return not has_number and not any(each.kind in DETAILS | FORMS for each in ahead)


def _occasion(ahead: Sequence[Phrase], clause: Clause) -> int:
    """The length of "1 hour before the procedure" or "after dialysis", where it follows a dose."""
    at = int(ahead[0].kind == "time")
    if not ahead[at:] or ahead[at].kind != "AROUND" or ahead[at].first.meaning == "C":
        return 0
    words = _run(ahead[at + 1 :], {"WORD", "A", "EVERY", "OF"})
    return at + 1 + words if words and any(each.kind in DOSES for each in clause.phrases) else 0


def _bands(phrases: Sequence[Phrase]) -> int:
    return sum(p.kind == "compared" or (p.kind == "N" and p.first.meaning in ("-", "to")) for p in phrases)


def _is_scale(phrases: Sequence[Phrase]) -> bool:
    is_insulin = any(t.meaning in ("U", "scale") for p in phrases for t in p.tokens)
    return is_insulin or (_bands(phrases) > 1 and sum(p.kind in DOSES for p in phrases) > 1)


def _opens_band(word: Phrase, ahead: Sequence[Phrase]) -> bool:
    at = _run(ahead, {"WORD", "GLUCOSE", "FILLER", "OF", "OVER"})
    is_of_a_dose = word.kind == "IF" or any(p.kind in DOSES | {"GLUCOSE"} for p in ahead)
    return at < 5 and bool(_bands(ahead[at : at + 1])) and is_of_a_dose


def _weigh(rest: Sequence[Phrase], clause: Clause) -> None:
    """What follows the dosage is harmless, unless it speaks of doses or of their times."""
    is_on_topic = True
    for phrase in rest:
        is_on_topic = is_on_topic and phrase.kind != "TOPIC"
        is_qualifier = phrase.kind == "QUALIFIER" or phrase.first.text == "half"
        if _is_dose(phrase) or (is_on_topic and is_qualifier):
            clause.contrary.append(phrase)
        elif is_on_topic and phrase.kind in ("frequency", "lasting", "NEEDED", "DAY", "WHEN"):
            clause.further.append(phrase)


def _joined(kind: str, phrases: Sequence[Phrase]) -> Phrase:
    return Phrase(kind, tuple(token for phrase in phrases for token in phrase.tokens))


def _run(phrases: Sequence[Phrase], kinds: set[str]) -> int:
    return next((at for at, each in enumerate(phrases) if each.kind not in kinds), len(phrases))


def _is_by(ahead: Sequence[Phrase]) -> bool:
    return any(each.first.text == "by" for each in ahead)


def _instruction(phrases: Sequence[Phrase], alters: bool) -> int:
    ends = {"COMMA", "THEN", "CLOSE", "OPEN", "SUPPLY", "most"}
    ends |= set() if alters else {"NEEDED", "frequency", "lasting", "ROUTE", "WHEN"}
    return next((at for at, each in enumerate(phrases) if each.kind in ends), len(phrases))


def _is_in_reason(phrase: Phrase, ahead: Sequence[Phrase]) -> bool:
    """As the first word of "nasal congestion", and the comma of "nausea, vomiting"."""
    word, kinds = phrase.first.text, [each.kind for each in ahead]
    if kinds[:1] != ["WORD"]:
        return False
    if word == ",":
        return kinds[1:] in ([], ["OR"], ["COMMA"]) and not ahead[0].first.text.endswith("ed")
    is_whole = len(word) > 2 and word.isalpha() and not word.endswith("ly")
    return phrase.kind in ("ROUTE", "WHEN", "FORM") and is_whole and not word.startswith("q")


def _reason(phrases: Sequence[Phrase]) -> tuple[int, int] | None:
    """Where the words stand that say what a drug is for."""
    phrases = [
        _joined("WORD", [each]) if _is_in_reason(each, phrases[at + 1 : at + 3]) else each
        for at, each in enumerate(phrases[:_LONGEST_REASON])
    ]
    start = _run(phrases[:2], {"FOR", "OF", "OPEN"})
    if phrases[start:] and phrases[start].first.text == ",":
        return None
    if not phrases[start:] or phrases[start].kind not in ("WORD", "GLUCOSE"):
        if not (start and phrases[start:] and phrases[start].kind in ("FILLER", "A")):
            return None
    end = start + _run(phrases[start:], _IN_WORDS)
    for at in range(start + 1, end):
        is_apart = phrases[at].start > phrases[at - 1].end
        after = phrases[at + 1].kind if phrases[at + 1 :] else ""
        if (phrases[at].kind == "DASH" and is_apart) or (
            phrases[at].kind == "N" and after in DETAILS
        ):
            end = at
            break
    while end > start and phrases[end - 1].kind not in ("WORD", "compared", "N", "GLUCOSE"):
        end -= 1
    # A score's range, as in "moderate pain (4-6)".
    if [each.kind for each in phrases[end : end + 1]] == ["OPEN"]:
        inner = _run(phrases[end + 1 :], _IN_WORDS - {"OF"} | {"LEVEL"})
        closes = [each.kind for each in phrases[end + 1 + inner :][:1]] == ["CLOSE"]
        end += inner + 2 if closes else 0
    return (start, end) if end > start else None
