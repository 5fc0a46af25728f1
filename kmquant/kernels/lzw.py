"""The binding of lzw.c: GIF's coder."""

import numpy as np

from kmquant.kernels.library import U8, Int, Kernel
from kmquant.model import U8Array

_lzw_encode = Kernel("lzw_encode", U8, Int, Int, U8, returns=Int)


def lzw_encode(indices: U8Array, depth: int) -> bytes:
    """GIF image data, before it is cut into blocks, for H x W indices below 2 ** `depth`."""
    out = np.empty(2 * indices.size + 16, np.uint8)
    size = _lzw_encode(np.ascontiguousarray(indices), indices.size, depth, out)
    return out[:size].tobytes()
