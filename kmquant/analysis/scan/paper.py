"""What lies under the writing: the paper in its light, and the tints on it.

A closing takes the strokes out, and leaves the edge of a shadow where it is. It also leaves every
wide shape, so those are found, and the paper is carried on beneath them.
"""

from typing import NamedTuple

import cv2
import numpy as np

from kmquant.analysis.scan import shapes
from kmquant.analysis.scan.filters import (
    Numbers,
    darkest_within,
    excess,
    grown,
    lightest_within,
    luma,
    share_of,
    shrunk,
    where,
)
from kmquant.analysis.scan.tints import find_tints
from kmquant.model import Mask, U8Array

_STROKE_REACH = 3  # cells from the middle of the widest stroke to its edge
_TIP = 2  # cells by which the corner of a shape may stick out
_GRAIN = 16  # the levels by which a cell with no writing may differ from its ground
_LIGHTEST_BOARD = 150
_DIMMEST_SHARE = 0.6  # of the page's mean light


class Paper(NamedTuple):
    """All but the last have a value for each cell."""

    seen: U8Array  # RGB, as in the photo
    under: U8Array  # the same without its strokes
    ground: U8Array  # with the dark side of each edge widened, so that it passes for no stroke
    bare: U8Array  # without its tints too
    is_tint: Mask
    is_page: Mask  # as against the desk around it
    dimmest: int  # marks in less light than this are not made up for, as the noise would be too


def _writing(contrast: U8Array) -> Numbers:
    """How much writing each cell has. Faint marks count for little."""
    return np.square(excess(contrast, np.full_like(contrast, _GRAIN)), dtype=np.int32)


def is_dark_board(seen: U8Array) -> bool:
    """Whether most of the writing in these RGB cells is light, and on a dark ground."""
    grey = luma(seen)[::2, ::2].copy()
    ground = np.asarray(cv2.medianBlur(grey, 8 * _STROKE_REACH + 1), np.uint8)
    lighter = _writing(excess(grey, ground))[ground < _LIGHTEST_BOARD].sum(dtype=np.int64)
    darker = _writing(excess(ground, grey)).sum(dtype=np.int64)
    return bool(lighter > 2 * darker)


def _with_tips(closed: U8Array, seen: U8Array) -> U8Array:
    """A closing cuts the corners off shapes. They grow back here."""
    for _ in range(_TIP):
        closed = np.maximum(darkest_within(closed, 1), seen)
    return closed


def find_paper(seen: U8Array) -> Paper:
    """The paper of a page with dark writing, from the mean RGB of its cells."""
    closed = darkest_within(lightest_within(seen, _STROKE_REACH), _STROKE_REACH)
    is_edge = shapes.sharp_edges(closed)
    under = where(is_edge, _with_tips(closed, seen), closed)
    light = luma(under)
    is_main = shapes.main_area(is_edge, _writing(excess(light, luma(seen))))
    dimmest = max(round(_DIMMEST_SHARE * float(light[is_main].mean())), shapes.DIMMEST)

    sides = shapes.sides_reached(~is_main)
    is_page = sides < 2
    is_shape = grown(shrunk(is_page & ~is_main, _STROKE_REACH), _STROKE_REACH + 1)
    bare = np.maximum(shapes.bridged(under, ~is_shape), under)
    taken = share_of(excess(bare, darkest_within(under, 1)), bare)
    # A hand's shadow may have a hard edge too, but it comes from outside the picture.
    is_shape &= ~(grown(sides > 0, 1) & shapes.may_be_shadow(taken))

    is_tint = find_tints(is_shape, taken, seen, closed)
    under = where(is_shape & ~is_tint, bare, under)
    ground = where(is_edge, darkest_within(under, 1), under)
    return Paper(seen, under, ground, bare, is_tint, is_page, dimmest)
