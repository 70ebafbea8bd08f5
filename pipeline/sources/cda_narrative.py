"""What a person reads of a CDA document: its sections' titles and text."""

from xml.etree.ElementTree import Element

from notecoder.sources.layout import Lines


def narrative_of(document: Element) -> str:
    lines = Lines()
    for section in document.iterfind("component/structuredBody//section"):
        lines.end_paragraph()
        title = section.find("title")
        if name := "".join(title.itertext()).strip() if title is not None else "":
            # The colon ends the section before, even under a heading that we don't know.
            lines.write(f"{name.rstrip(':')}:")
            lines.end_line()
        for text in section.iterfind("text"):
            _write(text, lines)
    return lines.text()


def _write(element: Element, lines: Lines) -> None:
    tag = element.tag
    if element.get("revised") == "delete":
        return
    if tag in ("td", "th"):
        lines.start_cell(is_heading=tag == "th")
    elif start := {"tr": lines.start_row, "item": lines.start_item}.get(tag):
        start()
    elif tag in ("paragraph", "table", "list", "br"):
        lines.end_line()
    lines.write("^" * (tag == "sup") + (element.text or ""))
    for child in element:
        _write(child, lines)
        lines.write(child.tail or "")
    if end := {"tr": lines.end_row, "table": lines.end_table}.get(tag):
        end()
    elif tag in ("paragraph", "list", "caption"):
        lines.end_line()
