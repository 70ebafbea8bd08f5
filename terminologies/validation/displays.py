"""A concept's names by language, and whether a display is one of them."""

import re
import unicodedata
from collections.abc import Sequence

from notecoder.terminologies.stores.concepts import Concept, Designation, Release
from notecoder.terminologies.validation.findings import (
    ERROR,
    INFORMATION,
    WARNING,
    Finding,
    Verdict,
)

ANY_LANGUAGE = "*"
_TYPOGRAPHY = str.maketrans("‘’“”–—\u00a0", "''\"\"-- ")
_RANGE = re.compile(r"\s*(\*|[A-Za-z]{2,8}(?:-[A-Za-z0-9]{1,8})*)\s*(?:;\s*q=([01](?:\.\d*)?))?\s*")


def languages_of(header: str) -> list[str] | None:
    """A list such as `de, en;q=0.4`, the most wanted first. None if it is not such a list."""
    ranges = [_RANGE.fullmatch(each) for each in header.split(",")]
    weighted = [(float(each[2] or 1), each[1]) for each in ranges if each]
    if len(weighted) < len(ranges):
        return None
    return [language for weight, language in sorted(weighted, key=lambda w: -w[0]) if weight]


def names_of(concept: Concept, release: Release) -> list[Designation]:
    own = dict.fromkeys(filter(None, (concept.display, *concept.own_terms)))
    others = [
        each._replace(language=each.language or release.language) for each in concept.designations
    ]
    return [*(Designation(name, release.language) for name in own), *others]


def in_languages(names: Sequence[Designation], languages: Sequence[str]) -> list[Designation]:
    """The names in these languages, the most wanted first."""
    if not languages:
        return list(names)
    return [
        name
        for wanted in languages
        for closeness in (0, 1)
        for name in names
        if _distance(wanted.lower(), (name.language or wanted).lower()) == closeness
    ]


def _distance(wanted: str, language: str) -> int:
    if wanted in (language, ANY_LANGUAGE):
        return 0
    return 1 if language.startswith(f"{wanted}-") or wanted.startswith(f"{language}-") else 2


def display_of(concept: Concept, release: Release, languages: Sequence[str]) -> str:
    fitting = in_languages(names_of(concept, release), languages) if languages else []
    return fitting[0].value if fitting else concept.display


def display_finding(
    display: str, concept: Concept, release: Release, languages: Sequence[str]
) -> Finding | None:
    names = names_of(concept, release)
    fitting = in_languages(names, languages)
    if not names or _among(display, fitting):
        return None
    if not fitting and _among(display, in_languages(names, [release.language or ANY_LANGUAGE])):
        message = (
            f"{concept.code} has no name in {', '.join(languages)}; '{display}' is its usual one."
        )
        return Finding(Verdict.WRONG_DISPLAY, INFORMATION, message, "display")
    right = (fitting or names)[0].value
    if _among(" ".join(display.split()), fitting):
        message = f"'{display}' differs in its spaces from '{right}'."
    elif _plain(display) in map(_plain, concept.former_terms):
        message = f"'{display}' is no longer a name of {concept.code}, which is '{right}'."
        return Finding(Verdict.WRONG_DISPLAY, WARNING, message, "display")
    elif release.all_names:
        message = f"'{display}' is not a name of {concept.code}, which is '{right}'."
    else:
        message = (
            f"{concept.code} is '{right}'. The store lacks the publisher's synonyms, "
            f"so it cannot tell whether '{display}' is one."
        )
        return Finding(Verdict.WRONG_DISPLAY, WARNING, message, "display")
    return Finding(Verdict.WRONG_DISPLAY, ERROR, message, "display")


def _among(display: str, names: Sequence[Designation]) -> bool:
    return _plain(display) in (_plain(name.value) for name in names)


def _plain(name: str) -> str:
    """Without what an editor changes unasked: case, the form of accents, quotes and dashes."""
    return unicodedata.normalize("NFC", name).casefold().translate(_TYPOGRAPHY)
