"""The binding of drawn.c: finding text and lines, and how far their colours have moved."""

from ctypes import POINTER, Structure, c_float

import numpy as np

from kmquant.kernels.library import F32, I64, U8, U32, Int, Kernel
from kmquant.model import F32Array, F64Array, I64Array, Mask, U8Array

# A visibility is one byte, laid out as in visibility.h: how much an error shows, and the part.
_SHOWS_MASK = 0xFC
_LEAST_SHOWS = 4
_PART_MASK = 0x03
#: What a drawn pixel may be. visibility.h describes each.
EDGE, RIM, STROKE, SOLID = range(4)


def parts(visibility: U8Array) -> U8Array:
    """What each drawn pixel is. One that is not drawn gets `EDGE`."""
    return visibility & np.uint8(_PART_MASK)


def is_ink(visibility: U8Array) -> Mask:
    """Whether each is drawn, and is no part of a smooth edge."""
    return np.asarray(parts(visibility) != EDGE)


def scaled(visibility: U8Array, shares: F64Array | float) -> U8Array:
    """Visibilities at which an error shows these shares as much. The parts do not change."""
    shows = np.minimum(visibility * shares, _SHOWS_MASK).astype(np.uint8) & _SHOWS_MASK
    shows = np.maximum(shows, np.minimum(visibility, _LEAST_SHOWS))
    return np.asarray(shows | parts(visibility), np.uint8)


def raised_to(visibility: U8Array, least: F64Array) -> U8Array:
    """Visibilities at which an error shows at `least` so much. The parts do not change."""
    shows = np.minimum(least, _SHOWS_MASK).astype(np.uint8) & _SHOWS_MASK
    return np.asarray(np.maximum(visibility & _SHOWS_MASK, shows) | parts(visibility), np.uint8)


class Sight(Structure):
    """What makes an error show; drawn.c describes the fields."""

    _fields_ = (
        ("by_support", c_float * 9 * 2),
        ("by_light", c_float * 32 * 32),
        ("alike", Int),
        ("long_run", Int),
        ("solid", Int),
        ("stroke", Int),
    )


class Limits(Structure):
    """How far a drawn pixel may move; drawn.c describes the fields."""

    _fields_ = (
        ("seen", c_float),
        ("ink", c_float),
        ("edge", c_float),
        ("faint_edge", c_float),
        ("by_contrast", c_float),
        ("tint", c_float),
        ("thin_colour", c_float),
        ("wide_colour", c_float),
    )


_visibility = Kernel("pixel_visibility", U8, Int, Int, Int, U8, POINTER(Sight), U32, U8)
_excesses = Kernel("excesses", POINTER(Limits), U8, Int, U8, Int, U8, Int, F32)
_cover = Kernel("cover", POINTER(Limits), U8, U8, Int, Int, I64, returns=Int)
_mend = Kernel("mend", POINTER(Limits), U8, Int, U8, Int, U8, Int, U8)


def pixel_visibility(pixels: U8Array, drawn: U8Array, sight: Sight) -> U8Array:
    """H x W visibilities of H x W x C pixels, which are 0 outside the `drawn` tiles."""
    out = np.zeros(pixels.shape[:2], np.uint8)
    work = np.zeros((11, pixels.shape[1] + 8), np.uint32)
    _visibility(pixels, *pixels.shape, drawn, sight, work, out)
    return out


def excesses(source: U8Array, result: U8Array, visibility: U8Array, limits: Limits) -> F32Array:
    """How far each pixel has moved, as a multiple of what its limits allow.

    `source` and `result` have the shape of `visibility`, and then 3 or 4 channels.
    """
    if not source.shape[:-1] == result.shape[:-1] == visibility.shape:
        raise ValueError("the pictures differ in size")
    out = np.empty(visibility.shape, np.float32)
    _excesses(limits, source, source.shape[-1], result, result.shape[-1], visibility, out.size, out)
    return out


def cover(colors: U8Array, visibility: U8Array, limits: Limits, most: int) -> I64Array:
    """The numbers of up to `most` of N x 4 colours that leave the rest within their limits."""
    picks = np.empty(most, np.int64)
    return picks[: _cover(limits, colors, visibility, len(colors), most, picks)]


def mend(
    pixels: U8Array, visibility: U8Array, colors: U8Array, indices: U8Array, limits: Limits
) -> None:
    """Change the H x W `indices` into k x 4 `colors` that leave pixels beyond their limits."""
    if not pixels.shape[:-1] == indices.shape == visibility.shape:
        raise ValueError("the pictures differ in size")
    _mend(limits, pixels, pixels.shape[-1], visibility, indices.size, colors, len(colors), indices)
