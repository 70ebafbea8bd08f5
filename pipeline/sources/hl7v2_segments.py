"""The segments of an HL7 v2 message, with their fields and escapes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

_ESCAPES = r"[FSRETHN]|\.(?:br|sp|fi|nf|in|ti|sk|ce) ?[+-]?\d*"
_BYTES = "X(?:[0-9A-Fa-f]{2})+"


class Segment:
    def __init__(self, line: str, marks: str = "|^~\\&", encoding: str = "utf-8") -> None:
        self._marks, self._encoding = marks, encoding
        self._fields = line.split(marks[0])
        self.name = self._fields[0]
        if self.name == "MSH":
            self._fields.insert(1, marks[0])
        self._repeats: dict[int, list[str]] = {}

    def repeats(self, field: int) -> list[str]:
        if field not in self._repeats:
            text = self._fields[field] if field < len(self._fields) else ""
            self._repeats[field] = text.split(self._marks[2])
        return self._repeats[field]

    def get(self, field: int, component: int = 1, part: int = 1, repeat: int = 0) -> str:
        value = self.repeats(field)[repeat]
        for mark, place in ((self._marks[1], component), (self._marks[4], part)):
            pieces = value.split(mark)
            value = pieces[place - 1] if place <= len(pieces) else ""
        return "" if value == '""' else self._unescaped(value).strip()

    def lines(self, field: int) -> str:
        """Senders leave ^ and & unescaped in text, so it is not split at them."""
        return "\n".join(self._unescaped(each) for each in self.repeats(field) if each != '""')

    def _unescaped(self, text: str) -> str:
        if self._marks[3] not in text:
            return text
        named = dict(zip("FSRET", self._marks, strict=True)) | {"H": "", "N": ""}

        def meaning(found: re.Match[str]) -> str:
            if found[1] is None:
                return self._decoded(bytes.fromhex(re.sub("[^0-9A-Fa-f]", "", found[0])))
            return named.get(found[1], "\n" if found[1][1:3] in ("br", "sp", "ce") else " ")

        mark = re.escape(self._marks[3])
        # A character's bytes may each have an escape of their own.
        return re.sub(f"{mark}({_ESCAPES}){mark}|(?:{mark}{_BYTES}{mark})+", meaning, text)

    def _decoded(self, content: bytes) -> str:
        with suppress(UnicodeDecodeError, LookupError):
            return content.decode(self._encoding)
        return content.decode("cp1252", "replace")


def segments_of(message: Sequence[str], marks: str) -> list[Segment]:
    part = re.fullmatch(r"8859/(\d\d?)", Segment(message[0], marks).get(18))
    # Senders put the name of Latin-1 on Windows-1252.
    encoding = "utf-8" if not part else "cp1252" if part[1] == "1" else f"iso8859-{part[1]}"
    return [Segment(line, marks, encoding) for line in _joined(message)]


def _joined(message: Sequence[str]) -> Iterator[str]:
    """An ADD segment holds the rest of the segment before it."""
    pieces = [message[0]]
    for line in message[1:]:
        if line.startswith("ADD"):
            pieces.append(line[4:])
        else:
            yield "".join(pieces)
            pieces = [line]
    yield "".join(pieces)
