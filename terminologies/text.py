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


def decoded(content: bytes) -> str:
    encodings = [name for mark, name in _MARKS.items() if content.startswith(mark)][:1]
    # In UTF-16 with no mark, most characters of English text have one zero byte.
    for name, high_bytes in (("utf-16-le", content[1::2]), ("utf-16-be", content[::2])):
        if not encodings and high_bytes.count(0) > len(high_bytes) / 2:
            encodings = [name]
    place = 0
    for encoding in encodings or ["utf-8", "cp1252"]:
        try:
            return content.decode(encoding)
        except UnicodeDecodeError as error:
            place = error.start
    raise NotTextError(f"not text: byte {place} is not UTF-8, UTF-16 or Windows-1252")
