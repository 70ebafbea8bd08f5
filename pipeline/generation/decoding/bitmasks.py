"""Sets of tokens as bits, in llguidance's layout: the lowest bit of the first byte is token 0."""

import numpy as np

from notecoder.common.columns import Numbers

#: Up to this many tokens, a loop is faster than numpy's calls.
_FEW = 48


def bitmask_of(tokens: Numbers, size: int) -> bytes:
    if len(tokens) > _FEW:
        flags = np.zeros(size * 8, bool)
        flags[tokens] = True
        return np.packbits(flags, bitorder="little").tobytes()
    mask = bytearray(size)
    for token in tokens.tolist():
        mask[token >> 3] |= 1 << (token & 7)
    return bytes(mask)


def tokens_in(mask: bytes, count: int) -> Numbers:
    flags = np.unpackbits(np.frombuffer(mask, np.uint8), count=count, bitorder="little")
    return np.flatnonzero(flags.view(bool))


def union_of(masks: list[bytes]) -> bytes:
    union = np.frombuffer(masks[0], np.uint8)
    for mask in masks[1:]:
        union = union | np.frombuffer(mask, np.uint8)
    return union.tobytes()
