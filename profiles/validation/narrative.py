"""FHIR's rules for a narrative's XHTML (txt-1 and txt-2)."""

from xml.parsers import expat

from notecoder.common.wordlists import WordLists

_LISTS = WordLists(__file__)
_XHTML = "http://www.w3.org/1999/xhtml"
_ELEMENTS = frozenset(f"{_XHTML} {name}" for name in _LISTS.entries("elements"))


def narrative_fault(div: str) -> str | None:
    """`div` starts with its root element, so it can declare no entities."""
    names: list[str] = []
    attributes: list[str] = []
    texts: list[str] = []

    def start(name: str, given: dict[str, str]) -> None:
        names.append(name)
        attributes.extend(given)

    parser = expat.ParserCreate(namespace_separator=" ")
    # HTML's named characters, such as &nbsp;, then pass as entities of a DTD that is never read.
    parser.UseForeignDTD(True)
    parser.StartElementHandler, parser.CharacterDataHandler = start, texts.append
    parser.SkippedEntityHandler = lambda name, _: texts.append(name)
    try:
        parser.Parse(div.encode(errors="replace"), True)
    except expat.ExpatError as error:
        return (
            f"Not well-formed XHTML: {expat.ErrorString(error.code)}, at its line {error.lineno}."
        )
    if names[0] != f"{_XHTML} div":
        return "The narrative must be a div of the XHTML namespace."
    if not _ELEMENTS.issuperset(names) or any(name.startswith("on") for name in attributes):
        return "txt-1: The narrative may hold only basic HTML formatting, and no scripts."
    if not "".join(texts).strip() and f"{_XHTML} img" not in names:
        return "txt-2: The narrative must have some content."
    return None
