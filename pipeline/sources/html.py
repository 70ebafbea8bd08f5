"""An HTML page's text, as a reader sees it."""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from notecoder.extraction.note import NoteError
from notecoder.sources.layout import Lines

#: As deep as a browser lets elements nest.
MAX_DEPTH = 512
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "hr", "pre"}
_LINES = {"div", "br", "ul", "ol", "dl", "dt", "dd", "caption", "blockquote", "header", "footer"}
#: Struck-out text was withdrawn by its author.
_UNSEEN = {"script", "style", "title", "template", "del", "s", "strike"}
_UNSEEN_STYLE = re.compile(r"display\s*:\s*none|line-through", re.IGNORECASE)


def text_of_html(html: str | bytes) -> str:
    """Bytes are read in the encoding that they declare."""
    lines, root = Lines(), LexborHTMLParser(html, encoding=True).root
    if root is not None:
        _write(root, lines, verbatim=False, depth=0)
    return lines.text()


def _write(node: LexborNode, lines: Lines, verbatim: bool, depth: int) -> None:
    tag, given = node.tag or "", node.attributes
    if tag in _UNSEEN or "hidden" in given or _UNSEEN_STYLE.search(given.get("style") or ""):
        return
    if depth > MAX_DEPTH:
        raise NoteError(f"elements nest more than {MAX_DEPTH} deep")
    _open(tag, given, lines)
    verbatim |= tag == "pre"
    for child in node.iter(include_text=True):
        if child.is_text_node:
            lines.write(child.text_content or "", verbatim)
        elif child.is_element_node:
            _write(child, lines, verbatim, depth + 1)
    if end := {"tr": lines.end_row, "table": lines.end_table}.get(tag):
        end()
    _break_at(tag, lines)


def _open(tag: str, given: Mapping[str, str | None], lines: Lines) -> None:
    if tag == "input" and given.get("type") in ("checkbox", "radio"):
        lines.write("[x] " if "checked" in given else "[ ] ")
    elif tag in ("td", "th"):
        lines.start_cell(is_heading=tag == "th")
    elif start := {"tr": lines.start_row, "li": lines.start_item}.get(tag):
        start()
    elif tag == "sup":
        lines.write("^")  # or 10<sup>9</sup> would read 109
    _break_at(tag, lines)


def _break_at(tag: str, lines: Lines) -> None:
    if tag in _PARAGRAPHS:
        lines.end_paragraph()
    elif tag in _LINES:
        lines.end_line()
