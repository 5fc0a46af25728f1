"""The binding of lzw.c: GIF's coder and decoder."""

import numpy as np
from numpy.typing import NDArray

from kmquant.kernels.library import I16, OPTIONAL_U8, U8, U32, Int, Kernel
from kmquant.model import ColorKeys, U8Array

_lzw_encode = Kernel("lzw_encode", U8, U8, OPTIONAL_U8, Int, Int, Int, U8, returns=Int)
_lzw_decode = Kernel("lzw_decode", U8, Int, Int, U8, Int, returns=Int)
_number_colors = Kernel("number_colors", U32, Int, U32, Int, Int, I16, returns=Int)


def lzw_encode(
    indices: U8Array, depth: int, others: U8Array | None = None, *, patient: bool = False
) -> bytes:
    """GIF image data, before it is cut into blocks, for H x W indices below 2 ** `depth`.

    With `others`, of the same shape, the coder may take each pixel from either. A `patient` coder
    keeps a full table while it serves; otherwise it parses as the LZW-priced dither expects.
    """
    out = np.empty(2 * indices.size + 16, np.uint8)
    first = np.ascontiguousarray(indices)
    chosen = first if others is None else first.copy()
    second = None if others is None else np.ascontiguousarray(others)
    size = _lzw_encode(chosen, first, second, indices.size, depth, patient, out)
    return out[:size].tobytes()


def lzw_decode(data: bytes, depth: int, count: int) -> U8Array | None:
    """The first `count` indices of GIF image data with this code size; None if it has fewer."""
    if not 1 <= depth <= 11:
        return None
    out = np.empty(count, np.uint8)
    found = _lzw_decode(np.frombuffer(data, np.uint8), len(data), depth, out, count)
    return out if found == count else None


def places(keys: ColorKeys, colors: ColorKeys) -> NDArray[np.int16]:
    """For colours of any shape, their first places among at most 256 `colors`, or -1."""
    out = np.empty(keys.shape, np.int16)
    known = min(len(colors), 256)
    _number_colors(np.ascontiguousarray(keys), keys.size, colors.copy(), known, 0, out)
    return out


def few_colors(keys: ColorKeys) -> ColorKeys | None:
    """The distinct colours among `keys`, sorted; None if there are more than 256."""
    out = np.empty(keys.shape, np.int16)
    colors = np.empty(256, np.uint32)
    count = _number_colors(np.ascontiguousarray(keys), keys.size, colors, 0, 256, out)
    return np.sort(colors[:count]) if out.min(initial=0) == 0 else None
