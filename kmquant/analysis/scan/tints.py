"""Which shapes are tints: light or written on, as a highlighter's mark or a table's row is.

A tint is a ground for the strokes on it. Any other shape is just a wide stroke.
"""

import numpy as np

from kmquant.analysis.scan.areas import LEAST_TAKEN, LIGHT_STROKE, is_grey, without_light_writing
from kmquant.analysis.scan.filters import (
    closing,
    excess,
    grown,
    luma,
    opened,
    per_channel,
    share_of,
    shrunk,
    where,
)
from kmquant.analysis.scan.regions import Regions
from kmquant.model import Mask, U8Array

# Of 255, in luma. What a shape leaves of the paper's light: if it is black, if it is just light
# enough to write on, and if it is too light to write with.
_BLACK, _DARKEST_TO_WRITE_ON, _LIGHT = 80, 108, 165
# What a cell shows of its ground: if it is written on, and if it is plain.
_WRITTEN, _PLAIN = 180, 235
_LEAST_WRITTEN, _LEAST_PLAIN = 0.04, 0.4  # of a tint's cells
#: Cells within its rim. Whatever shows through is grey too, so a grey one must be larger.
_LEAST_AREA, _LEAST_GREY_AREA = 100, 1000
_MARKER_SATURATION = 50  # of 255


def with_narrow_markers(closed: U8Array, seen: U8Array) -> U8Array:
    """The closing of what is `seen`, but for highlighters that are no wider than a thick stroke."""
    finer = closing(seen, 1)
    left = share_of(finer, closed)
    least, most = per_channel(left)
    is_marker = (luma(left) > _LIGHT) & (excess(most, least) > _MARKER_SATURATION)
    is_marker = opened(is_marker, 1)
    if not is_marker.any():
        return closed
    # A pink pen looks the same, but nothing is written on it in the channel that it leaves.
    markers = Regions(is_marker)
    is_written = per_channel(share_of(seen, finer))[1] < _WRITTEN
    return where(markers.cells(markers.have(_LEAST_WRITTEN, is_written)), finer, closed)


def find_tints(is_shape: Mask, taken: U8Array, seen: U8Array, closed: U8Array) -> Mask:
    """The cells of tints, among shapes that take these shares of the RGB light.

    `closed` is what is `seen` without its strokes.
    """
    left = ~luma(taken)
    candidates = is_shape & (per_channel(taken)[1] > LEAST_TAKEN) & (left > _BLACK)
    if not candidates.any():
        return candidates
    shapes, is_inner = Regions(candidates), shrunk(candidates, 2)
    areas = shapes.sums(is_inner)

    def have(share: float, cells: Mask) -> Mask:
        return np.asarray(shapes.sums(cells & is_inner) >= share * areas)

    shown = share_of(luma(seen), luma(closed))
    # Dense writing darkens the closing too, but leaves hardly a cell plain.
    is_plain = have(_LEAST_PLAIN, shown > _PLAIN)
    is_large = areas >= np.where(have(0.5, is_grey(taken)), _LEAST_GREY_AREA, _LEAST_AREA)
    is_written_on = have(_LEAST_WRITTEN, shown < _WRITTEN) & have(0.5, left > _DARKEST_TO_WRITE_ON)
    return shapes.cells(is_plain & is_large & (have(0.5, left > _LIGHT) | is_written_on))


def over_light_writing(is_tint: Mask, under: U8Array) -> tuple[Mask, U8Array]:
    """The tints, and the colours `under` their strokes, carried on over any light letters."""
    holes = Regions(~is_tint)
    is_narrow = shrunk(grown(is_tint, LIGHT_STROKE), LIGHT_STROKE)
    whole = is_tint | holes.cells(holes.have(1, is_narrow))
    return whole, where(whole, without_light_writing(under), under)
