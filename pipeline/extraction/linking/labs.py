"""Chooses a test's LOINC code by specimen, unit and how common the code is."""

import re
from dataclasses import replace
from functools import cache, partial

from notecoder.common.wordlists import WordLists
from notecoder.extraction.linking.candidates import Candidate, Candidates
from notecoder.extraction.linking.lab_names import lab_name
from notecoder.extraction.linking.wordings import Links
from notecoder.extraction.mention import Amount, Kind, Mention
from notecoder.extraction.reasons import Doubt
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.units import measures
from notecoder.terminologies.stores.words import norm_tokens
from notecoder.terminologies.value_sets.value_set import Match, ValueSet

_LISTS = WordLists(__file__)
#: What a test is run on when the note does not say, the likeliest first.
_USUAL_SPECIMENS = tuple(_LISTS.entries("usual specimens"))
_MOST_NEAR, _MOST_SHOWN = 300, 4
_BLOOD_GASES = "PPres"
_QUALITATIVE = tuple(_LISTS.entries("qualitative"))
_SAME_MEASURE = {"catalytic activity": "arbitrary"}


def link_test(mention: Mention, tests: ValueSet, links: Links) -> Candidates:
    """A model has no more to go on here than these rules have, so it is not asked."""
    amount = mention.values[0] if mention.values else None
    name, specimen = lab_name(mention.readings[0]) if mention.kind is Kind.TEST else ("", None)
    readings = [
        (mention.readings[0], mention),
        (name, replace(mention, specimen=specimen or mention.specimen)),
    ]
    # A count of cells in percent is their share of all white or all red cells.
    shares = ("", "/leukocytes", "/erythrocytes") if amount and amount.ucum == "%" else ("",)
    exact = (
        (_fitting(tests.with_tokens(norm_tokens(name + share)), read), read)
        for name, read in readings
        for share in shares
    )
    matches, mention = next((each for each in exact if each[0]), ([], readings[1][1]))
    matches = matches or _linked(mention, tests, links)
    doubt: Doubt | None = None
    if not matches:
        plain = lab_name(re.sub(r"\([^()]*\)", " ", readings[0][0])).words if name else ""
        respelt = " ".join(sorted(tests.respelt(norm_tokens(name))))
        near = cache(partial(_near, tests))
        names = dict.fromkeys((name, plain, respelt))
        fitting = (_saying_least(_fitting(near(each), mention), each) for each in names)
        if not (matches := next(filter(None, fitting), [])):
            return Candidates(tests, similar=tuple(near(name)[:_MOST_SHOWN]))
        doubt = Doubt.NEAR_NAME
    best, *others = sorted(
        matches, key=lambda match: _preference(match.concept, mention), reverse=True
    )
    if mention.kind is Kind.TEST and amount and amount.ucum is None:
        has_units = any(
            unit[:1] not in ("", "{") and unit != "[pH]" for unit in _units(best.concept)
        )
        doubt = Doubt.UNKNOWN_UNIT if has_units else doubt
    chosen = Candidate(best, 0.0, doubt)
    return Candidates(tests, (chosen,), True, tuple(others[:_MOST_SHOWN]))


def _linked(mention: Mention, tests: ValueSet, links: Links) -> list[Match]:
    link = links.get(norm_tokens(mention.readings[0]))
    if not (match := link and link.match_in(tests)):
        return []
    unit = mention.values[0] if mention.values and mention.values[0].ucum else None
    is_of_specimen = not mention.specimen or _specimen_fit(match.concept, mention) is not None
    return [match] if is_of_specimen and (not unit or _unit_fits(match.concept, unit)) else []


def _near(tests: ValueSet, name: str) -> list[Match]:
    return [match for match in tests.containing(name, _MOST_NEAR) if match.concept.rank > 0]


def _saying_least(matches: list[Match], name: str) -> list[Match]:
    """Those whose analyte adds the fewest words to the name: at most one, and no number."""
    said = norm_tokens(name)
    analytes = [norm_tokens(re.split(r" \[| in ", match.concept.display)[0]) for match in matches]
    added = [
        len(words - said) if words & said and not any(map(str.isdigit, words - said)) else 2
        for words in analytes
    ]
    return [match for match, count in zip(matches, added, strict=True) if count <= min(1, *added)]


def _fitting(matches: list[Match], mention: Mention) -> list[Match]:
    if mention.kind is Kind.TEST and mention.values:
        matches = [match for match in matches if _unit_fits(match.concept, mention.values[0])]
    usual = [match for match in matches if _specimen_fit(match.concept, mention) is not None]
    if usual or mention.specimen:
        return usual
    # A full name, or a panel's, says for itself what it is measured on.
    full = norm_tokens(mention.readings[0])
    return [
        match
        for match in matches
        if norm_tokens(match.concept.display) == full or "panel" in match.term
    ]


def _specimen_fit(concept: Concept, mention: Mention) -> int | None:
    """Zero for the likeliest specimen, less for others, and None for one that cannot be meant."""
    system = concept.properties.get("system", "")
    # "Blood glucose" and "serum hemoglobin" are loose talk for whatever is usual.
    if mention.specimen not in (None, "Bld", "Ser/Plas"):
        return 0 if system.removesuffix(" sed") == mention.specimen.removesuffix(" whole") else None
    usual = system in _USUAL_SPECIMENS and (
        system != "BldA" or concept.properties.get("property") == _BLOOD_GASES
    )
    return -_USUAL_SPECIMENS.index(system) if usual else None


def _units(concept: Concept) -> list[str]:
    return concept.properties.get("units", "").split(";")


def _unit_fits(concept: Concept, amount: Amount) -> bool:
    if concept.kind not in ("Qn", "SemiQn", "OrdQn"):
        return False
    return amount.ucum is None or _measured(amount.ucum) in map(_measured, _units(concept))


def _measured(unit: str) -> tuple[str, ...]:
    # Notes write U/L and IU/L for each other.
    return tuple(_SAME_MEASURE.get(part, part) for part in measures(unit) or ())


def _preference(concept: Concept, mention: Mention) -> tuple[float, ...]:
    properties = concept.properties
    return (
        properties.get("time", "Pt") == "Pt",
        properties.get("property") != "Prctl",
        # A code for one population would say that the patient belongs to it.
        " among " not in concept.display,
        (concept.kind == "Ord") == ((mention.outcome or "").casefold() in _QUALITATIVE),
        # A code with a method says more than the note does.
        concept.rank >= 0.5 and "method" not in properties,
        concept.rank,
        _specimen_fit(concept, mention) or 0,
        -len(concept.display),
    )
