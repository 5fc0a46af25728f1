"""The binding of exact.c: the colours of a picture that has few."""

import numpy as np

from kmquant.kernels.library import OPTIONAL_U8, U8, U32, Int, Kernel
from kmquant.model import ColorKeys, U8Array

_index = Kernel("index_exactly", U8, Int, Int, Int, Int, U32, OPTIONAL_U8, returns=Int)


def index_exactly(
    pixels: U8Array, limit: int, *, hidden: bool, out: U8Array | None = None
) -> ColorKeys | None:
    """The colours of ... x C pixels as they are first seen, or None if over `limit` (up to 256).

    With `hidden`, colours under alpha 0 are told apart. `out`, with a byte for each pixel, gets the
    position of the pixel's colour.
    """
    keys = np.empty(min(limit, 256), np.uint32)
    channels = pixels.shape[-1]
    count = _index(pixels, pixels.size // channels, channels, hidden, len(keys), keys, out)
    return None if count < 0 else keys[:count]
