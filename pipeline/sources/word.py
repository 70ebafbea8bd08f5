"""The text of a DOCX file's body, with tracked changes accepted."""

import email
import email.policy
import io
import posixpath
import zipfile
import zlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from notecoder.extraction.note import NoteError
from notecoder.sources.fonts import PRIVATE, is_symbolic, shown
from notecoder.sources.found import NoNotesError
from notecoder.sources.grids import Cell, span_of, write_table
from notecoder.sources.layout import Lines
from notecoder.sources.word_styles import Look, WordStyles, is_on, value_at
from notecoder.sources.xml_trees import tree_of

_BODY, _STYLES, _RELATIONS = "word/document.xml", "word/styles.xml", "word/_rels/document.xml.rels"
_MAX_BYTES, _MAX_NESTING = 64 << 20, 3
#: A fallback repeats a text box's content for old readers.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr"}
_CHARACTERS = {"tab": " ", "noBreakHyphen": "-"}
#: Gives the text of a document that lies inside this one, from its bytes and media type.
TextOf = Callable[[bytes, str], str]


class _Inherited(NamedTuple):
    #: Those of the table that is open.
    rows: list[list[Cell]]
    is_head: bool = False
    paragraph_style: str = ""
    look: Look = Look()
    is_placeholder: bool = False


def text_of_docx(content: bytes, text_of: TextOf) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if _BODY not in archive.namelist():
                raise NoNotesError("not text: a zip file, but no Word document")
            return _Package(archive, text_of).text()
    except KeyError:
        raise NoteError("a Word file that lacks a part of its text") from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise NoteError("a damaged or encrypted zip or Office file") from None


class _Package:
    def __init__(self, archive: zipfile.ZipFile, text_of: TextOf) -> None:
        self._archive, self._text_of, self._room = archive, text_of, _MAX_BYTES
        self._depth = 0

    def text(self) -> str:
        lines = Lines()
        self._write(tree_of(self._part(_BODY)), lines, _Inherited([]))
        return lines.text()

    def _part(self, name: str) -> bytes:
        with self._archive.open(name) as member:
            content = member.read(self._room + 1)
        self._room -= len(content)
        if self._room < 0:
            raise NoteError(f"too long: it unpacks to more than {_MAX_BYTES >> 20} MB")
        return content

    @cached_property
    def _styles(self) -> WordStyles:
        has_styles = _STYLES in self._archive.namelist()
        return WordStyles(tree_of(self._part(_STYLES)) if has_styles else Element("styles"))

    @cached_property
    def _targets(self) -> dict[str | None, str]:
        return {each.get("Id"): each.get("Target", "") for each in tree_of(self._part(_RELATIONS))}

    def _write(self, element: Element, lines: Lines, own: _Inherited) -> None:
        tag = element.tag
        if tag in _UNSEEN or (tag == "tr" and element.find("trPr/del") is not None):
            return
        own = self._under(element, own)
        if tag == "r" and (own.is_placeholder or not own.look.is_read):
            return
        if tag == "tr":
            skipped = value_at(element, "trPr/gridBefore").lstrip("0")
            own.rows.append([Cell(Lines(), own.is_head, span_of(skipped))] if skipped else [])
        elif tag == "tc" and own.rows:
            lines, merge = Lines(), element.find("tcPr/vMerge")
            continues = merge is not None and merge.get("val") != "restart"
            columns = span_of(value_at(element, "tcPr/gridSpan"))
            own.rows[-1].append(Cell(lines, own.is_head, columns, continues=continues))
        elif tag == "altChunk":
            lines.write_lines(self._embedded(self._targets[element.get("id")]))
        else:
            _start(element, lines, own.look)
        for child in element:
            self._write(child, lines, own)
        if tag == "p":
            lines.end_item()
        elif tag in ("br", "cr"):
            lines.end_line()
        elif tag == "tbl":
            write_table(own.rows, lines)

    def _under(self, element: Element, outer: _Inherited) -> _Inherited:
        match element.tag:
            case "tbl":
                return outer._replace(rows=[])
            case "tr":
                return outer._replace(is_head=is_on(element.find("trPr/tblHeader")))
            case "p":
                return outer._replace(paragraph_style=value_at(element, "pPr/pStyle"))
            case "r":
                return outer._replace(look=self._styles.look_of(element, outer.paragraph_style))
            case "sdt":
                return outer._replace(is_placeholder=is_on(element.find("sdtPr/showingPlcHdr")))
        return outer

    def _embedded(self, target: str) -> str:
        content = self._part(posixpath.normpath(posixpath.join("/word", target)).lstrip("/"))
        suffix = target.rpartition(".")[2].lower()
        if suffix in ("mht", "mhtml"):
            message = email.message_from_bytes(content, policy=email.policy.default)
            if (page := message.get_body(("html", "plain"))) is None:
                raise NoteError("a Word file that holds a web archive with no page")
            return self._text_of(page.get_content().encode(), page.get_content_type())
        if content.startswith(b"PK"):
            return self._inner_docx(content)
        return self._text_of(content, "text/html" if "htm" in suffix else "")

    def _inner_docx(self, content: bytes) -> str:
        """It shares this file's limit, so that nesting cannot multiply it."""
        if self._depth == _MAX_NESTING:
            raise NoteError(f"Word files lie more than {_MAX_NESTING} deep in each other")
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            inner = _Package(archive, self._text_of)
            inner._room, inner._depth = self._room, self._depth + 1
            text = inner.text()
        self._room = inner._room
        return text


def _start(element: Element, lines: Lines, look: Look) -> None:
    tag = element.tag
    if tag == "t" or tag in _CHARACTERS:
        lines.write(_CHARACTERS.get(tag) or shown(element.text or "", look.font))
    elif tag == "sym":
        font, place = element.get("font", ""), int(element.get("char", "0")[-2:], 16)
        lines.write(shown(chr(PRIVATE + place), font) if is_symbolic(font) else "\ufffd")
    elif tag == "checkBox":
        state = element.find("checked")
        lines.write(
            "[x] " if is_on(element.find("default") if state is None else state) else "[ ] "
        )
    elif tag == "ddList":
        chosen = int(value_at(element, "result") or value_at(element, "default") or 0)
        for entry in element.findall("listEntry")[chosen : chosen + 1]:
            lines.write(entry.get("val", ""))
    elif tag == "r" and look.is_raised:
        lines.write("^" if "".join(element.itertext()).isdecimal() else "")
    elif tag == "p" and element.find("pPr/numPr") is not None:
        lines.start_item()
    elif tag == "p" and element.find(".//r") is None:
        lines.end_paragraph()
