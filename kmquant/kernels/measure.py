"""The binding of measure.c: integer measurements of pixels."""

import numpy as np
from numpy.typing import NDArray

from kmquant.kernels.library import I16, I64, U8, U16, Int, Kernel, limit
from kmquant.model import I64Array, U8Array

TILE = limit("TILE")

_texture = Kernel("texture", U8, Int, Int, Int, I16, U16)
_squared_error = Kernel("squared_error", U8, Int, Int, U8, U8, returns=Int)
_count_bytes = Kernel("count_bytes", U8, Int, I64)


def texture(pixels: U8Array) -> NDArray[np.uint16]:
    """How much grain each tile of H x W x C pixels has."""
    height, width, channels = pixels.shape
    tiles = np.empty((-(-height // TILE), -(-width // TILE)), np.uint16)
    _texture(pixels, height, width, channels, np.zeros(4 * (width + 5), np.int16), tiles)
    return tiles


def squared_error(pixels: U8Array, indices: U8Array, colors: U8Array) -> int:
    """The error of H x W indices into k x 4 colours, against H x W x C pixels.

    It is the summed squared error of premultiplied RGB and alpha, times 255 squared.
    """
    return _squared_error(pixels, indices.size, pixels.shape[-1], indices, colors)


def count_bytes(values: U8Array) -> I64Array:
    """`np.bincount` with 256 bins, for any shape, without its 64-bit copy of the input."""
    totals = np.zeros(256, np.int64)
    _count_bytes(values, values.size, totals)
    return totals
