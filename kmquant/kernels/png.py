"""The binding of unfilter.c and deflate_end.c: PNG's row filters and its deflate streams."""

import numpy as np

from kmquant.kernels.library import I64, U8, Int, Kernel
from kmquant.model import U8Array

_unfilter = Kernel("unfilter", U8, Int, Int, Int, U8, returns=Int)
_deflate_end = Kernel("deflate_end", U8, I64)


def unfilter(lines: U8Array, height: int, width: int, channels: int) -> U8Array | None:
    """PNG's filtered rows as H x W x 3 or 4 pixels, in the same memory; None if invalid."""
    if lines.size < height * (width * channels + 1):
        return None
    valid = _unfilter(lines, height, width, channels, np.zeros((3, width * channels + 8), np.uint8))
    return lines[: height * width * channels].reshape(height, width, channels) if valid else None


def deflate_end(stream: bytes | bytearray) -> tuple[int, int]:
    """The bit offsets at which a valid deflate stream's last block starts and ends."""
    bounds = np.zeros(2, np.int64)
    _deflate_end(np.frombuffer(bytes(stream) + bytes(8), np.uint8), bounds)
    return int(bounds[0]), int(bounds[1])
