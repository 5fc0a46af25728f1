"""The binding of regions.c: joining small regions to their neighbours."""

import numpy as np

from kmquant.errors import KmquantError
from kmquant.kernels.library import I32, U8, Int, Kernel
from kmquant.model import U8Array

_MOST_PIXELS = 2**31 - 1

_join_small_regions = Kernel("join_small_regions", U8, Int, Int, Int, U8, Int, I32, U8)


def join_small_regions(pixels: U8Array, colors: U8Array, least: int, labels: U8Array) -> None:
    """Change the H x W `labels` into k x 4 `colors` until no region has under `least` pixels.

    Each smaller one takes the neighbouring colour that is most like its own H x W x C `pixels`.
    """
    if pixels.shape[:-1] != labels.shape:
        raise ValueError("the pictures differ in size")
    if labels.size > _MOST_PIXELS:
        raise KmquantError(f"--min-area takes at most {_MOST_PIXELS:,} pixels")
    least = min(least, labels.size)
    work = np.empty(2 * labels.size + least, np.int32)
    _join_small_regions(pixels, *pixels.shape, colors, least, work, labels)
