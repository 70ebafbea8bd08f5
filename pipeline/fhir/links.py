"""How a source names a patient, an encounter or a document."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from notecoder.extraction.note import NoteError

#: The system of an identifier whose source names none. An authority's name may follow a colon.
UNNAMED_SYSTEM = "urn:notecoder:source"
FHIR_ID = r"[A-Za-z0-9._-]{1,200}"
MAX_CHARACTERS = 500
_SYSTEM = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S+")


class Reference(NamedTuple):
    #: The server's URL, or "" if the source does not say.
    base: str
    resource_type: str
    id: str

    def __str__(self) -> str:
        return "/".join(filter(None, self))


class Identifier(NamedTuple):
    system: str
    value: str

    def __str__(self) -> str:
        return f"{self.system}|{self.value}"

    def as_token(self) -> str:
        """For a search, in which a comma would mean "or"."""
        return "|".join(re.sub(r"[\\|,$]", r"\\\g<0>", part) for part in self)

    def as_query(self) -> str:
        return f"identifier={quote(self.as_token(), safe=':/|')}"


Link = Reference | Identifier


def reference_in(text: str, resource_type: str = "[A-Z][A-Za-z]+") -> Reference | None:
    pattern = rf"(?:(https?://[^\s|?]+)/)?({resource_type})/({FHIR_ID})(?:/_history/{FHIR_ID})?"
    found = re.fullmatch(pattern, text)
    # An id of dots would climb out of the server's path.
    return Reference(found[1] or "", found[2], found[3]) if found and found[3].strip(".") else None


def link_of(text: str | None, resource_type: str) -> Link | None:
    """From "Patient/12", "SYSTEM|VALUE", "Patient?identifier=SYSTEM|VALUE", or a value alone."""
    if not (text := (text or "").strip()):
        return None
    if len(text) > MAX_CHARACTERS or not text.isprintable():
        raise NoteError(
            f"its {resource_type.lower()} id is not one line of up to {MAX_CHARACTERS} characters"
        )
    if reference := reference_in(text, resource_type):
        return reference
    if query := re.fullmatch(rf"{resource_type}\?identifier=([^&]+)", text):
        text = unquote(query[1])
    system, _, value = text.partition("|")
    if value.strip() and _SYSTEM.fullmatch(system):
        return Identifier(system, value.strip())
    return Identifier(UNNAMED_SYSTEM, text)


def system_of(authority: str) -> str:
    """The system for an OID, a UUID, a URL, or a sender's own name for who gave the id out."""
    if re.fullmatch(r"[0-2](\.\d+)+", authority):
        return f"urn:oid:{authority}"
    if re.fullmatch(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", authority):
        return f"urn:uuid:{authority.lower()}"
    if _SYSTEM.fullmatch(authority):
        return authority
    return f"{UNNAMED_SYSTEM}:{quote(authority, safe='')}" if authority else UNNAMED_SYSTEM
