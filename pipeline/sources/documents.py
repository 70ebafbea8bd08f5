"""One document's bytes to text. Its kind is told from its content, since labels are often wrong."""

import base64
import binascii
import re
from contextlib import suppress

from striprtf.striprtf import rtf_to_text

from notecoder.notes.note import NoteError
from notecoder.sources.cda_narrative import narrative_of
from notecoder.sources.html import text_of_html
from notecoder.sources.pdf import text_of_pdf
from notecoder.sources.word import text_of_docx
from notecoder.sources.xml_trees import tree_of
from notecoder.terminologies.text import NotTextError, decoded

MAX_BYTES = 64 << 20
PLAIN = "text/plain"
#: The media types that are read, the plainest first.
MEDIA_TYPES = (PLAIN, "html", "xml", "rtf", "wordprocessingml", "pdf")
_PROLOGUE = r"\s*+(?:<\?.*?\?>\s*+|<!--.*?-->\s*+)*+"
_HTML = re.compile(rf"{_PROLOGUE}<(?:!doctype html|html|head|body|div|p)[\s>]", re.I | re.S)
_CDA = re.compile(rf"{_PROLOGUE}<(?:\w+:)?ClinicalDocument[\s>]", re.S)
_STRUCK_OUT = re.compile(r"\\(?:strike|striked1|deleted)(?![a-z0])")
_IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\x00", b"MM\x00*", b"GIF8")


def text_of(content: bytes, media_type: str = "") -> str:
    if content.startswith(b"PK\x03\x04"):
        return text_of_docx(content)
    if content.lstrip().startswith(b"%PDF-"):
        return text_of_pdf(content)
    if content.startswith(_IMAGES):
        raise NoteError("not text: it is an image. Run OCR on it first")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise NoteError("not text: an old or encrypted Office file. Save it as DOCX")
    return plain(characters_of(content, media_type), media_type)


def plain(text: str, media_type: str = "") -> str:
    """Tables and messages hold markup too."""
    if text.lstrip().startswith("{\\rtf"):
        return _text_of_rtf(text)
    if is_cda(text):
        return narrative_of(tree_of(text))
    # A plain note may well start with a tag, and its offsets must stay those of its file.
    if "html" in media_type or (_HTML.match(text) and not media_type.startswith(PLAIN)):
        return text_of_html(text)
    return text


def is_cda(text: str) -> bool:
    return bool(_CDA.match(text))


def characters_of(content: bytes, media_type: str = "") -> str:
    declared = re.search(r"charset=[\"']?([\w-]+)", media_type, re.I)
    if content.lstrip().startswith(b"<") and not declared:
        head = content[:1024].decode("latin-1")
        declared = re.search(r"(?:charset|encoding)=[\"']?([\w-]+)", head, re.I)
    # These labels are often put on Windows-1252 or on UTF-8, which `decoded` tells apart.
    if declared and not re.fullmatch(r"(?i)utf.*|.*ascii|iso-8859-1|latin-?1", declared[1]):
        with suppress(LookupError, UnicodeError):
            return content.decode(declared[1])
    try:
        return decoded(content)
    except NotTextError as error:
        raise NoteError(str(error)) from None


def of_base64(data: str) -> bytes:
    try:
        return base64.b64decode("".join(data.split()) + "==", altchars="-_")
    except (binascii.Error, ValueError):
        raise NoteError("its attachment is not base64") from None


def _text_of_rtf(text: str) -> str:
    if _STRUCK_OUT.search(text):
        raise NoteError("the RTF has struck-out text, which would be read. Save it as DOCX")
    try:
        converted = str(rtf_to_text(text, errors="replace"))
    except Exception:
        raise NoteError("an RTF file that is damaged") from None
    # RTF spells an emoji as two halves.
    return converted.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
