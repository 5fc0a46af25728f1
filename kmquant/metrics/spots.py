"""The worst spot of a result: what a score, being a mean, would hide.

Two measures find it. One holds text and lines to their colour. The other sees any patch of a few
pixels that stands out, as Butteraugli does, for a small part of its time.
"""

import numpy as np

from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.kernels.drawn import Limits
from kmquant.kernels.spots import Eye, Sparing, worst_marks, worst_patch
from kmquant.machine import bands, each_band, in_threads
from kmquant.model import U8Array

#: When a word changes colour, most of its marks do. A few strays among many are lost on the eye.
_SPARING = Sparing(spared=2, share=0.2, lone_limit=4)
#: Fitted to Butteraugli's worst spot on 600 results. It is typically within a fifth of that, and is
#: made to err on the high side.
_EYE = Eye(
    curve=tuple(SRGB_TO_LINEAR.tolist()),
    pixel=0.068,
    cell=0.7,
    line=0.13,
    masking=0.24,
    broad=(0.075, 1.5, 0.0083),
    brightness=0.36,
)
_GROUNDS = (255, 26)
_STRIP_PIXELS, _LEAST_STRIP_ROWS = 1 << 16, 64
_SURROUNDINGS = 6  # rows, on each side of a strip


def marks_error(source: U8Array, result: U8Array, visibility: U8Array, limits: Limits) -> float:
    """How far the worst word, line or panel has moved, as a multiple of what its limits allow.

    `source` and `result` are H x W x 3 or 4, and `visibility` is H x W.
    """

    def worst(rows: slice) -> float:
        return worst_marks(source[rows], result[rows], visibility[rows], limits, _SPARING)

    return max(each_band(worst, source.shape))


def patch_error(source: U8Array, result: U8Array) -> float:
    """How much the worst patch shows, on a light or a dark page. 1 is just noticeable."""
    height, width, channels = source.shape
    grounds = _GROUNDS if channels == 4 else _GROUNDS[:1]

    def of_strip(rows: slice) -> float:
        if np.array_equal(source[rows], result[rows]):
            return 0
        top, bottom = max(rows.start - _SURROUNDINGS, 0), min(rows.stop + _SURROUNDINGS, height)
        pair, margins = (
            (source[top:bottom], result[top:bottom]),
            (rows.start - top, bottom - rows.stop),
        )
        return max(worst_patch(*pair, ground, margins, _EYE) for ground in grounds)

    strips = bands(height, width, max(_STRIP_PIXELS, _LEAST_STRIP_ROWS * width))
    return max(in_threads(of_strip, strips))
