"""The binding of drawn.c: finding text and lines, and how far their colours have moved."""

import numpy as np

from kmquant.kernels.library import F32, I64, U8, U32, Int, Kernel
from kmquant.kernels.measure import TILE
from kmquant.model import F32Array, I64Array, U8Array

_tile_runs = Kernel("tile_runs", U8, Int, Int, Int, U32, U8, U8)
_pixel_support = Kernel("pixel_support", U8, Int, Int, Int, U8, Int, U32, U8)
_cover = Kernel("cover", U8, F32, Int, Int, I64, returns=Int)
_differences = Kernel("differences", U8, Int, U8, Int, Int, U8)


def tile_runs(pixels: U8Array) -> tuple[U8Array, U8Array]:
    """For each tile of H x W x C pixels: how many lie in runs, and a channel's widest range."""
    height, width, channels = pixels.shape
    runs, ranges = np.empty((2, -(-height // TILE), -(-width // TILE)), np.uint8)
    _tile_runs(pixels, height, width, channels, np.zeros(4 * (width + 8), np.uint32), runs, ranges)
    return runs, ranges


def pixel_support(pixels: U8Array, drawn: U8Array, alike: int) -> U8Array:
    """H x W: 0 outside the `drawn` tiles, and inside 1 + the neighbours within `alike` levels."""
    out, work = np.zeros(pixels.shape[:2], np.uint8), np.zeros(3 * (pixels.shape[1] + 8), np.uint32)
    _pixel_support(pixels, *pixels.shape, drawn, alike, work, out)
    return out


def differences(source: U8Array, result: U8Array) -> U8Array:
    """The levels by which each pixel visibly differs. Both have one shape, then 3 or 4 channels."""
    if source.shape[:-1] != result.shape[:-1]:
        raise ValueError("the pictures differ in size")
    out = np.empty(source.shape[:-1], np.uint8)
    _differences(source, source.shape[-1], result, result.shape[-1], out.size, out)
    return out


def cover(colors: U8Array, limits: F32Array, most: int) -> I64Array:
    """The numbers of up to `most` of N x 4 colours, that leave the rest within their `limits`."""
    picks = np.empty(most, np.int64)
    return picks[: _cover(colors, limits, len(colors), most, picks)]
