"""Which shapes are tints: light or written on, as a highlighter's mark or a table's row is.

A tint is a ground for the strokes on it. Any other shape is just a wide stroke.
"""

import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import (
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
from kmquant.analysis.scan.areas import is_grey, without_light_writing
from kmquant.analysis.scan.regions import Regions
from kmquant.model import Mask, U8Array


def with_narrow_markers(closed: U8Array, seen: U8Array) -> U8Array:
    """The closing of what is `seen`, but for highlighters that are no wider than a thick stroke."""
    finer = closing(seen, 1)
    left = share_of(finer, closed)
    least, most = per_channel(left)
    is_marker = (luma(left) > tuning.Tints.light) & (
        excess(most, least) > tuning.Tints.marker_saturation
    )
    is_marker = opened(is_marker, 1)
    if not is_marker.any():
        return closed
    # A pink pen looks the same, but nothing is written on it in the channel that it leaves.
    markers = Regions(is_marker)
    is_written = per_channel(share_of(seen, finer))[1] < tuning.Tints.written
    return where(markers.cells(markers.have(tuning.Tints.least_written, is_written)), finer, closed)


def find_tints(is_shape: Mask, taken: U8Array, seen: U8Array, closed: U8Array) -> Mask:
    """The cells of tints, among shapes that take these shares of the RGB light.

    `closed` is what is `seen` without its strokes.
    """
    left = ~luma(taken)
    candidates = (
        is_shape & (per_channel(taken)[1] > tuning.Areas.least_taken) & (left > tuning.Tints.black)
    )
    if not candidates.any():
        return candidates
    shapes = Regions(candidates)
    is_inner = shrunk(candidates, 2)
    areas = shapes.sums(is_inner)

    def have(share: float, cells: Mask) -> Mask:
        return np.asarray(shapes.sums(cells & is_inner) >= share * areas)

    shown = share_of(luma(seen), luma(closed))
    # Dense writing darkens the closing too, but leaves hardly a cell plain.
    is_plain = have(tuning.Tints.least_plain, shown > tuning.Tints.plain)
    is_large = areas >= np.where(
        have(0.5, is_grey(taken)), tuning.Tints.least_grey_area, tuning.Tints.least_area
    )
    is_written_on = have(tuning.Tints.least_written, shown < tuning.Tints.written) & have(
        0.5, left > tuning.Tints.darkest_to_write_on
    )
    return shapes.cells(
        is_plain & is_large & (have(0.5, left > tuning.Tints.light) | is_written_on)
    )


def over_light_writing(is_tint: Mask, under: U8Array) -> tuple[Mask, U8Array]:
    """The tints, and the colours `under` their strokes, carried on over any light letters."""
    holes = Regions(~is_tint)
    is_narrow = shrunk(grown(is_tint, tuning.Areas.light_stroke), tuning.Areas.light_stroke)
    whole = is_tint | holes.cells(holes.have(1, is_narrow))
    return whole, where(whole, without_light_writing(under), under)
