"""Of the notes that share an id, which one counts."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from notecoder.sources.found import Status

EARLIER, REPEATED, NO_TEXT = "earlier version", "repeated", "no text"


class Version(NamedTuple):
    number: int
    id: str
    place: str
    status: str
    version: str | None
    patient: str | None
    #: Of the note's text, date, patient and encounter. None if it has no text.
    digest: str | None
    fault: str | None


class Verdict(NamedTuple):
    #: The one that says what the note now is, if any does.
    current: Version | None
    #: The one that has its text, if it is to be coded.
    content: Version | None
    #: By number: why each of the others is skipped, and why each failed.
    skipped: dict[int, str]
    faults: dict[int, str]


def judge(notes: Sequence[Version], included: Collection[str]) -> Verdict:
    """`included` are the statuses to code beside final and amended."""
    unfinished = {Status.OWN_COPY, Status.DRAFT} - set(included)
    ordered = sorted(notes, key=_rank)
    skipped = {each.number: each.status for each in ordered if each.status in unfinished}
    standing = [each for each in ordered if each.number not in skipped]
    if not standing:
        return Verdict(None, None, skipped, {})
    if faults := _clashes(standing):
        return Verdict(None, None, skipped, faults)
    current = standing[-1]
    skipped |= {
        e.number: REPEATED if _rank(e) == _rank(current) else EARLIER for e in standing[:-1]
    }
    if current.status in (Status.IN_ERROR, Status.SUPERSEDED) and current.status not in included:
        return Verdict(current, None, skipped | {current.number: current.status}, {})
    if current.fault:
        return Verdict(current, None, skipped, {current.number: current.fault})
    # A message may only say that the draft sent before it is now signed.
    before = ordered[: ordered.index(current) + 1]
    with_text = [e for e in before if e.digest and e.patient == current.patient]
    if not current.digest and (current.status == Status.AMENDED or not with_text):
        return Verdict(current, None, skipped | {current.number: NO_TEXT}, {})
    return Verdict(current, with_text[-1], skipped, {})


def _rank(note: Version) -> tuple[str, bool, bool, bool]:
    status = note.status
    return (
        note.version or "",
        status == Status.IN_ERROR,
        status == Status.AMENDED,
        status == Status.FINAL,
    )


def _clashes(notes: Sequence[Version]) -> dict[int, str]:
    """Notes that only share an id all fail, since nothing says which of them is meant."""
    last = notes[-1]

    def is_another_note(note: Version) -> bool:
        # Ids that differ only in case would be one file on Windows and macOS.
        if note.id != last.id or len({note.patient, last.patient} - {None}) > 1:
            return True
        is_repeat = note.version is not None and note.digest in (None, last.digest)
        return _rank(note) == _rank(last) and not is_repeat

    other = next(filter(is_another_note, notes[:-1]), None)
    if other is None:
        return {}
    return {
        each.number: f"has the same id as {(other if each is last else last).place}: rename one"
        for each in notes
    }
