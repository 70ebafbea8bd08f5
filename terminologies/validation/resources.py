"""The Codings and Quantities in FHIR resources, as JSON or NDJSON."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from notecoder.common.archives import MAX_WHOLE_BYTES, File
from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.terminologies.validation.batches import Batch, Examined, Unreadable, chunks
from notecoder.terminologies.validation.findings import Coding, Finding

MAX_DEPTH = 200
_SURROGATE = re.compile("[\ud800-\udfff]")
#: Elements that hold Codings, which may lack their system.
_CODING_ELEMENTS = ("coding", "valueCoding", "tag", "security")
#: A line, a path, and the parts of a Coding; or an `Unreadable`; or an `Examined`.
_Found = tuple[Json, ...]
#: Checks a resource as a whole.
Examine = Callable[[Json], Sequence[tuple[str, Finding]]]


def holds_resources(file: File) -> bool:
    start = file.head().replace("\0", "").lstrip("\ufffd \t\r\n")
    if start.startswith("<"):
        raise NotecoderError(f"{file.place}: XML is not read. Save resources as JSON.")
    return file.name.endswith((".json", ".ndjson", ".jsonl")) or start.startswith(
        ('{"', "{\n", "{\r", "{ ", "[{")
    )


def read_resources(file: File, examine: Examine | None) -> Iterator[Batch]:
    by_line = file.name.endswith((".ndjson", ".jsonl")) and file.head().lstrip()[:1] != "["
    for chunk in chunks(_in_lines(file, examine) if by_line else _in_document(file, examine)):
        found = [item for item in chunk if not isinstance(item, Unreadable | Examined)]
        examined = [item for item in chunk if isinstance(item, Examined)]
        unreadable = [item for item in chunk if isinstance(item, Unreadable)]
        columns: list[Json] = list(zip(*found, strict=True))
        yield Batch(file.place, False, *columns)._replace(unreadable=unreadable, examined=examined)


def _in_lines(file: File, examine: Examine | None) -> Iterator[_Found]:
    # Bulk Data is UTF-8, and can be larger than memory. What an editor saved otherwise is small.
    plain = not re.search("[\0\ufffd]|\r[^\n]", file.head()[:-3])
    lines = (
        file.lines(MAX_WHOLE_BYTES) if plain else enumerate(re.split("\r?\n|\r", file.text()), 1)
    )
    for number, line in lines:
        if line.strip():
            try:
                yield from _in_json(json.loads(line, parse_float=Decimal), number, examine)
            except (ValueError, RecursionError) as error:
                yield Unreadable(
                    number, "", f"Not JSON ({getattr(error, 'msg', 'too deep or too long')})."
                )


def _in_document(file: File, examine: Examine | None) -> Iterator[_Found]:
    try:
        document = json.loads(file.text(), parse_float=Decimal)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise file.fault(error.lineno, f"not JSON ({error.msg})") from None
        yield from _in_lines(file, examine)
    except (ValueError, RecursionError):
        raise NotecoderError(
            f"{file.place}: JSON that nests too deep, or has too long a number."
        ) from None
    else:
        yield from _in_json(document, 0, examine)


def _in_json(document: Json, line: int, examine: Examine | None) -> Iterator[_Found]:
    root = document.get("resourceType", "") if isinstance(document, dict) else ""
    pending = [(document, str(root), "", 0)]
    while pending:
        value, path, element, depth = pending.pop()
        if depth > MAX_DEPTH:
            yield Unreadable(line, str(root), f"Nests more than {MAX_DEPTH} deep.")
            return
        if isinstance(value, list):
            inner = [(item, f"{path}[{at}]", element, depth + 1) for at, item in enumerate(value)]
        elif isinstance(value, dict):
            # An OperationDefinition has both keys too.
            is_coding = "system" in value and "resourceType" not in value
            if "code" in value and (is_coding or element in _CODING_ELEMENTS):
                yield _coding(value, line, path.lstrip("."))
            inner = [
                (item, f"{path}.{key}", key, depth + 1)
                for key, item in value.items()
                if isinstance(item, dict | list)
            ]
        else:
            continue
        pending += reversed(inner)
    for each in document if isinstance(document, list) else [document]:
        if examine and isinstance(each, dict) and "resourceType" in each:
            yield Examined(line, examine(each))


def _coding(value: Json, line: int, path: str) -> _Found:
    for key in Coding._fields:
        text = "" if value.get(key) is None and key != "code" else value[key]
        if not isinstance(text, str) or _SURROGATE.search(text):
            return Unreadable(line, f"{path}.{key}", f"A {key} must be a string of text.")
    return (line, path, *map(value.get, Coding._fields))
