"""One fact for many mentions. Mentions that disagree go to review."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import combinations

from notecoder.coding.fill import Draft
from notecoder.coding.link_phrases import INCIDENTAL, SIDE_WORDS, SITE_WORDS, Meaning, meaning
from notecoder.finding.clinical_phrases import PROBLEM_HEADS
from notecoder.finding.mention import Kind, Mention

_CONTRADICTED = "the note also says otherwise"
#: Of two statuses for one thing, the earlier in this list holds.
_PRECEDENCE = (
    "stopped", "on-hold", "resolved", "active", "in-progress", "completed", "unconfirmed", "history",
    "not-taken", "refuted", "unknown",
)  # fmt: skip
_DISAGREE = (
    {"active", "refuted"}, {"active", "resolved"}, {"active", "unconfirmed"}, {"active", "not-taken"},
    {"active", "stopped"},
)  # fmt: skip
_SUBTYPES = {"type", "stage", "1", "2", "3", "4"}


def merge(drafts: list[Draft]) -> tuple[list[Draft], list[Mention]]:
    """The facts in the note's order, and the denials too narrow to stand beside them."""
    groups: dict[Hashable, list[Draft]] = defaultdict(list)
    for draft in drafts:
        groups[_identity(draft)].append(draft)
    merged = [_merged(alike) for group in groups.values() for alike in _by_details(group)]
    kept, denials = _fold_vague(merged)
    return sorted(kept, key=lambda draft: draft.mention.span), denials


def _words(draft: Draft) -> Meaning:
    return meaning(draft.mention.readings[0])


def _identity(draft: Draft) -> Hashable:
    mention, words = draft.mention, _words(draft)
    concept = draft.coding["code"] if draft.coding else words - INCIDENTAL
    # A broad code may stand for two things, told apart by what it leaves unsaid.
    unsaid = words - INCIDENTAL if draft.coding and not draft.exact else None
    sides = words & SIDE_WORDS if mention.kind in (Kind.PROBLEM, Kind.PROCEDURE) else None
    return draft.decision.resource_type, mention.context.person, concept, unsaid, sides


def _details(draft: Draft) -> dict[str, Hashable]:
    mention, dosage = draft.mention, draft.mention.dosage
    details: dict[str, Hashable] = {
        "values": tuple(amount.value for amount in mention.values),
        "dose": dosage and dosage.dose and (dosage.dose.value, dosage.dose.ucum),
        "timing": dosage and dosage.timing,
        "when": mention.kind is not Kind.PROBLEM and mention.when and mention.when.date,
        "outcome": mention.outcome and mention.outcome.casefold(),
    }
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
    if any(pair <= statuses for pair in _DISAGREE):
        lead.doubts.append(_CONTRADICTED)
    return lead


def _fold_vague(drafts: list[Draft]) -> tuple[list[Draft], list[Mention]]:
    """ "The pain" is the knee pain named before, and "no pain" beside it denies only a part."""
    fuller: dict[Hashable, list[Draft]] = defaultdict(list)
    for draft in drafts:
        if draft.decision.status not in ("refuted", "unknown"):
            fuller[_family(draft)].append(draft)
    kept, denials = [], []
    for draft in sorted(drafts, key=lambda draft: len(_words(draft))):
        hosts = [host for host in fuller[_family(draft)] if _says_more(host, draft)]
        if hosts and draft.decision.status == "refuted":
            denials += [draft.mention, *draft.other_mentions]
        elif hosts := [host for host in hosts if _can_stand_for(host, draft)]:
            hosts[0].other_mentions += [draft.mention, *draft.other_mentions]
        else:
            kept.append(draft)
    return kept, denials


def _family(draft: Draft) -> Hashable:
    core = _words(draft) - INCIDENTAL - SITE_WORDS - _SUBTYPES
    return draft.decision.resource_type, draft.mention.context.person, core


def _says_more(host: Draft, draft: Draft) -> bool:
    if draft.mention.kind not in (Kind.PROBLEM, Kind.PROCEDURE) or not _words(draft) < _words(host):
        return False
    # A site narrows "pain", but makes "hypertension" another disease.
    generic = draft.mention.kind is Kind.PROCEDURE or _words(draft) & PROBLEM_HEADS
    return bool(generic) or not (_words(host) - _words(draft)) & SITE_WORDS


def _can_stand_for(host: Draft, draft: Draft) -> bool:
    status = draft.decision.status
    same_time = _details(draft).items() <= _details(host).items()
    return same_time and (
        status in (host.decision.status, "unknown")
        or (status, host.decision.status) == ("history", "active")
    )
