"""The text of a DOCX file's body, with tracked changes accepted."""

import io
import zipfile
import zlib
from xml.etree.ElementTree import Element

from notecoder.extraction.note import NoteError
from notecoder.sources.found import NoNotesError
from notecoder.sources.layout import Lines
from notecoder.sources.xml_trees import tree_of

_BODY = "word/document.xml"
_MAX_BODY_BYTES = 64 << 20
#: A fallback repeats a text box's content for old readers.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr"}
#: By their places in the font Symbol. Dropping the first would make micrograms grams.
_SYMBOLS = {"6D": "µ", "B0": "°", "B1": "±", "A3": "≤", "B3": "≥", "B4": "×", "AD": "↑", "AF": "↓"}
_CHARACTERS = {"tab": " ", "noBreakHyphen": "-"}


def text_of_docx(content: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive, archive.open(_BODY) as member:
            body = member.read(_MAX_BODY_BYTES + 1)
    except KeyError:
        raise NoNotesError("not text: a zip file, but no Word document") from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise NoteError("a damaged or encrypted zip or Office file") from None
    if len(body) > _MAX_BODY_BYTES:
        raise NoteError(f"too long: it unpacks to more than {_MAX_BODY_BYTES >> 20} MB")
    lines = Lines()
    _write(tree_of(body), lines)
    return lines.text()


def _write(element: Element, lines: Lines) -> None:
    tag = element.tag
    if tag in _UNSEEN or (tag == "r" and _is_on(element, "strike", "dstrike", "vanish")):
        return
    _start(element, lines)
    for child in element:
        _write(child, lines)
    if tag in ("p", "br", "cr"):
        lines.end_line()
    elif tag == "tr":
        lines.end_row()


def _start(element: Element, lines: Lines) -> None:
    tag = element.tag
    if tag == "t" or tag in _CHARACTERS:
        lines.write(_CHARACTERS.get(tag, element.text or ""))
    elif tag == "sym":
        is_known = element.get("font") == "Symbol"
        lines.write(_SYMBOLS.get(element.get("char", "")[-2:].upper() * is_known, "\ufffd"))
    elif tag == "r" and element.find("rPr/vertAlign[@val='superscript']") is not None:
        lines.write("^" if "".join(element.itertext()).isdecimal() else "")
    elif tag == "p" and element.find("pPr/numPr") is not None:
        lines.start_item()
    elif tag == "p" and element.find("r") is None:
        lines.end_paragraph()
    elif start := {"tr": lines.start_row, "tc": lines.start_cell}.get(tag):
        start()


def _is_on(run: Element, *styles: str) -> bool:
    found = (run.find(f"rPr/{style}") for style in styles)
    return any(each is not None and each.get("val") not in ("0", "false") for each in found)
