"""XML releases, read whole."""

import re
from xml.etree import ElementTree

from notecoder.common.archives import File
from notecoder.common.errors import NotecoderError

MAX_DEPTH = 100


def root_name(file: File) -> str | None:
    if not (file.named or file.name.endswith(".xml")):
        return None
    start = re.match(r"\s*(?:<[?!].*?>\s*)*<([\w.:]+)", file.head(), re.DOTALL)
    return start[1] if start else None


def parsed(file: File) -> ElementTree.Element:
    content = file.read()
    if b"<!ENTITY" in content:
        raise NotecoderError(f"{file.place}: declares XML entities, which no release does.")
    try:
        root = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        raise NotecoderError(f"{file.place}: not well-formed XML ({error}).") from None
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise NotecoderError(f"{file.place}: elements nest more than {MAX_DEPTH} deep.")
    return root
