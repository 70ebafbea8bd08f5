"""XML from a note's file, read within limits."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from notecoder.extraction.note import NoteError

MAX_DEPTH = 200


def tree_of(content: bytes | str) -> Element:
    """With namespaces dropped from the names."""
    try:
        root: Element = fromstring(content.lstrip() if content[:1].isspace() else content)
    except ElementTree.ParseError as error:
        raise NoteError(f"not well-formed XML, at line {error.position[0]}") from None
    except (DefusedXmlException, ValueError, LookupError):
        raise NoteError("the XML declares entities, or an encoding that is not known") from None
    level = [root]
    for _ in range(MAX_DEPTH):
        for element in level:
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {key.rpartition("}")[2]: v for key, v in element.attrib.items()}
        level = [child for element in level for child in element]
    if level:
        raise NoteError(f"elements nest more than {MAX_DEPTH} deep")
    return root
