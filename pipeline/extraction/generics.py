"""The ingredients that a drug's name stands for: by our list, the FDA's, and an open one."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from string import ascii_lowercase
from typing import NamedTuple

from notecoder.common.wordlists import WordLists
from notecoder.extraction.phrases import word_set
from notecoder.terminologies.stores.shipped import drug_names, read_records, read_release
from notecoder.terminologies.stores.words import words_of

_LISTS = WordLists(__file__)
_OURS = {
    words_of(name): generic
    for section in ("other names", "brands", "combinations")
    for name, generic in _LISTS.table(section).items()
}
_OUR_INGREDIENTS = {words_of(part) for generic in _OURS.values() for part in generic.split(" / ")}
_FILED_AS = _LISTS.table("also filed as")
_NO_ONE_DRUG = frozenset(map(words_of, _LISTS.entries("no one drug")))
_SALTS = word_set(_LISTS.entries("salts"))
_IONS = frozenset(map(words_of, _LISTS.entries("named with their salt")))
_FORMS = "|".join(_LISTS.entries("forms") + _LISTS.entries("same form"))
_FORM_AT_AN_END = (
    re.compile(rf"[ ,-]+(?:{_FORMS})$", re.IGNORECASE),
    re.compile(rf"^(?:{_FORMS})[ ,]+", re.IGNORECASE),
)
_FORM = re.compile(rf"\b(?:{'|'.join(_LISTS.entries('forms'))})\b", re.IGNORECASE)
_JOINT = re.compile(r"\s*(?:,? and |, | with | w/ ?|[/+&-])\s*", re.IGNORECASE)
_ASIDE = re.compile(r" \([^()]*\)$")
_LONGEST_NAME = 120
#: Ingredients are joined as RxNorm joins them.
AND = " / "


class Generic(NamedTuple):
    name: str
    #: False where only the open list gives it, which has one ingredient for some combinations.
    is_sure: bool = True


@lru_cache(maxsize=20_000)
def generic_of(name: str) -> Generic | None:
    """Without salts, so that all names of a drug have one generic. None for an unknown name."""
    if words_of(name) in _NO_ONE_DRUG:
        return None
    if sure := _sure(name):
        return Generic(sure)
    if (base := _without_salt(name)) != name:
        return generic_of(base)
    if listed := drug_names().get(words_of(name)):
        parts = _shortened(_ASIDE.sub("", listed[0]))
        generic = next(filter(None, map(_sure, parts)), None) or _combination(parts[0]) or parts[0]
        return Generic(generic, is_sure=words_of(generic) == words_of(name))
    return Generic(combination) if (combination := _combination(name)) else None


def spellings_of(generic: str) -> tuple[str, ...]:
    """The names that a store may have for an ingredient, its own first."""
    return generic, f"{generic}, USP", *filter(None, [_FILED_AS.get(generic)])


def without_form(name: str) -> str:
    """The longest part that is a drug's name, once dose forms are taken off its ends."""
    parts = _shortened(name)
    # The open list has some names with their form, and is the last to be asked.
    ours = (each for each in parts if words_of(each) in _NO_ONE_DRUG or _sure(each))
    return next(chain(ours, filter(generic_of, parts)), name)


def forms_in(name: str) -> frozenset[str]:
    """The words that tell two products of one drug apart, as "gum" and "patch" do."""
    return word_set(_FORM.findall(name))


def one_slip_away(word: str) -> Iterator[str]:
    """Each spelling with one letter more, less or other, or with two neighbours swapped."""
    for at in range(len(word) + 1):
        start, rest = word[:at], word[at:]
        yield start + rest[1:]
        yield start + rest[1::-1] + rest[2:]
        for letter in ascii_lowercase:
            yield start + letter + rest
            yield start + letter + rest[1:]


def is_listed(name: str) -> bool:
    words = words_of(name)
    return any(words in names for names in (_OURS, _NO_ONE_DRUG, _of_the_fda(), drug_names()))


def is_in_wide_use(name: str) -> bool:
    """Lists hold thousands of forgotten brands, and an unknown one is often a letter from them."""
    generic, (_, is_common) = _sure(name), drug_names().get(words_of(name), ("", False))
    return bool(generic) and (
        is_common or words_of(name) in _OURS or words_of(name) in _OUR_INGREDIENTS
    )


@cache
def _of_the_fda() -> dict[tuple[str, ...], list[str]]:
    substances = {
        words_of(term): [concept.terms[0]]
        for concept in read_release("unii").concepts
        for term in concept.terms
    }
    brands = {words_of(brand): parts for brand, parts in read_records("drug-combinations")}
    return brands | substances


def _shortened(name: str) -> list[str]:
    parts = [name]
    for part in parts if len(name) <= _LONGEST_NAME else ():
        shorter = (form.sub("", part) for form in _FORM_AT_AN_END)
        parts += [each for each in shorter if each not in parts]
    return parts


def _sure(name: str) -> str | None:
    words = words_of(name)
    if words in _OURS or words in _OUR_INGREDIENTS:
        return _OURS.get(words, name.lower())
    parts = (_ingredient(part) for part in _of_the_fda().get(words, ()))
    return AND.join(sorted(set(parts))) or None


def _ingredient(substance: str) -> str:
    if words_of(substance) not in _OURS and words_of(substance) not in _OUR_INGREDIENTS:
        substance = _without_salt(substance)
    return _OURS.get(words_of(substance), substance)


def _without_salt(name: str) -> str:
    words = name.split()
    while len(words) > 1 and _SALTS.issuperset(words_of(words[-1]) or ("",)):
        words.pop()
        if words_of(base := " ".join(words).rstrip(",")) in _IONS:
            break
        if is_listed(base):
            return _without_salt(base)
    return name


def _combination(name: str) -> str | None:
    parts = [_sure(part) or _sure(_without_salt(part)) for part in _JOINT.split(name)]
    return AND.join(filter(None, parts)) if len(parts) > 1 and all(parts) else None
