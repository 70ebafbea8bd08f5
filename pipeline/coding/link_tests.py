"""Chooses a test's LOINC code by specimen, unit and how common the code is."""

from notecoder.coding.candidates import BROADER, EXACT, Candidate, ShortList
from notecoder.finding.mention import Amount, Kind, Mention
from notecoder.terminologies.concepts import Concept
from notecoder.terminologies.units import measures
from notecoder.terminologies.value_set import Match, ValueSet
from notecoder.terminologies.words import meaning

#: What a test is run on when the note does not say, the likeliest first.
_USUAL_SPECIMENS = (
    "Ser/Plas",
    "Ser/Plas/Bld",
    "Ser",
    "Bld",
    "PPP",
    "PPP/Bld",
    "Plas",
    "RBC",
    "BldA",
)
_BLOOD_GASES = "PPres"
_SAME_MEASURE = {"catalytic activity": "arbitrary"}


def link_test(mention: Mention, tests: ValueSet) -> ShortList:
    """A model has no more to go on here than these rules have, so it is not asked."""
    amount = mention.values[0] if mention.values else None
    name = mention.readings[0]
    # A count of cells in percent is their share of all white or all red cells.
    names = (
        (name, f"{name}/leukocytes", f"{name}/erythrocytes")
        if amount and amount.ucum == "%"
        else (name,)
    )
    matches = next(filter(None, (_fitting(name, mention, tests) for name in names)), None)
    if not matches:
        return ShortList(tests)
    best = max(matches, key=lambda match: _preference(match.concept, mention))
    doubt = None
    if mention.kind is Kind.TEST and amount and amount.ucum is None:
        has_units = any(
            unit[:1] not in ("", "{") and unit != "[pH]" for unit in _units(best.concept)
        )
        doubt = "the note gives no unit that we know" if has_units else None
    return ShortList(tests, (Candidate(best, 0.0, BROADER if doubt else EXACT, doubt),), True)


def _fitting(name: str, mention: Mention, tests: ValueSet) -> list[Match]:
    matches = tests.meaning(meaning(name))
    if mention.kind is Kind.TEST and mention.values:
        matches = [match for match in matches if _unit_fits(match.concept, mention.values[0])]
    usual = [match for match in matches if _specimen_fit(match.concept, mention) is not None]
    if usual or mention.specimen:
        return usual
    # A full name, or a panel's, says for itself what it is measured on.
    return [
        match for match in matches if match.term == match.concept.display or "panel" in match.term
    ]


def _specimen_fit(concept: Concept, mention: Mention) -> int | None:
    """Zero for the likeliest specimen, less for others, and None for one that cannot be meant."""
    system = concept.properties.get("system", "")
    # "Blood glucose" and "serum hemoglobin" are loose talk for whatever is usual.
    if mention.specimen not in (None, "Bld", "Ser/Plas"):
        return 0 if system == mention.specimen else None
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
        # A code with a method says more than the note does.
        concept.rank >= 0.5 and "method" not in properties,
        concept.rank,
        _specimen_fit(concept, mention) or 0,
        -len(concept.display),
    )
