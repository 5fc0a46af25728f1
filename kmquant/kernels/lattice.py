"""The binding of lattice.c: truecolour whose samples are multiples of one step."""

from ctypes import POINTER, Structure, c_float

import numpy as np

from kmquant.kernels.drawn import Limits
from kmquant.kernels.library import F32, OPTIONAL_U8, U8, U32, Int, Kernel
from kmquant.model import ColorKeys, U8Array


class Lattice(Structure):
    """The step, and how samples are rounded to it; lattice.c describes the fields."""

    _fields_ = (
        ("step", Int),
        ("strength", c_float),
        ("pull", c_float * 3),
        ("brightness", c_float * 3),
        ("long_run", Int),
        ("smooth_level", Int),
    )


_round = Kernel(
    "round_to_lattice",
    POINTER(Lattice),
    POINTER(Limits),
    U8,
    Int,
    Int,
    Int,
    U8,
    OPTIONAL_U8,
    U32,
    Int,
    F32,
    U8,
)


def round_to_lattice(
    pixels: U8Array,
    levels: U8Array,
    visibility: U8Array | None,
    flats: ColorKeys,
    lattice: Lattice,
    limits: Limits,
) -> U8Array:
    """H x W x C pixels on the lattice, but for `flats` and drawn ones that `limits` hold back.

    `levels` has the texture of each tile.
    """
    out = pixels.copy()
    work = np.zeros(9 * (pixels.shape[1] + 2), np.float32)
    _round(lattice, limits, pixels, *pixels.shape, levels, visibility, flats, len(flats), work, out)
    return out
