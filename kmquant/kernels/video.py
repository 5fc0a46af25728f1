"""The binding of video.c: a video frame's planes to RGB."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kmquant.kernels.library import F32, I64, OPTIONAL_F32, OPTIONAL_U8, U8, Int, Kernel
from kmquant.model import F32Array, U8Array

_planes_to_rgb = Kernel(
    "planes_to_rgb",
    *(U8, U8, U8, OPTIONAL_U8, I64, Int, Int, Int, F32, Int),
    *(OPTIONAL_F32, OPTIONAL_F32, OPTIONAL_F32, OPTIONAL_U8, Int, U8),
)


class Plane(NamedTuple):
    """One component. Samples of over 8 bits take two bytes, the low one first."""

    rows: U8Array  # the bytes of each row, which may end in padding
    across: int = 0  # a sample serves 2 ** across pixels of a row
    down: int = 0  # in each of 2 ** down rows


class Light(NamedTuple):
    """The way to sRGB from RGB codes that have another curve or other primaries."""

    of_code: F32Array
    gain: F32Array  # on all three channels, by the largest of their codes
    gamut: F32Array  # 3 x 4: from that light, and 1, to indices of `encoded`
    encoded: U8Array


def top_code(light: Light | None) -> int:
    """The code that the matrix of `planes_to_rgb` must give for a full channel."""
    return len(light.of_code) - 1 if light else 255


def planes_to_rgb(
    planes: Sequence[Plane], bits: int, size: tuple[int, int], matrix: F32Array, light: Light | None
) -> U8Array:
    """Three planes as RGB of this width and height, or four as RGBA.

    `matrix` is 3 x 4, and takes the three samples, and 1, to RGB codes.
    """
    width, height = size
    for rows, across, down in planes:
        if len(rows) << down < height or rows.shape[1] // (1 + (bits > 8)) << across < width:
            raise ValueError("a plane is smaller than the frame")
    layout = np.array([(rows.shape[1], across, down) for rows, across, down in planes], np.int64)
    samples = [*(plane.rows for plane in planes), None][:4]
    tables = (*light, len(light.encoded) - 1) if light else (None, None, None, None, 0)
    out = np.empty((height, width, len(planes)), np.uint8)
    _planes_to_rgb(*samples, layout, bits, height, width, matrix, top_code(light), *tables, out)
    return out
