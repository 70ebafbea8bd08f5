"""The words of a note and of a title, in a form in which they can be compared.

A title says more than a note must: "Asthma, unspecified, uncomplicated" is plain "asthma".
"""

import hashlib
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from notecoder.common.wordlists import WordLists
from notecoder.terminologies.stores.words import RULES_DIGEST, norm_tokens_of, words_of

Words = frozenset[str]
SIDES: Words = frozenset({"left", "right", "bilateral"})

_LISTS = WordLists(__file__)
DIGEST = hashlib.sha256(
    Path(__file__).read_bytes() + (_LISTS.text + RULES_DIGEST).encode()
).hexdigest()[:12]
_FILLERS = frozenset(words_of(" ".join(_LISTS.entries("fillers"))))
_SAME = {" ".join(words_of(k)): " ".join(words_of(v)) for k, v in _LISTS.table("same").items()}
_A_SAME = re.compile(rf"\b(?:{'|'.join(sorted(_SAME, key=len, reverse=True))})\b")
_NUMBERS = _LISTS.table("numbers")
_GRADED = re.compile(r"\b(stage|type|class|grade) (?:g )?(\d|iv|v|i{1,3})(?: ?([ab]))?\b")
_BARE_STAGE = re.compile(r"(kidney disease|\bckd) (?:g )?(?=(?:[1-5]|iv|v|i{2,3}[ab]?)\b)")
_DEGREE = re.compile(r"\b(first|second|third|fourth|\d)(?: st| nd| rd| th)? (degree|trimester)")
_LETTERED = re.compile(r"\b(hepatitis|influenza|vitamin|group|hemophilia) ([a-ek])\b")
_DENIED = re.compile(r"(?i)\b(?:without|w/o|no|not|denies) (\w+)(?:(?! with | but )[^,;.])*")
# What holds unless the note says otherwise: I.A.18, I.C.6.a and I.C.19.c.
_DEFAULT = re.compile(
    r" without foreign body|,? uncomplicated"
    r"|,? without behavioral disturbance, .*|, including [^,]*"
    r"|(?:,| and| or)? (?:without(?! aura)|not) (?:(?! with | of (?:left|right))[^,])*"
    r"|\bprimary(?= osteoarthritis)|\bunilateral|\bdisplaced(?= .*fracture)|female(?= breast)"
    r"|(?<=right) dominant|(?<=left) non-?dominant|native(?= coronary| arter)|, single episode"
    r"|unspecified (?:whether|as to|if) [^,]*|\bother (?:and|or) unspecified"
    r"|(?:stage 1 through stage 4 chronic kidney disease, or )?unspecified(?: (?:part|site|type"
    r"|cause|organism|side|stage|severity|degree|behavior|etiology|trimester|level|duration"
    r"|laterality|location|chronicity)s?\b(?! \d))?|\b(?:site|part|stage|cause|organism|type|level"
    r"|severity) unspecified|\bNOS\b|\bNEC\b",
    re.IGNORECASE,
)
_OPTIONAL = re.compile(r"\(([^()]*)\)")
_SYNONYM = re.compile(r" ?\[([^\[\]]*)\]")
_EITHER = re.compile(r"\b(?!acute|systolic)(\w+)(?:, (\w+))? (or|and/or|and) (\w+)")


class Form(NamedTuple):
    needed: Words
    optional: Words


@lru_cache(maxsize=50_000)
def words_in(text: str) -> Words:
    """What is denied gives no word of its own: "without aura" is "noaura"."""
    joined = " ".join(words_of(_DENIED.sub(r"no\1", text)))
    joined = _A_SAME.sub(lambda found: _SAME[found[0]], joined)
    joined = _GRADED.sub(_graded, _BARE_STAGE.sub(r"\1 stage ", joined))
    joined = _DEGREE.sub(lambda found: found[2] + _NUMBERS.get(found[1], found[1]), joined)
    joined = _LETTERED.sub(r"\1 \1\2", joined).replace("non ", "non")
    return norm_tokens_of(joined.split()) - _FILLERS


def _graded(found: re.Match[str]) -> str:
    grade = found[1] + _NUMBERS.get(found[2], found[2])
    return f"{grade} {grade}{found[3]}" if found[3] else grade


_IMPLIED = [(words_in(said), words_in(more)) for said, more in _LISTS.table("implies").items()]


def with_implied(words: Words) -> Words:
    """A note that says "adenocarcinoma" has said "cancer"."""
    return words.union(*(more for said, more in _IMPLIED if said <= words))


@lru_cache(maxsize=50_000)
def forms_of(term: str) -> tuple[Form, ...]:
    """Each set of words that suffices for a term of the tabular list, the fullest first."""
    optional = words_in(" ".join(_OPTIONAL.findall(term)))
    plain = _DEFAULT.sub(" ", _OPTIONAL.sub("", term))
    texts = [_SYNONYM.sub("", plain)]
    if synonym := _SYNONYM.search(plain):
        before = plain[: synonym.start()].split()
        kept = before[: max(0, len(before) - len(synonym[1].split()))]
        texts.append(" ".join([*kept, synonym[1], plain[synonym.end() :]]))
    # In a title, "and" may mean "or" (I.A.14). After "with" it does not.
    text, either = texts[0], _EITHER.search(texts[0])
    if either and not (either[3] == "and" and " with " in text[: either.end()]):
        start, end = text[: either.start()], text[either.end() :]
        texts += [start + word + end for word in either.group(1, 2, 4) if word]
    return tuple(Form(words_in(each), optional) for each in texts)
