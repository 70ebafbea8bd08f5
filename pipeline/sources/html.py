"""An HTML page's text, as a reader sees it."""

import re
from collections.abc import Iterable
from html.parser import HTMLParser

from notecoder.notes.note import NoteError
from notecoder.sources.layout import Lines

_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "hr", "pre"}
_LINES = {"div", "br", "ul", "ol", "dl", "dt", "dd", "caption", "blockquote", "header", "footer"}
#: Struck-out text was withdrawn by its author.
_UNSEEN = {"script", "style", "title", "template", "del", "s", "strike"}
_NO_END_TAG = {"br", "hr", "img", "input", "meta", "link", "col", "area", "base", "wbr"}
_UNSEEN_STYLE = re.compile(r"display\s*:\s*none|line-through", re.IGNORECASE)


class _Html(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines = Lines()
        self._unseen: str | None = None
        self._depth = self._verbatim = 0

    def handle_starttag(self, tag: str, attrs: Iterable[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        is_unseen = tag in _UNSEEN or "hidden" in given
        if self._unseen:
            self._depth += tag == self._unseen
        elif tag not in _NO_END_TAG and (
            is_unseen or _UNSEEN_STYLE.search(given.get("style") or "")
        ):
            self._unseen, self._depth = tag, 1
        elif tag == "input" and given.get("type") in ("checkbox", "radio"):
            self.lines.write("[x] " if "checked" in given else "[ ] ")
        elif tag in ("td", "th"):
            self.lines.start_cell(is_heading=tag == "th")
        elif start := {"tr": self.lines.start_row, "li": self.lines.start_item}.get(tag):
            start()
        elif tag == "sup":
            self.lines.write("^")  # or 10<sup>9</sup> would read 109
        else:
            self._verbatim += tag == "pre"
            self._break_at(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            self._depth -= tag == self._unseen
            self._unseen = self._unseen if self._depth else None
            return
        if end := {"tr": self.lines.end_row, "table": self.lines.end_table}.get(tag):
            end()
        self._verbatim -= tag == "pre" and self._verbatim > 0
        self._break_at(tag)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.lines.write(data, verbatim=bool(self._verbatim))

    def close(self) -> None:
        super().close()
        if self._unseen:
            raise NoteError("malformed HTML: a hidden or struck-out element is never closed")

    def _break_at(self, tag: str) -> None:
        if tag in _PARAGRAPHS:
            self.lines.end_paragraph()
        elif tag in _LINES:
            self.lines.end_line()


def text_of_html(html: str) -> str:
    parser = _Html()
    parser.feed(html)
    parser.close()
    return parser.lines.text()
