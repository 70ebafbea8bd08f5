"""The few CSS properties that change what an HTML page says."""

import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from notecoder.extraction.note import NoteError

#: Each rule is a search of the page.
MAX_RULES = 5000
_PROPERTIES = {
    **{name: name for name in ("display", "visibility", "mso-hide", "text-decoration")},
    "text-decoration-line": "text-decoration",
    "font-family": "font",
    "font": "font",
}
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_ON_SCREEN = re.compile(r"@media\s+(?:only\s+)?(?:screen|all)(?:\s*,\s*\w+)*")
_FONT_SIZE = re.compile(r"^[^,'\"]*\d[\w%]*\s+(?=[^,\s])")
_INLINE = (1_000_000, 0, 0)
#: Whether it is important, its selector's specificity, its place in the sheet, and its value.
_Declared = tuple[bool, tuple[int, ...], int, str]


class Styles:
    def __init__(self, page: LexborHTMLParser) -> None:
        self._declared: dict[int, dict[str, _Declared]] = defaultdict(dict)
        sheets = [e.text() for e in page.css("style") if e.attributes.get("media") != "print"]
        rules = (rule for sheet in sheets for rule in _rules(sheet))
        for place, (selector, block) in enumerate(rules):
            if place == MAX_RULES:
                raise NoteError(f"its style sheets have more than {MAX_RULES:,} rules for text")
            try:
                nodes = page.css(selector)
            except SelectolaxError:
                continue  # as a browser does
            marks = ("#", r"[.\[:]", r"(?:^|[\s>+~])[A-Za-z]")
            specificity = tuple(len(re.findall(mark, selector)) for mark in marks)
            for node in nodes:
                _declare(self._declared[node.mem_id], block, specificity, place)

    def of(self, node: LexborNode) -> dict[str, str]:
        """Without what it inherits."""
        declared = dict(self._declared.get(node.mem_id, {}))
        _declare(declared, _block(node.attributes.get("style") or ""), _INLINE, 0)
        return {name: each[-1] for name, each in declared.items()}


def first_font(fonts: str) -> str:
    return fonts.partition(",")[0].strip(" '\"")


def _declare(
    declared: dict[str, _Declared], block: dict[str, str], specificity: tuple[int, ...], place: int
) -> None:
    for name, given in block.items():
        value, important, _ = given.partition("!")
        new = (bool(important), specificity, place, value.strip())
        declared[name] = max(declared.get(name, new), new)


def _block(text: str) -> dict[str, str]:
    block = {}
    for declaration in text.lower().split(";"):
        name, _, value = map(str.strip, declaration.partition(":"))
        if name in _PROPERTIES:
            block[_PROPERTIES[name]] = _FONT_SIZE.sub("", value[:200]) if name == "font" else value
    return block


def _rules(sheet: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Rules for print, or for some widths only, are left out."""
    opened: list[tuple[str, bool]] = []
    pieces = re.split("([{}])", _COMMENT.sub("", sheet))
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            is_met = not opened or (opened[-1][1] and bool(_ON_SCREEN.fullmatch(opened[-1][0])))
            opened.append((text.rpartition(";")[2].strip(), is_met))
        elif opened:
            selectors, is_met = opened.pop()
            if is_met and not selectors.startswith("@") and (block := _block(text)):
                each = [selectors] if "(" in selectors else selectors.split(",")
                yield from ((one.strip(), block) for one in each if one.strip())
