"""HL7 v2 messages: a note for each MDM, and for each order of an ORU."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

from notecoder.extraction.note import NoteError
from notecoder.fhir.links import Identifier, system_of
from notecoder.sources.dates import day_of_stamp, version_of_stamp
from notecoder.sources.documents import MAX_BYTES, of_base64, plain, text_of
from notecoder.sources.found import Found, Status, filled

START = re.compile(r"[\s\x0b\ufeff]*(?:MSH|FHS|BHS)[^\w\s][^\w\s]{4}")
#: TXA-17, table 0271: every status before a signature.
_UNSIGNED = {"DI", "DO", "IN", "IP", "PA"}
#: TXA-19, table 0273.
_AVAILABILITY = {"CA": Status.IN_ERROR, "OB": Status.SUPERSEDED}
#: OBR-25, table 0123. The others come before a final result.
_RESULTS = {"": Status.FINAL, "F": Status.FINAL, "C": Status.AMENDED, "X": Status.IN_ERROR}
_TEXT_TYPES = ("TX", "FT", "ST", "ED")
#: OBX-11: deleted, or posted for the wrong patient.
_WITHDRAWN = ("D", "W")
_SEGMENT = re.compile(r"[A-Z][A-Z0-9]{2}(?:[^\w\s]|$)")


class _Segment:
    def __init__(self, line: str, marks: str) -> None:
        self._marks = marks
        self._fields = line.split(marks[0])
        self.name = self._fields[0]
        if self.name == "MSH":
            self._fields.insert(1, marks[0])

    def repeats(self, field: int) -> list[str]:
        return self._fields[field].split(self._marks[2]) if field < len(self._fields) else [""]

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
        named = dict(zip("FSRET", self._marks, strict=True)) | {"H": "", "N": ""}

        def meaning(found: re.Match[str]) -> str:
            if found[1][0] == "X":
                return bytes.fromhex(found[1][1:]).decode("utf-8", "replace")
            return named.get(found[1], "\n" if found[1][1:3] in ("br", "sp", "ce") else " ")

        mark = re.escape(self._marks[3])
        kinds = r"[FSRETHN]|X(?:[0-9A-Fa-f]{2})+|\.(?:br|sp|fi|nf|in|ti|sk|ce) ?[+-]?\d*"
        return re.sub(f"{mark}({kinds}){mark}", meaning, text)


def notes_of_messages(lines: Iterable[str], place: str) -> Iterator[Found]:
    for number, message in enumerate(_messages(lines), 1):
        where = f"{place}, message {number}"
        marks = message[0][3:8]
        if len(set(marks)) < 5 or not all(map(_SEGMENT.match, message)):
            fault = "malformed: a line is no segment. A line break in a field must be escaped"
            yield Found(place=where, fault=fault)
            continue
        segments = [_Segment(line, marks) for line in message]
        kind = segments[0].get(9)
        if kind == "MDM":
            yield filled(where, partial(_fill_document, segments=segments))
        elif kind == "ORU":
            for order in _orders(segments):
                yield filled(where, partial(_fill_result, segments=order))
        else:
            yield Found(place=where)


def _messages(lines: Iterable[str]) -> Iterator[list[str]]:
    message: list[str] = []
    size = 0
    for line in lines:
        line = line.strip("\r\n\x0b\x1c\x1a\ufeff").lstrip()
        if line.startswith("MSH"):
            yield from [message] if message else []
            message, size = [line], 0
        elif message and line and line[:3] not in ("FHS", "BHS", "BTS", "FTS"):
            message.append(line)
        if (size := size + len(line)) > 2 * MAX_BYTES:
            raise NoteError(f"too long: the limit for a message is {2 * MAX_BYTES >> 20} MB")
    yield from [message] if message else []


def _orders(segments: list[_Segment]) -> Iterable[list[_Segment]]:
    """Each with the header and its own patient. One message can hold several patients."""
    orders: dict[tuple[int, str], list[_Segment]] = {}
    context: list[_Segment] = []
    current: list[_Segment] = []
    patients = 0
    for segment in segments[1:]:
        if segment.name == "PID":
            context, current, patients = [segment], [], patients + 1
        elif segment.name == "PV1":
            context.append(segment)
        elif segment.name == "OBR":
            number = f"{segment.get(3) or segment.get(2)} {segment.get(4)}"
            current = orders.setdefault((patients, number), [segments[0], *context])
        current.append(segment)
    return orders.values() or [segments]


def _first(segments: list[_Segment], name: str) -> _Segment:
    return next((each for each in segments if each.name == name), _Segment(name, "|^~\\&"))


def _fill_document(found: Found, segments: list[_Segment]) -> None:
    header, document = segments[0], _first(segments, "TXA")
    event = header.get(9, 2)
    # Some senders put the number in a later component.
    found.id = document.get(12) or document.get(12, 3)
    if event in ("T09", "T10"):
        found.replaces = document.get(13) or document.get(13, 3) or None
    found.status = _AVAILABILITY.get(document.get(19), Status.FINAL)
    if event == "T11":
        found.status = Status.IN_ERROR
    elif found.status is Status.FINAL and document.get(17) in _UNSIGNED:
        found.status = Status.DRAFT
    elif found.status is Status.FINAL and event in ("T07", "T08", "T09", "T10"):
        found.status = Status.AMENDED
    found.version = version_of_stamp(header.get(7))
    found.date = day_of_stamp(document.get(4) or document.get(6))
    _fill_rest(found, segments)


def _fill_result(found: Found, segments: list[_Segment]) -> None:
    order = _first(segments, "OBR")
    found.id = order.get(3) or order.get(2)
    # Each test of an order may be reported in a message of its own.
    found.id += f"-{order.get(4)}" if found.id and order.get(4) else ""
    statuses = {_RESULTS.get(s.get(25), Status.DRAFT) for s in segments if s.name == "OBR"}
    ranked = (Status.DRAFT, Status.AMENDED, Status.FINAL, Status.IN_ERROR)
    found.status = next((each for each in ranked if each in statuses), Status.FINAL)
    found.version = version_of_stamp(order.get(22) or segments[0].get(7))
    found.date = day_of_stamp(order.get(7))
    _fill_rest(found, segments[segments.index(order) :] if order in segments else [], segments)


def _fill_rest(found: Found, body: list[_Segment], whole: list[_Segment] | None = None) -> None:
    found.patient = _identifier(_first(whole or body, "PID"), 3)
    found.encounter = _identifier(_first(whole or body, "PV1"), 19)
    found.text = _narrative(body) or None
    states = [each.get(11) for each in body if each.name == "OBX" and each.get(2) in _TEXT_TYPES]
    if states and all(each in _WITHDRAWN for each in states):
        found.status = Status.IN_ERROR
    if not found.id:
        found.name_by_content("message")


def _identifier(segment: _Segment, field: int) -> str | None:
    """The medical record number, or else the first that is no social security number."""
    repeats = [at for at in range(len(segment.repeats(field))) if segment.get(field, 1, 1, at)]
    kinds = {at: segment.get(field, 5, 1, at) for at in repeats}
    usable = [at for at in repeats if kinds[at] not in ("SS", "SSN")]
    if (at := min(usable, key=lambda at: kinds[at] not in ("MR", "MRN"), default=None)) is None:
        return None
    authority = segment.get(field, 4, 2, at) or segment.get(field, 4, 1, at)
    return str(Identifier(system_of(authority), segment.get(field, 1, 1, at)))


def _narrative(segments: list[_Segment]) -> str:
    def is_text(segment: _Segment) -> bool:
        return segment.get(2) in _TEXT_TYPES and segment.get(11) not in _WITHDRAWN

    parts = [s for s in segments if s.name == "NTE" or (s.name == "OBX" and is_text(s))]
    runs = [
        (name, text)
        for (name, _), run in groupby(
            parts, lambda s: (s.name == "OBX" and s.get(3, 2), s.name == "OBX" and s.get(3))
        )
        if (text := _text_of_run(list(run)).strip())
    ]
    # Where the observations have several names, each is a heading.
    is_labelled = len({name for name, _ in runs if name}) > 1
    return "\n\n".join(f"{name}:\n{text}" if name and is_labelled else text for name, text in runs)


def _text_of_run(run: list[_Segment]) -> str:
    if run[0].name == "NTE":
        return "\n".join(each.lines(3) for each in run)
    text = plain("\n".join(each.lines(5) for each in run if each.get(2) != "ED"))
    if not (attached := [each for each in run if each.get(2) == "ED" and each.get(5, 5)]):
        return text
    # A long attachment is cut over several segments, before or after it is encoded.
    data = "".join(each.get(5, 5) for each in attached)
    encoding, media_type = attached[0].get(5, 4).lower(), attached[0].get(5, 3).lower()
    if encoding == "base64":
        content = b"".join(map(of_base64, re.split("=+", data)))
    else:
        content = bytes.fromhex(data) if encoding == "hex" else data.encode()
    return "\n\n".join(filter(None, [text.strip(), text_of(content, media_type)]))
