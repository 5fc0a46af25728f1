"""The binding of grounds.c: how much of each block of a picture is one colour, within noise."""

from typing import NamedTuple

import numpy as np

from kmquant.kernels.library import I32, U8, Int, Kernel, limit
from kmquant.model import U8Array

_Counts = np.typing.NDArray[np.int32]


class Blocks(NamedTuple):
    """One number for each block of a picture; grounds.c describes the fields."""

    contrast: _Counts
    seen: _Counts
    ground: _Counts
    trios: _Counts
    rough: _Counts
    bends: _Counts


_survey_blocks = Kernel("survey_blocks", U8, Int, Int, Int, U8, I32)


def survey_blocks(pixels: U8Array, tolerances: U8Array) -> Blocks:
    """The blocks of H x W x C pixels. `tolerances` has the levels that are close, by contrast."""
    if tolerances.shape != (256,):
        raise ValueError("there must be a tolerance for every contrast")
    down, across = (-(-side // limit("GROUND_BLOCK")) for side in pixels.shape[:2])
    found = np.empty((down, across, len(Blocks._fields)), np.int32)
    _survey_blocks(pixels, *pixels.shape, tolerances, found)
    return Blocks(*np.moveaxis(found, 2, 0))
