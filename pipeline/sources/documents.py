"""One document's bytes to text. Its kind is told from its content, since labels are often wrong."""

import base64
import binascii
import re

from notecoder.common.text import decoded, not_text
from notecoder.extraction.note import NoteError
from notecoder.sources.cda_narrative import narrative_of
from notecoder.sources.html import text_of_html
from notecoder.sources.pdf import text_of_pdf
from notecoder.sources.rtf import text_of_rtf
from notecoder.sources.word import text_of_docx
from notecoder.sources.xml_trees import tree_of

MAX_BYTES = 64 << 20
PLAIN = "text/plain"
#: The media types that are read, the plainest first.
MEDIA_TYPES = (PLAIN, "html", "xml", "rtf", "wordprocessingml", "pdf")
_PROLOGUE = r"\s*+(?:<\?.*?\?>\s*+|<!--.*?-->\s*+)*+"
_HTML = re.compile(rf"{_PROLOGUE}<(?:!doctype html|html|head|body|div|p)[\s>]", re.I | re.S)
_CDA = re.compile(rf"{_PROLOGUE}<(?:\w+:)?ClinicalDocument[\s>]", re.S)
#: Senders put the names that this leaves out on UTF-8 and on Windows-1252 alike.
_CHARSET = re.compile(
    r"""(?i)charset=["']?+(?!utf|(?:us-)?ascii|iso-8859-1\b|latin-?1\b)([\w-]+)"""
)
_DECLARES = re.compile(_CHARSET.pattern.replace("charset", "(?:charset|encoding)"))
_IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\x00", b"MM\x00*", b"GIF8")


def text_of(content: bytes, media_type: str = "", encoding: str | None = None) -> str:
    if content.startswith(b"PK\x03\x04"):
        return text_of_docx(content, text_of)
    if content.lstrip().startswith(b"%PDF-"):
        return text_of_pdf(content)
    if content.startswith(_IMAGES):
        raise NoteError("not text: it is an image. Run OCR on it first")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise NoteError("not text: an old or encrypted Office file. Save it as DOCX")
    head = content[:1024].decode("latin-1")
    if is_cda(head):
        return narrative_of(tree_of(markup_of(content, encoding)))
    if _is_html(head, media_type) and not _CHARSET.search(media_type):
        return text_of_html(markup_of(content, encoding))
    return plain(characters_of(content, media_type, encoding), media_type)


def plain(text: str, media_type: str = "") -> str:
    """Tables and messages hold markup too."""
    if text.lstrip().startswith("{\\rtf"):
        return text_of_rtf(text)
    if is_cda(text):
        return narrative_of(tree_of(text))
    return text_of_html(text) if _is_html(text, media_type) else text


def _is_html(start: str, media_type: str) -> bool:
    # A plain note may well start with a tag, and its offsets must stay those of its file.
    return "html" in media_type or bool(_HTML.match(start) and not media_type.startswith(PLAIN))


def markup_of(content: bytes, encoding: str | None = None) -> bytes | str:
    """Bytes that declare their encoding are left to the parser."""
    declares = not encoding and _DECLARES.search(content[:1024].decode("latin-1"))
    return content if declares else characters_of(content, encoding=encoding)


def is_cda(text: str) -> bool:
    return bool(_CDA.match(text))


def characters_of(content: bytes, media_type: str = "", encoding: str | None = None) -> str:
    named = _CHARSET.search(media_type)
    try:
        return decoded(content, encoding or (named and named[1]))
    except UnicodeDecodeError as error:
        raise NoteError(not_text(error)) from None
    except LookupError:
        raise NoteError("its media type names an encoding that is not known") from None


def of_base64(data: str) -> bytes:
    try:
        return base64.b64decode("".join(data.split()) + "==", altchars="-_")
    except (binascii.Error, ValueError):
        raise NoteError("its attachment is not base64") from None
