"""The binding of runs.c: where pixels repeat exactly, as they do in drawings."""

import numpy as np

from kmquant.kernels.library import U8, U32, Int, Kernel
from kmquant.kernels.measure import TILE
from kmquant.model import U8Array

_tile_runs = Kernel("tile_runs", U8, Int, Int, Int, U32, U8, U8)


def tile_runs(pixels: U8Array) -> tuple[U8Array, U8Array]:
    """For each tile of H x W x C pixels: how many lie in runs, and a channel's widest range."""
    height, width, channels = pixels.shape
    runs, ranges = np.empty((2, -(-height // TILE), -(-width // TILE)), np.uint8)
    _tile_runs(pixels, height, width, channels, np.zeros(4 * (width + 8), np.uint32), runs, ranges)
    return runs, ranges
