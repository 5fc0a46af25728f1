"""The binding of score.c: the per-pixel work of SSIMULACRA2, on cells of two rows."""

import numpy as np

from kmquant.kernels.library import (
    F32,
    F64,
    OPTIONAL_F32,
    OPTIONAL_U8,
    U8,
    U32,
    Int,
    Kernel,
    limit,
)
from kmquant.model import F32Array, F64Array, Mask, U8Array

CELL_WIDTH = limit("SCORE_CELL")
#: A picture at some scale: H x W x C stored pixels, or 3 x H x W linear floats.
Level = U8Array | F32Array

_survey_cells = Kernel("survey_cells", U8, Int, U8, Int, Int, Int, U32, U8, U8)
_pyramid_level = Kernel(
    "pyramid_level",
    OPTIONAL_U8,
    Int,
    Int,
    F32,
    OPTIONAL_F32,
    Int,
    Int,
    U8,
    U8,
    *[OPTIONAL_F32] * 3,
    F32,
)
_compare_planes = Kernel("compare_planes", F32, F32, Int, Int, U8, U8, F32, F64)


def size_of(level: Level) -> tuple[int, int]:
    """Its height and width."""
    height, width = level.shape[:2] if level.dtype == np.uint8 else level.shape[1:]
    return height, width


def cells_of(height: int, width: int) -> tuple[int, int]:
    """The shape of a mask of cells."""
    return -(-height // 2), -(-width // CELL_WIDTH)


def _flags(cells: Mask, height: int, width: int) -> U8Array:
    if cells.shape != cells_of(height, width):
        raise ValueError("the cells do not fit the picture")
    return np.ascontiguousarray(cells).view(np.uint8)


def survey_cells(first: U8Array, second: U8Array) -> tuple[Mask, Mask]:
    """The cells in which two H x W x C pictures differ, and those in which either is not opaque."""
    if first.shape[:2] != second.shape[:2]:
        raise ValueError("the pictures differ in size")
    size = size_of(first)
    differs, is_translucent = np.zeros((2, *cells_of(*size)), np.uint8)
    work = np.empty(2 * CELL_WIDTH * differs.shape[1], np.uint32)
    pair = first, first.shape[2], second, second.shape[2]
    _survey_cells(*pair, *size, work, differs, is_translucent)
    return differs.view(bool), is_translucent.view(bool)


def pyramid_level(
    source: Level,
    half: F32Array,
    *,
    ground: int,
    curve: F32Array,
    wanted: list[bool],
    converted: Mask,
    halved: Mask,
) -> list[F32Array | None]:
    """The `wanted` ones of a level's X, Y and B planes, which hold only the `converted` cells.

    The `halved` cells are written to `half`, the next level. Stored pixels are laid on a grey
    `ground`, and made linear by the 256 values of `curve`.
    """
    stored, linear = (source, None) if source.dtype == np.uint8 else (None, source)
    height, width = size = size_of(source)
    if half.shape != (3, (height + 1) // 2, (width + 1) // 2):
        raise ValueError("the next level is not half the size")
    shape = height, converted.shape[1] * CELL_WIDTH
    planes = [np.empty(shape, np.float32) if want else None for want in wanted]
    cells = _flags(converted, *size), _flags(halved, *size)
    _pyramid_level(stored, source.shape[2], ground, curve, linear, *size, *cells, *planes, half)
    return planes


def compare_planes(
    first: F32Array, second: F32Array, width: int, compared: Mask, blurred: Mask, taps: F32Array
) -> F64Array:
    """Compare some cells of two planes, under a blur with 6 `taps` from its middle outwards.

    Returns the sums of the SSIM error, added edges and lost edges, and then of their fourth powers.
    """
    height = len(first)
    if not first.shape == second.shape == (height, compared.shape[1] * CELL_WIDTH):
        raise ValueError("the pictures differ in size")
    cells = _flags(compared, height, width), _flags(blurred, height, width)
    sums = np.zeros(6)
    _compare_planes(first, second, height, width, *cells, taps, sums)
    return sums
