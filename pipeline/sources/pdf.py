"""The text layer of a PDF."""

import io
import logging
from typing import Any

from notecoder.extraction.note import MAX_CHARACTERS, NoteError

MAX_PAGES = 2000
#: A page with an image this large, and no more text than a fax's header, is a scan.
_SCAN_PIXELS, _HEADER_CHARACTERS = 400_000, 100
_FORMS_DEEP = 4
_SCAN = "a scan, with no text layer. Run OCR on it first"

# Its warnings quote what they could not parse.
logging.getLogger("pypdf").setLevel(logging.CRITICAL + 1)


def text_of_pdf(content: bytes) -> str:
    from pypdf import PdfReader

    try:
        reader = PdfReader(io.BytesIO(content))
        if reader.is_encrypted and not reader.decrypt(""):
            raise NoteError("a PDF that needs a password")
        if len(reader.pages) > MAX_PAGES:
            raise NoteError(f"too long: the limit is {MAX_PAGES:,} pages")
        pages, size = [], 0
        for number, page in enumerate(reader.pages, 1):
            text = page.extract_text().strip()
            if len(text) < _HEADER_CHARACTERS and _has_large_image(page, _FORMS_DEEP):
                raise NoteError(f"page {number} of the PDF is {_SCAN}")
            if (size := size + len(text)) > MAX_CHARACTERS:
                raise NoteError(f"too long: the limit is {MAX_CHARACTERS:,} characters")
            pages.append(text)
    except NoteError:
        raise
    except Exception:  # pypdf fails in many ways, and its messages can quote the file
        raise NoteError("a PDF that is damaged") from None
    if not size:
        raise NoteError(f"the PDF is empty or {_SCAN}")
    return "\n".join(pages)


def _has_large_image(holder: Any, depth: int) -> bool:
    if "/Resources" not in holder or "/XObject" not in holder["/Resources"]:
        return False
    objects = [each.get_object() for each in holder["/Resources"]["/XObject"].values()]
    return any(
        each["/Width"] * each["/Height"] >= _SCAN_PIXELS
        if each.get("/Subtype") == "/Image"
        else depth > 0 and _has_large_image(each, depth - 1)
        for each in objects
    )
