"""The binding of grain.c: takes faint grain out of smooth areas."""

from ctypes import POINTER, Structure, c_float

import numpy as np

from kmquant.kernels.library import F32, U8, Int, Kernel
from kmquant.kernels.measure import TILE
from kmquant.model import Mask, U8Array


class Grain(Structure):
    """What is taken for grain; grain.c describes the fields."""

    _fields_ = (
        ("reach", c_float * 5),
        ("rounding", c_float),
        ("agreement", c_float),
        ("lag", c_float),
        ("faintest", c_float),
    )


_smooth = Kernel("smooth_grain", POINTER(Grain), U8, Int, Int, Int, U8, F32)


def smooth_grain(pixels: U8Array, is_read: Mask, is_grainy: Mask, grain: Grain) -> None:
    """Smooth the grainy tiles of H x W x C pixels in place, going by the tiles that may be read."""
    height, width, _ = pixels.shape
    kinds = is_read.view(np.uint8) + (is_read & is_grainy)
    kinds = np.pad(kinds[: height // TILE, : width // TILE], 1)
    _smooth(grain, pixels, *pixels.shape, kinds, np.empty((*kinds.shape, 12), np.float32))
