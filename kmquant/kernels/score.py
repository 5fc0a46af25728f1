"""The binding of score.c: the per-pixel work of SSIMULACRA2."""

import numpy as np

from kmquant.kernels.library import F32, OPTIONAL_F32, OPTIONAL_U8, Int, Kernel
from kmquant.model import F32Array, F64Array, U8Array

_pyramid_level = Kernel(
    "pyramid_level",
    OPTIONAL_U8,
    Int,
    Int,
    F32,
    OPTIONAL_F32,
    Int,
    Int,
    F32,
    *[OPTIONAL_F32] * 3,
    F32,
)
_compare_planes = Kernel("compare_planes", F32, F32, Int, Int, Int, Int, F32, F32, F32)


def pyramid_level(
    source: U8Array | F32Array, ground: int, curve: F32Array, wanted: list[bool]
) -> tuple[list[F32Array | None], F32Array]:
    """One scale of an image: its X, Y and B planes where `wanted`, and the next scale.

    `source` is H x W x C bytes, which are laid on a grey `ground` and made linear by the 256 values
    of `curve`, or else 3 x H x W linear floats.
    The next scale has that second form, at half the size.
    """
    stored, linear = (source, None) if source.dtype == np.uint8 else (None, source)
    height, width = source.shape[:2] if linear is None else source.shape[1:]
    planes = [np.empty((height, width), np.float32) if want else None for want in wanted]
    half = np.empty((3, (height + 1) // 2, (width + 1) // 2), np.float32)
    rows = np.zeros((6, width + 16), np.float32)
    _pyramid_level(
        stored, source.shape[2], ground, curve, linear, height, width, rows, *planes, half
    )
    return planes, half


def compare_planes(first: F32Array, second: F32Array, part: slice, taps: F32Array) -> F64Array:
    """Compare some rows of two H x W planes, under a blur with 6 `taps` from its middle outwards.

    Returns the sums of the SSIM error, added edges and lost edges, and then of their fourth powers.
    """
    if first.shape != second.shape:
        raise ValueError("the pictures differ in size")
    height, width = first.shape
    rows = np.zeros((49, width + 32), np.float32)
    sums = np.zeros((6, width + 32), np.float32)
    _compare_planes(first, second, height, width, *part.indices(height)[:2], taps, rows, sums)
    return np.asarray(sums[:, :width].astype(np.float64).sum(axis=1))
