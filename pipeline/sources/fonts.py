"""Text in a symbol font, as it shows. In the font Symbol, "mg" is micrograms."""

from notecoder.common.wordlists import WordLists

_LISTS = WordLists(__file__)
#: Word keeps a symbol font's characters in Unicode's private use area, from here on.
PRIVATE = 0xF000
_AS_TYPED = str.maketrans("\N{GREEK SMALL LETTER MU}\N{MINUS SIGN}", "\N{MICRO SIGN}-")


def _characters(font: str) -> dict[int, str]:
    places = dict.fromkeys(range(0x21, 0x100), "\ufffd") | {0x20: " "}
    for first, run in _LISTS.table(font).items() if font in _LISTS.sections else ():
        places |= dict(enumerate(run.translate(_AS_TYPED).split(), int(first, 16)))
    private = {PRIVATE + place: character for place, character in places.items()}
    # A browser shows these two as themselves, whatever the font.
    return places | private | {ord(same): same for same in "\N{MICRO SIGN}\N{NO-BREAK SPACE}"}


_FONTS = {
    font: _characters(font)
    for font in ("symbol", "wingdings", "wingdings 2", "wingdings 3", "webdings")
}
_FONTS["symbol mt"] = _FONTS["symbolmt"] = _FONTS["symbol"]
_ANY_FONT = {place: each for place, each in _FONTS["symbol"].items() if place > PRIVATE}


def is_symbolic(font: str) -> bool:
    return font.casefold() in _FONTS


def shown(text: str, font: str = "") -> str:
    return text.translate(_FONTS.get(font.casefold(), _ANY_FONT))
