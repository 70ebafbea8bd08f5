"""An RTF document's text, as a reader sees it. striprtf has no notion of fonts or hidden text."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from striprtf.striprtf import charset_map, destinations, specialchars

from notecoder.extraction.note import NoteError
from notecoder.sources.fonts import is_symbolic, shown
from notecoder.sources.rtf_tables import Page

MAX_DEPTH = 500
_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|(?P<bytes>(?:\\'[0-9a-fA-F]{2}[\r\n]*)++)"
    r"|\\(?P<sign>.)|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
#: Hidden, struck out, or a tracked deletion.
_UNSEEN = ("v", "strike", "striked", "deleted")
_READ = {"field", "fldrslt", "listtext", "pntext", "shp", "shpinst", "shptxt", "nesttableprops"}
_READ |= {"fonttbl", "fldinst", "formfield", "ffres", "ffdefres"}
_BREAKS = ("par", "line", "sect", "page", "\n", "\r")
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL (\d{2,5}) \\f "([^"]*)"')
_UNSET = 25  # a check box that is as its default has it


@dataclass(slots=True)
class _Group:
    font: int | None = None
    destination: str = ""
    unseen: frozenset[str] = frozenset()
    is_raised: bool = False
    is_skipped: bool = False
    is_field: bool = False
    #: How many characters follow a Unicode one, for readers that lack it.
    fallback: int = 1


def text_of_rtf(text: str) -> str:
    reader = _Reader()
    for token in _tokens(text):
        reader.take(token)
        if not reader.groups[1:] and token["brace"]:
            break
    else:
        raise NoteError("an RTF file that is damaged or cut short")
    # RTF spells an emoji as two halves.
    return reader.page.text().encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _tokens(text: str) -> Iterator[re.Match[str]]:
    place = 0
    while token := _TOKEN.search(text, place):
        place = token.end() + (max(int(token["number"] or 0), 0) if token["word"] == "bin" else 0)
        yield token


class _Reader:
    def __init__(self) -> None:
        self.page, self.groups = Page(), [_Group()]
        self._names: dict[int | None, str] = {}
        self._encodings: dict[int | None, str] = {}
        #: The last number that each of the document's and a form field's settings had.
        self._settings: dict[str, int] = {}
        self._to_skip, self._is_optional = 0, False
        #: That of the open field, until its result shows some text.
        self._instruction = ""

    def take(self, token: re.Match[str]) -> None:
        group = self.groups[-1]
        if token["brace"]:
            self._to_skip, self._is_optional = 0, False
            self._open() if token["brace"] == "{" else self._close()
        elif group.is_skipped:
            return
        elif token["sign"] == "*":
            self._is_optional = True
        elif word := token["word"] or token["sign"]:
            self._to_skip = 0
            self._obey(word, int(token["number"] or 1), group)
        elif token["bytes"]:
            self._write(self._decoded(bytes.fromhex(token["bytes"].replace("\\'", ""))))
        else:
            text, self._to_skip = token["text"][self._to_skip :], 0
            self._write(text)

    def _open(self) -> None:
        if len(self.groups) > MAX_DEPTH:
            raise NoteError(f"its groups nest more than {MAX_DEPTH} deep")
        self.groups.append(replace(self.groups[-1]))

    def _close(self) -> None:
        closed = self.groups.pop()
        if closed.is_field and not self.groups[-1].is_field:
            # Word writes an inserted symbol as a field with an empty result.
            if (symbol := _SYMBOL_FIELD.match(self._instruction)) and not closed.unseen:
                self.page.write(shown(chr(int(symbol[1])), symbol[2]))
            self._instruction = ""
        elif closed.destination == "formfield" != self.groups[-1].destination:
            kind, state, default = (
                self._settings.pop(n, 0) for n in ("fftype", "ffres", "ffdefres")
            )
            if kind == 1 and not closed.unseen:
                self.page.write("[x] " if (default if state == _UNSET else state) else "[ ] ")

    def _obey(self, word: str, number: int, group: _Group) -> None:
        is_optional, self._is_optional = self._is_optional, False
        if word not in _READ and (is_optional or word in destinations or word == "nonesttables"):
            group.is_skipped = True
        elif word in ("fonttbl", "fldinst", "formfield", "shpinst", "shptxt"):
            group.destination = "" if word == "shptxt" else word
        elif word in ("ansicpg", "deff", "fftype", "ffres", "ffdefres"):
            self._settings[word] = number
        elif word == "fcharset" and number > 2:
            self._encodings[group.font] = charset_map.get(number, "")
        elif word == "u":
            self._write(chr(number % 0x10000))
            self._to_skip = group.fallback
        elif word in _BREAKS:
            if not group.destination and "v" not in group.unseen:
                self.page.write("\n")
        elif not self.page.obeys(word, number):
            _format(word, number, group)
            if word in specialchars:
                self._write(specialchars[word].replace("\xad", "").replace("\u2011", "-"))

    def _font(self) -> int | None:
        font = self.groups[-1].font
        return self._settings.get("deff") if font is None else font

    def _font_name(self) -> str:
        return self._names.get(self._font(), "").partition(";")[0].strip()

    def _decoded(self, content: bytes) -> str:
        content, self._to_skip = content[self._to_skip :], max(self._to_skip - len(content), 0)
        if is_symbolic(self._font_name()):
            return content.decode("latin-1")
        name = self._encodings.get(self._font()) or f"cp{self._settings.get('ansicpg', 1252)}"
        try:
            return codecs.decode(content, name, "replace")
        except LookupError:
            return content.decode("cp1252", "replace")

    def _write(self, text: str) -> None:
        group = self.groups[-1]
        if group.destination == "fonttbl":
            self._names[group.font] = (self._names.get(group.font, "") + text)[:100]
        elif group.destination == "fldinst":
            self._instruction = (self._instruction + text)[:200]
        elif text and not (group.destination or group.unseen):
            self._instruction = ""
            mark = "^" * (group.is_raised and text.strip().isdecimal())
            self.page.write(mark + shown(text, self._font_name()))


def _format(word: str, number: int, group: _Group) -> None:
    if word == "plain":
        group.font, group.unseen, group.is_raised = None, frozenset(), False
    elif word in _UNSEEN:
        group.unseen = group.unseen | {word} if number else group.unseen - {word}
    elif word in ("super", "sub", "nosupersub"):
        group.is_raised = word == "super" and bool(number)
    elif word == "f":
        group.font = number
    elif word == "uc":
        group.fallback = max(number, 0)
    elif word == "field":
        group.is_field = True
