"""How a run of a Word document looks, by its own properties and by its styles."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

#: Styles may be based on each other in a circle.
_LONGEST_CHAIN = 20
_FONT = "rPr/rFonts[@ascii]"


class Look(NamedTuple):
    font: str = ""
    is_read: bool = True
    is_raised: bool = False


def is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get("val") not in ("0", "false", "off")


def value_at(parent: Element, path: str, name: str = "val") -> str:
    element = parent.find(path)
    return "" if element is None else element.get(name, "")


class WordStyles:
    def __init__(self, styles: Element) -> None:
        self._by_id = {each.get("styleId"): each for each in styles.iterfind("style")}

    def look_of(self, run: Element, paragraph_style: str) -> Look:
        own_style = value_at(run, "rPr/rStyle")
        chains = [list(self._chain(name)) for name in (own_style, paragraph_style)]

        def has(switch: str) -> bool:
            if (own := run.find(f"rPr/{switch}")) is not None:
                return is_on(own)
            first, second = (is_on(_nearest(chain, f"rPr/{switch}")) for chain in chains)
            # Set by both styles, these two cancel out.
            return first != second if switch in ("strike", "vanish") else first or second

        holders = [run, *chains[0], *chains[1]]
        font, height = _nearest(holders, _FONT), _nearest(holders, "rPr/vertAlign")
        return Look(
            font="" if font is None else font.get("ascii", ""),
            is_read=not any(map(has, ("strike", "dstrike", "vanish"))),
            is_raised=height is not None and height.get("val") == "superscript",
        )

    def _chain(self, name: str) -> Iterator[Element]:
        for _ in range(_LONGEST_CHAIN):
            if (style := self._by_id.get(name)) is None:
                return
            yield style
            name = value_at(style, "basedOn")


def _nearest(holders: list[Element], path: str) -> Element | None:
    return next((found for each in holders if (found := each.find(path)) is not None), None)
