"""Ids that are the same each time a note is coded, and differ between notes."""

import hashlib
import uuid

from notecoder.coding.evidence import Visit
from notecoder.notes.note import Note

_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:notecoder")


class Identity:
    def __init__(self, note: Note) -> None:
        # The text counts too: two patients' files can both be called note.txt.
        digest = hashlib.sha256(note.text.encode()).hexdigest()
        self._namespace = uuid.uuid5(_NAMESPACE, f"{note.id!r}:{digest}")
        patient, encounter, document = map(self.url, ("Patient", "Encounter", "DocumentReference"))
        self.visit = Visit(patient, encounter, document, str(note.date) if note.date else None)

    def url(self, *parts: object) -> str:
        return uuid.uuid5(self._namespace, repr(parts)).urn
