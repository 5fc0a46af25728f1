"""The binding of spots.c: the worst spot of a result."""

from ctypes import POINTER, Structure, c_float

import numpy as np

from kmquant.kernels.drawn import Limits
from kmquant.kernels.library import F32, U8, U32, Int, Kernel
from kmquant.kernels.measure import TILE
from kmquant.model import F32Array, U8Array


class Sparing(Structure):
    """How many marks may be beyond their limits; spots.c describes the fields."""

    _fields_ = (("spared", Int), ("share", c_float), ("lone_limit", c_float))


class Eye(Structure):
    """How much the error of a patch shows; spots.c describes the fields."""

    _fields_ = (
        ("curve", c_float * 256),
        ("pixel", c_float),
        ("cell", c_float),
        ("line", c_float),
        ("masking", c_float),
        ("broad", c_float * 3),
        ("brightness", c_float),
    )


_PAIR = U8, Int, U8, Int
_marks = Kernel("worst_marks", POINTER(Limits), POINTER(Sparing), *_PAIR, U8, Int, Int, F32)
_halve = Kernel("halve", U8, Int, Int, Int, U32, U32)
_patch_scratch = Kernel("patch_scratch", Int, Int, returns=Int)
_patches = Kernel("patches", POINTER(Eye), *_PAIR, Int, Int, Int, F32, F32)


def _pair(source: U8Array, result: U8Array) -> tuple[U8Array, int, U8Array, int]:
    if source.shape[:2] != result.shape[:2]:
        raise ValueError("the pictures differ in size")
    return source, source.shape[2], result, result.shape[2]


def worst_marks(
    source: U8Array, result: U8Array, visibility: U8Array, limits: Limits, sparing: Sparing
) -> F32Array:
    """By tile of two H x W x C pictures, the excess that the marks of a square share.

    The greatest is exact, and so are all above 1.
    """
    height, width = visibility.shape
    tiles = np.zeros((-(-height // TILE), -(-width // TILE)), np.float32)
    _marks(limits, sparing, *_pair(source, result), visibility, height, width, tiles)
    return tiles


def halved(pixels: U8Array) -> U8Array:
    """H x W x C pixels at half their size, as RGBA."""
    height, width, _ = pixels.shape
    keys = np.empty(((height + 1) // 2, (width + 1) // 2, 1), np.uint32)
    _halve(pixels, *pixels.shape, np.empty(2 * (width + 1), np.uint32), keys)
    return keys.view(np.uint8)


def squared_patches(source: U8Array, result: U8Array, ground: int, eye: Eye) -> F32Array:
    """For each cell of 2 x 2, the square of how much its patch shows over a grey `ground`."""
    height, width, _ = source.shape
    work = np.zeros(_patch_scratch(height, width), np.float32)
    cells = np.empty(((height + 1) // 2, (width + 1) // 2), np.float32)
    _patches(eye, *_pair(source, result), height, width, ground, work, cells)
    return cells
