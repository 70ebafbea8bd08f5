"""One fact for many mentions. Mentions that disagree go to review."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations

from notecoder.common.wordlists import WordLists
from notecoder.extraction.linking.linker import Linked
from notecoder.extraction.linking.phrases import INCIDENTAL, SIDE_WORDS, SITE_WORDS
from notecoder.extraction.mention import Kind, Mention
from notecoder.extraction.reasons import Doubt, NoFact
from notecoder.extraction.word_classes import DEGREES, PROBLEM_HEADS
from notecoder.terminologies.stores.words import NormTokens, norm_tokens

_LISTS = WordLists(__file__)
#: Of two statuses for one thing, the earlier in this list holds.
_PRECEDENCE = (
    "stopped", "on-hold", "resolved", "active", "in-progress", "completed", "unconfirmed",
    "history", "unknown",
)  # fmt: skip
_DISAGREE_WITH_ACTIVE = {"resolved", "unconfirmed", "stopped", "on-hold"}
_DENIALS = ("refuted", "not-taken")
_PHRASES = (Kind.PROBLEM, Kind.PROCEDURE)
_SUBTYPES = frozenset(_LISTS.entries("subtypes"))


def merge(linked: Sequence[Linked]) -> tuple[list[Linked], list[tuple[Mention, NoFact]]]:
    """The facts in the note's order, and the mentions that give way to them, with the reason."""
    groups: dict[Hashable, list[Linked]] = defaultdict(list)
    for each in linked:
        groups[_identity(each), each.decision.status in _DENIALS].append(each)
    facts = _fold_vague(
        [_merged(alike) for group in groups.values() for alike in _by_details(group)]
    )
    affirmed = {_identity(fact): fact for fact in facts if fact.decision.status not in _DENIALS}
    families = _by_family(facts)
    named = {_words(fact) for fact in facts if fact.decision.status != "unknown"}
    smoking = [fact for fact in facts if fact.mention.kind is Kind.SMOKING]
    contradicted = set(smoking if len(smoking) > 1 else ())
    kept, aside = [], []
    for fact in facts:
        reason = None
        if fact.decision.status in _DENIALS and (opposite := affirmed.get(_identity(fact))):
            if opposite.decision.status == "active":
                contradicted.add(opposite)
            reason = NoFact.REPORTED_ELSEWHERE
        elif fact.decision.status == "refuted" and _hosts(fact, families):
            reason = NoFact.REPORTED_MORE_EXACTLY
        elif fact.decision.status == "unknown" and _words(fact) in named:
            reason = NoFact.STATED_ELSEWHERE
        if reason:
            aside += [(mention, reason) for mention in (fact.mention, *fact.other_mentions)]
        else:
            kept.append(fact)
    kept = [fact.doubted(Doubt.CONTRADICTED) if fact in contradicted else fact for fact in kept]
    return sorted(kept, key=lambda fact: fact.mention.span), aside


def _words(fact: Linked) -> NormTokens:
    return norm_tokens(f"{fact.mention.readings[0]} {fact.mention.nearby_site or ''}")


def _identity(fact: Linked) -> Hashable:
    mention, words = fact.mention, _words(fact)
    concept = fact.coding["code"] if fact.coding else words - INCIDENTAL
    sides = words & SIDE_WORDS if mention.kind in _PHRASES else None
    # A broad code may stand for two things, told apart by what it leaves unsaid.
    return fact.decision.resource_type, mention.context.person, concept, fact.lost, sides


def _details(fact: Linked) -> dict[str, Hashable]:
    mention, dosage = fact.mention, fact.mention.dosage
    details: dict[str, Hashable] = {
        "values": tuple(amount.value for amount in mention.values),
        "dose": dosage and dosage.dose and (dosage.dose.value, dosage.dose.ucum),
        "timing": dosage and dosage.timing,
        "when": mention.kind is not Kind.PROBLEM and mention.when and mention.when.date,
        "outcome": mention.outcome and mention.outcome.casefold(),
    }
    if mention.kind is Kind.VITAL_SIGN and not mention.values:
        details["values"] = mention.span
    if mention.values and mention.outcome is None:
        details["outcome"] = "a number"
    return {name: detail for name, detail in details.items() if detail}


