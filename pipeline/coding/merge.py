"""One fact for many mentions. Mentions that disagree go to review."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import combinations

from notecoder.coding.fill import Draft
from notecoder.coding.link_phrases import INCIDENTAL, SIDE_WORDS, SITE_WORDS
from notecoder.coding.rewordings import Meaning
from notecoder.finding.mention import Kind, Mention
from notecoder.finding.word_classes import DEGREES, PROBLEM_HEADS
from notecoder.terminologies.words import meaning

_CONTRADICTED = "the note also says otherwise"
#: Of two statuses for one thing, the earlier in this list holds.
_PRECEDENCE = (
    "stopped", "on-hold", "resolved", "active", "in-progress", "completed", "unconfirmed",
    "history", "unknown",
)  # fmt: skip
_DISAGREE_WITH_ACTIVE = {"resolved", "unconfirmed", "stopped", "on-hold"}
_DENIALS = ("refuted", "not-taken")
_PHRASES = (Kind.PROBLEM, Kind.PROCEDURE)
_SUBTYPES = {"type", "stage", "1", "2", "3", "4"}


def merge(drafts: list[Draft]) -> tuple[list[Draft], list[tuple[Mention, str]]]:
    """The facts in the note's order, and the mentions that give way to them, with the reason."""
    groups: dict[Hashable, list[Draft]] = defaultdict(list)
    for draft in drafts:
        groups[_identity(draft), draft.decision.status in _DENIALS].append(draft)
    facts = _fold_vague(
        [_merged(alike) for group in groups.values() for alike in _by_details(group)]
    )
    affirmed = {_identity(fact): fact for fact in facts if fact.decision.status not in _DENIALS}
    families = _by_family(facts)
    named = {_words(fact) for fact in facts if fact.decision.status != "unknown"}
    smoking = [fact for fact in facts if fact.mention.kind is Kind.SMOKING]
    for fact in smoking if len(smoking) > 1 else []:
        fact.doubts.append(_CONTRADICTED)
    kept, aside = [], []
    for fact in facts:
        reason = None
        if fact.decision.status in _DENIALS and (opposite := affirmed.get(_identity(fact))):
            if opposite.decision.status == "active":
                opposite.doubts.append(_CONTRADICTED)
            reason = "denied here, and reported elsewhere in the note"
        elif fact.decision.status == "refuted" and _hosts(fact, families):
            reason = "denied here, and reported more exactly elsewhere in the note"
        elif fact.decision.status == "unknown" and _words(fact) in named:
            reason = "named in passing, and stated elsewhere in the note"
        if reason:
            aside += [(mention, reason) for mention in (fact.mention, *fact.other_mentions)]
        else:
            kept.append(fact)
    return sorted(kept, key=lambda fact: fact.mention.span), aside


def _words(draft: Draft) -> Meaning:
    return meaning(f"{draft.mention.readings[0]} {draft.mention.nearby_site or ''}")


def _identity(draft: Draft) -> Hashable:
    mention, words = draft.mention, _words(draft)
    concept = draft.coding["code"] if draft.coding else words - INCIDENTAL
    sides = words & SIDE_WORDS if mention.kind in _PHRASES else None
    # A broad code may stand for two things, told apart by what it leaves unsaid.
    return draft.decision.resource_type, mention.context.person, concept, draft.lost, sides


def _details(draft: Draft) -> dict[str, Hashable]:
    mention, dosage = draft.mention, draft.mention.dosage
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


def _by_details(group: list[Draft]) -> list[list[Draft]]:
    """Two doses of a drug, or two results of a test, are two facts."""
    alike: dict[frozenset[tuple[str, Hashable]], list[Draft]] = {}
    within: dict[frozenset[tuple[str, Hashable]], list[Draft]] = {}
    for draft in sorted(group, key=lambda draft: -len(_details(draft))):
        details = frozenset(_details(draft).items())
        if details not in within:
            alike[details] = []
            for size in range(len(details) + 1):
                for part in combinations(details, size):
                    within.setdefault(frozenset(part), alike[details])
        within[details].append(draft)
    return list(alike.values())


def _merged(drafts: list[Draft]) -> Draft:
    def weight(draft: Draft) -> tuple[int, ...]:
        status = draft.decision.status
        order = _PRECEDENCE.index(status) if status in _PRECEDENCE else 0
        return (
            order,
            draft.decision.intent == "proposal",
            -len(_details(draft)),
            len(draft.doubts),
            draft.mention.span[0],
        )

    lead, *others = sorted(drafts, key=weight)
    lead.other_mentions += [other.mention for other in others]
    statuses = {draft.decision.status for draft in drafts}
    if "active" in statuses and statuses & _DISAGREE_WITH_ACTIVE:
        lead.doubts.append(_CONTRADICTED)
    return lead


def _fold_vague(drafts: list[Draft]) -> list[Draft]:
    """A bare "the pain" is the knee pain that the note names elsewhere."""
    families = _by_family(drafts)
    kept = []
    for draft in sorted(drafts, key=lambda draft: len(_words(draft) - DEGREES)):
        host = next((host for host in _hosts(draft, families) if _can_stand_for(host, draft)), None)
        if host:
            if (draft.decision.status, host.decision.status) == ("active", "history"):
                # The history says which diabetes it is, and the assessment that it is active.
                host.resource = draft.resource | {"code": host.resource["code"]}
                host.decision = draft.decision
            host.other_mentions += [draft.mention, *draft.other_mentions]
        else:
            kept.append(draft)
    return kept


def _by_family(drafts: list[Draft]) -> dict[Hashable, list[Draft]]:
    families: dict[Hashable, list[Draft]] = defaultdict(list)
    for draft in drafts:
        if draft.mention.kind in _PHRASES and draft.decision.status not in ("refuted", "unknown"):
            for family in _families(draft):
                families[family].append(draft)
    return families


def _hosts(draft: Draft, families: dict[Hashable, list[Draft]]) -> list[Draft]:
    """The facts that say all that this one does, and more."""
    words = _words(draft) - DEGREES
    # A site narrows "pain", but makes "hypertension" another disease.
    generic = draft.mention.kind is Kind.PROCEDURE or words & PROBLEM_HEADS
    return [
        host
        for family in _families(draft)
        for host in families.get(family, [])
        if words < _words(host) - DEGREES
        and (
            generic
            or host.coding == draft.coding is not None
            or not (_words(host) - words) & SITE_WORDS
        )
    ]


def _families(draft: Draft) -> list[Hashable]:
    """Facts may be one thing if they share their core words, or their code."""
    core = _words(draft) - INCIDENTAL - SITE_WORDS - _SUBTYPES
    keys = [core, draft.coding["code"]] if draft.coding else [core]
    return [(draft.decision.resource_type, draft.mention.context.person, key) for key in keys]


def _can_stand_for(host: Draft, draft: Draft) -> bool:
    status = draft.decision.status
    same_time = _details(draft).items() <= _details(host).items()
    return same_time and (
        status in (host.decision.status, "unknown")
        or (status, host.decision.status) == ("history", "active")
        or (
            (status, host.decision.status) == ("active", "history")
            and _words(host) - _words(draft) <= _SUBTYPES
        )
    )
