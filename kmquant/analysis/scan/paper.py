"""What lies under the writing: the paper in its light, and the tints on it.

A closing takes the strokes out, and leaves the edge of a shadow where it is. It also leaves every
wide shape, so those are found, and the paper is carried on beneath them.
"""

from typing import NamedTuple

import cv2
import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import (
    Numbers,
    bridged,
    closing,
    darkest_within,
    excess,
    grown,
    lightest_within,
    luma,
    per_channel,
    share_of,
    summed_within,
    where,
)
from kmquant.analysis.scan.areas import find_areas
from kmquant.analysis.scan.tints import find_tints, over_light_writing, with_narrow_markers
from kmquant.model import Mask, U8Array


class Paper(NamedTuple):
    """All but the last two have a value for each cell."""

    seen: U8Array  # RGB, as in the photo
    under: U8Array  # the same without its strokes
    ground: U8Array  # with the dark side of each edge widened, so that it passes for no stroke
    bare: U8Array  # without its tints too
    is_tint: Mask
    is_desk: Mask
    dimmest: int  # marks in less light than this are not made up for, as the noise would be too
    is_plain: bool  # whether there are few wide things, or else much paper between them


def _writing(contrast: U8Array) -> Numbers:
    """How much writing each cell has. Faint marks count for little."""
    return np.square(excess(contrast, np.full_like(contrast, tuning.Paper.grain)), dtype=np.int32)


def is_dark_board(seen: U8Array) -> bool:
    """Whether most of the writing in these RGB cells is light, and on a dark ground."""
    grey = luma(seen)[::2, ::2].copy()
    ground = np.asarray(cv2.medianBlur(grey, 8 * tuning.Paper.stroke_reach + 1), np.uint8)
    is_dark = ground < tuning.Paper.lightest_board
    lighter = _writing(excess(grey, ground))[is_dark].sum(dtype=np.int64)
    darker = _writing(excess(ground, grey)).sum(dtype=np.int64)
    # A dark panel on a page is no board, if the page has writing of its own.
    return bool(lighter > (2 if is_dark.mean() > 0.5 else 20) * darker)


def _with_tips(closed: U8Array, seen: U8Array) -> U8Array:
    """A closing cuts the corners off shapes. They grow back here."""
    for _ in range(tuning.Paper.tip):
        closed = np.maximum(darkest_within(closed, 1), seen)
    return closed


def _sharp_edges(colors: U8Array) -> Mask:
    """Where the light bends. It may fall steeply into a shadow, but not all at once."""
    area = (2 * tuning.Paper.edge_reach + 1) ** 2
    sums = summed_within(colors, tuning.Paper.edge_reach)
    bends = np.asarray(cv2.convertScaleAbs(sums - area * colors.astype(np.int16)), np.uint8)
    light = np.maximum(
        lightest_within(per_channel(colors)[1], tuning.Paper.edge_reach), tuning.Paper.dimmest
    )
    return grown(per_channel(bends)[1] > np.float32(area * tuning.Paper.least_bend) * light, 1)


def find_paper(seen: U8Array) -> Paper:
    """The paper of a page with dark writing, from the mean RGB of its cells."""
    closed = with_narrow_markers(closing(seen, tuning.Paper.stroke_reach), seen)
    is_edge = _sharp_edges(closed)
    under = where(is_edge, _with_tips(closed, seen), closed)
    light = luma(under)
    writing = _writing(excess(light, luma(seen)))
    is_main, is_desk, is_shape = find_areas(seen, under, is_edge, writing)
    usual_light = int(light[is_main].sum()) / max(int(is_main.sum()), 1)
    dimmest = max(round(tuning.Paper.dimmest_share * usual_light), tuning.Paper.dimmest)

    bare = np.maximum(bridged(under, ~is_shape), under)
    taken = share_of(excess(bare, darkest_within(under, 1)), bare)
    is_tint = find_tints(is_shape, taken, seen, closed)
    if is_tint.any():
        is_tint, under = over_light_writing(is_tint, under)
    under = where(is_shape & ~is_tint, bare, under)
    ground = where(is_edge, darkest_within(under, 1), under)
    is_plain = bool(
        is_edge.mean() <= tuning.Paper.few_edges or is_main.mean() >= tuning.Paper.much_paper
    )
    return Paper(seen, under, ground, bare, is_tint, is_desk, dimmest, is_plain)
