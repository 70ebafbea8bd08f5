"""Bytes to text, in the encodings that people save files in."""

import codecs

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


class NotTextError(ValueError):
    pass


def evident_encoding(content: bytes) -> str | None:
    """What a mark or the zero bytes tell. None for UTF-8 and Windows-1252."""
    encodings = [name for mark, name in _MARKS.items() if content.startswith(mark)]
    # In UTF-16 with no mark, most characters of English text have one zero byte.
    for name, high_bytes in (("utf-16-le", content[1::2]), ("utf-16-be", content[::2])):
        if not encodings and high_bytes.count(0) > len(high_bytes) / 2:
            encodings = [name]
    return encodings[0] if encodings else None


def decoded(content: bytes) -> str:
    evident, place = evident_encoding(content), 0
    for encoding in [evident] if evident else ["utf-8", "cp1252"]:
        try:
            return content.decode(encoding)
        except UnicodeDecodeError as error:
            place = error.start
    raise NotTextError(f"not text: byte {place} is not UTF-8, UTF-16 or Windows-1252")
