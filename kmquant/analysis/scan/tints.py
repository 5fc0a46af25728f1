"""Which shapes are tints: light or written on, as a highlighter's mark or a table's row is.

A tint is a ground for the strokes on it. Any other shape is just a wide stroke.
"""

import numpy as np

from kmquant.analysis.scan.filters import luma, per_channel, regions, share_of, shrunk
from kmquant.analysis.scan.shapes import may_be_shadow
from kmquant.color.pens import PEN_OR_TINT, light_of
from kmquant.model import Mask, U8Array

_LEAST_TAKEN = 30  # of 255, in some channel
# Shares of the paper's light: what a black shape leaves, and the least that can be written on.
_BLACK, _DARKEST_TO_WRITE_ON = 0.1, 0.18
# Of 255: a cell of writing shows less of its ground's luma than the first, and a plain one more
# than the second.
_WRITTEN, _PLAIN = 190, 235
_LEAST_WRITTEN, _LEAST_PLAIN = 0.04, 0.3  # of a tint's cells
# Cells within its rim. Whatever shows through is grey too, so a grey one must be larger.
_LEAST_AREA, _LEAST_GREY_AREA = 150, 1000
_RIM = 2


def find_tints(is_shape: Mask, taken: U8Array, seen: U8Array, closed: U8Array) -> Mask:
    """The cells of tints, among shapes that take these shares of the RGB light.

    `closed` is what is `seen` without its strokes.
    """
    candidates = is_shape & (per_channel(taken)[1] > _LEAST_TAKEN)
    light = np.zeros(is_shape.shape, np.float32)
    light[candidates] = light_of(1 - taken[candidates] / 255)
    candidates &= light > _BLACK
    numbers, count = regions(candidates)
    is_inner = shrunk(candidates, _RIM)
    region = numbers[is_inner]
    areas = np.bincount(region, minlength=count)

    def holds_for(share: float, cells: Mask) -> Mask:
        return np.asarray(np.bincount(region, cells[is_inner], count) >= share * areas)

    shown = share_of(luma(seen), luma(closed))
    # Dense writing darkens the closing too, but leaves hardly a cell plain.
    is_plain = holds_for(_LEAST_PLAIN, shown > _PLAIN)
    is_grey = holds_for(0.5, may_be_shadow(taken))
    is_large = areas >= np.where(is_grey, _LEAST_GREY_AREA, _LEAST_AREA)
    is_light = holds_for(0.5, light > PEN_OR_TINT)
    is_written_on = holds_for(_LEAST_WRITTEN, shown < _WRITTEN)
    is_written_on &= holds_for(0.5, light > _DARKEST_TO_WRITE_ON)
    return np.asarray((is_plain & is_large & (is_light | is_written_on)).take(numbers))
