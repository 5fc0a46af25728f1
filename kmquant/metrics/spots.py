"""The worst spot of a result: what a score, being a mean, would hide.

It is the place that is furthest beyond what may change there, as a multiple of that. Text, lines
and panels may move only so far from their colour. And no patch of a few pixels may stand out, which
is measured much as Butteraugli does, in a small part of its time.
"""

import numpy as np

from kmquant import tuning
from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.kernels.drawn import Limits
from kmquant.kernels.spots import Eye, Sparing, Spot, worst_marks, worst_patch
from kmquant.machine import bands, each_band, in_threads
from kmquant.model import U8Array

SPARING = Sparing(tuning.Spot.spared, tuning.Spot.spared_share, tuning.Spot.lone_limit)
EYE = Eye(
    curve=tuple(SRGB_TO_LINEAR.tolist()),
    pixel=tuning.Spot.pixel,
    cell=tuning.Spot.cell,
    line=tuning.Spot.line,
    masking=tuning.Spot.masking,
    broad=tuning.Spot.broad,
    brightness=tuning.Spot.brightness,
)
_GROUNDS = (255, 26)  # a light and a dark page
_STRIP_PIXELS = 1 << 16
_LEAST_STRIP_ROWS = 64
_SURROUNDINGS = 6  # rows, on each side of a strip


def _of_marks(source: U8Array, result: U8Array, visibility: U8Array, limits: Limits) -> Spot:
    def of_band(rows: slice) -> Spot:
        spot = worst_marks(source[rows], result[rows], visibility[rows], limits, SPARING)
        return spot.lowered(rows.start)

    return max(each_band(of_band, source.shape))


def _of_patches(source: U8Array, result: U8Array) -> Spot:
    height, width, channels = source.shape
    grounds = _GROUNDS if channels == 4 else _GROUNDS[:1]

    def of_strip(rows: slice) -> Spot:
        if np.array_equal(source[rows], result[rows]):
            return Spot()
        top = max(rows.start - _SURROUNDINGS, 0)
        bottom = min(rows.stop + _SURROUNDINGS, height)
        pair = source[top:bottom], result[top:bottom]
        margins = rows.start - top, bottom - rows.stop
        return max(worst_patch(*pair, ground, margins, EYE) for ground in grounds).lowered(top)

    strips = bands(height, width, max(_STRIP_PIXELS, _LEAST_STRIP_ROWS * width))
    worst = max(in_threads(of_strip, strips))
    return worst._replace(excess=worst.excess / tuning.Spot.unseen_patch)


def worst_spot(
    source: U8Array, result: U8Array, visibility: U8Array | None, limits: Limits, *, patches: bool
) -> Spot:
    """The worst spot of an H x W x C `result`, at which an excess of 1 is just allowed.

    The H x W `visibility` says what is drawn, if anything is. Without `patches`, only that counts.
    """
    spots = [Spot()]
    if visibility is not None:
        spots.append(_of_marks(source, result, visibility, limits))
    if patches:
        spots.append(_of_patches(source, result))
    return max(spots)
