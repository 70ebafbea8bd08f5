"""Bytes to text. chardet tells the encoding, among those that the docs name."""

from typing import IO

import chardet

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_BLOCK, _ENOUGH = 1 << 16, 4_000_000


def decoded(content: bytes, encoding: str | None = None) -> str:
    """Raises `UnicodeDecodeError` if it is not text."""
    return content.decode(
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)[
            "encoding"
        ]
        or "utf-8"
    )


def encoding_of(stream: IO[bytes]) -> str:
    detector = chardet.UniversalDetector(max_bytes=_ENOUGH, include_encodings=_ENCODINGS)
    detector.feed(stream.read(_BLOCK))
    while not detector.done and (block := stream.read(_BLOCK)):
        # The detector keeps all that it is fed, and ASCII tells it nothing.
        detector.feed(b"" if block.isascii() else block)
    return detector.close()["encoding"] or "utf-8"


def not_text(error: UnicodeDecodeError) -> str:
    """The error's own message would quote the bytes."""
    return f"not text: byte {error.start} does not fit the file's encoding"
