"""The binding of motion.c and priced_lzw.c: what moves between frames, and GIF's own dither."""

from ctypes import POINTER, Structure, c_float

import numpy as np

from kmquant.kernels.library import I64, OPTIONAL_U8, SCRATCH, U8, U32, Int, Kernel, Real
from kmquant.kernels.mapping import PIXELS, Mapping
from kmquant.kernels.priced import Prices
from kmquant.model import Box, ColorKeys, Mask, U8Array

#: The freedom of a pixel that has to be drawn afresh, as in motion.h.
MOVES = 2


class Tolerances(Structure):
    """How far a source may drift before the screen is redrawn; motion.c describes the fields."""

    _fields_ = (("peak", c_float * 256), ("mean", c_float * 256), ("stir", c_float * 256))


_find_motion = Kernel("find_motion", *PIXELS, U8, POINTER(Tolerances), U32, U8)
_lzw_scratch = Kernel("lzw_scratch", Int, returns=Int)
_map_lzw = Kernel("map_lzw", *PIXELS, U8, POINTER(Prices), I64, OPTIONAL_U8, Real, SCRATCH, U8, U8)


def find_motion(
    mapping: Mapping,
    pixels: U8Array,
    levels: U8Array,
    limits: Tolerances,
    drawn: ColorKeys,
) -> U8Array:
    """For H x W x C pixels with these texture `levels`, the freedom of each, as in motion.h.

    It is 0 where the screen stays as it is. `drawn` holds the H x W colours that the screen was
    drawn from, and is brought up to date.
    """
    return mapping.run(_find_motion, pixels, levels, limits, drawn)


def map_lzw(
    mapping: Mapping,
    pixels: U8Array,
    levels: U8Array,
    prices: Prices,
    box: Box,
    screen: tuple[U8Array, U8Array] | None,
    discount: float,
) -> tuple[U8Array, Mask]:
    """H x W indices for H x W x C pixels, and which of those in the `box` are to be drawn.

    `screen` holds the indices that are showing and each pixel's freedom, or is None for a first
    frame. `discount` is the share of a code's price that leaving a pixel alone earns.
    """
    height, width = pixels.shape[:2]
    out = screen[0].copy() if screen else np.zeros((height, width), np.uint8)
    drawn = np.zeros_like(out)
    scratch = np.zeros(_lzw_scratch(width), np.uint8)
    edges = np.array([*box[0].indices(height)[:2], *box[1].indices(width)[:2]], np.int64)
    freedom = screen[1] if screen else None
    _map_lzw(
        mapping,
        pixels,
        *pixels.shape,
        levels,
        prices,
        edges,
        freedom,
        discount,
        scratch,
        out,
        drawn,
    )
    return out, drawn[box].view(bool)
