"""The one code system of our own: the tags that Notecoder puts on resources."""

_SYSTEM = "urn:notecoder:tag"
_NEEDS_REVIEW = {"code": "needs-review", "display": "Needs review"}

NEEDS_REVIEW = {"system": _SYSTEM, **_NEEDS_REVIEW}
TAGS = {
    "resourceType": "CodeSystem",
    "url": _SYSTEM,
    "name": "NotecoderTags",
    "status": "active",
    "content": "complete",
    "concept": [_NEEDS_REVIEW],
}