def _by_details(group: list[Linked]) -> list[list[Linked]]:
    """Two doses of a drug, or two results of a test, are two facts."""
    alike: dict[frozenset[tuple[str, Hashable]], list[Linked]] = {}
    within: dict[frozenset[tuple[str, Hashable]], list[Linked]] = {}
    for fact in sorted(group, key=lambda fact: -len(_details(fact))):
        details = frozenset(_details(fact).items())
        if details not in within:
            alike[details] = []
            for size in range(len(details) + 1):
                for part in combinations(details, size):
                    within.setdefault(frozenset(part), alike[details])
        within[details].append(fact)
    return list(alike.values())


def _merged(facts: list[Linked]) -> Linked:
    def weight(fact: Linked) -> tuple[int, ...]:
        status = fact.decision.status
        order = _PRECEDENCE.index(status) if status in _PRECEDENCE else 0
        return (
            order,
            fact.decision.intent == "proposal",
            -len(_details(fact)),
            len(fact.doubts),
            fact.mention.span[0],
        )

    lead, *others = sorted(facts, key=weight)
    lead = replace(lead, other_mentions=tuple(other.mention for other in others))
    statuses = {fact.decision.status for fact in facts}
    disagree = "active" in statuses and statuses & _DISAGREE_WITH_ACTIVE
    return lead.doubted(Doubt.CONTRADICTED) if disagree else lead


def _fold_vague(facts: list[Linked]) -> list[Linked]:
    """A bare "the pain" is the knee pain that the note names elsewhere."""
    families, grown = _by_family(facts), {fact: fact for fact in facts}
    kept = []
    for key in sorted(facts, key=lambda fact: len(_words(fact) - DEGREES)):
        fact = grown[key]
        hosts = (each for each in _hosts(fact, families) if _can_stand_for(grown[each], fact))
        if host := next(hosts, None):
            grown[host] = _taking_in(grown[host], fact)
        else:
            kept.append(fact)
    return kept


def _taking_in(host: Linked, fact: Linked) -> Linked:
    if (fact.decision.status, host.decision.status) == ("active", "history"):
        # The history says which diabetes it is, and the assessment that it is active.
        now = replace(host.mention, context=fact.mention.context, when=fact.mention.when)
        host = replace(host, mention=now, decision=fact.decision)
    return replace(host, other_mentions=(*host.other_mentions, fact.mention, *fact.other_mentions))


def _by_family(facts: list[Linked]) -> dict[Hashable, list[Linked]]:
    families: dict[Hashable, list[Linked]] = defaultdict(list)
    for fact in facts:
        if fact.mention.kind in _PHRASES and fact.decision.status not in ("refuted", "unknown"):
            for family in _families(fact):
                families[family].append(fact)
    return families


def _hosts(fact: Linked, families: dict[Hashable, list[Linked]]) -> list[Linked]:
    """The facts that say all that this one does, and more."""
    words = _words(fact) - DEGREES
    # A site narrows "pain", but makes "hypertension" another disease.
    generic = fact.mention.kind is Kind.PROCEDURE or words & PROBLEM_HEADS
    return [
        host
        for family in _families(fact)
        for host in families.get(family, [])
        if words < _words(host) - DEGREES
        and (
            generic
            or host.coding == fact.coding is not None
            or not (_words(host) - words) & SITE_WORDS
        )
    ]


def _families(fact: Linked) -> list[Hashable]:
    """Facts may be one thing if they share their core words, or their code."""
    core = _words(fact) - INCIDENTAL - SITE_WORDS - _SUBTYPES
    keys = [core, fact.coding["code"]] if fact.coding else [core]
    return [(fact.decision.resource_type, fact.mention.context.person, key) for key in keys]


def _can_stand_for(host: Linked, fact: Linked) -> bool:
    status = fact.decision.status
    same_time = _details(fact).items() <= _details(host).items()
    return same_time and (
        status in (host.decision.status, "unknown")
        or (status, host.decision.status) == ("history", "active")
        or (
            (status, host.decision.status) == ("active", "history")
            and _words(host) - _words(fact) <= _SUBTYPES
        )
    )
