"""The binding of kmq.c: the index coder of .kmq bundles."""

import numpy as np

from kmquant.kernels.library import SCRATCH, U8, Int, Kernel
from kmquant.model import U8Array

_scratch = Kernel("kmq_scratch", returns=Int)
_encode = Kernel("kmq_encode", U8, Int, Int, U8, Int, SCRATCH, U8, Int, returns=Int)
_decode = Kernel("kmq_decode", U8, Int, Int, Int, U8, Int, SCRATCH, U8)


def kmq_encode(symbols: U8Array, colors: U8Array) -> bytes:
    """One band of a bundle: H x W symbols, which are positions in the k x 4 colours."""
    capacity = symbols.size + 64
    while True:
        out = np.empty(capacity, np.uint8)
        model = np.zeros(_scratch(), np.uint8)
        size = _encode(symbols, *symbols.shape, colors, len(colors), model, out, capacity)
        if size <= capacity:
            return out[:size].tobytes()
        capacity = size


def kmq_decode(data: bytes, height: int, width: int, colors: U8Array) -> U8Array:
    """The H x W symbols of one band, for k x 4 colours. Any bytes decode to valid symbols."""
    symbols = np.empty((height, width), np.uint8)
    model = np.zeros(_scratch(), np.uint8)
    coded = np.frombuffer(data, np.uint8)
    _decode(coded, len(coded), height, width, colors, len(colors), model, symbols)
    return symbols
