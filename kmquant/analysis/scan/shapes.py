"""Tells apart the wide dark areas of a picture whose strokes are gone: shadows, shapes and desk.

A shadow has a soft edge. A shape has a sharp one, and lies within the page. A desk has a sharp one
too, but lies around the page or across a corner of the picture. All of this is by cell.
"""

import cv2
import numpy as np

from kmquant.analysis.scan.filters import (
    Numbers,
    excess,
    grown,
    lightest_within,
    per_channel,
    regions,
    summed_within,
    where,
)
from kmquant.model import Mask, U8Array

DIMMEST = 40  # levels; less light than this is mostly noise
_EDGE_REACH = 2
_LEAST_BEND = 0.035  # at a sharp edge, as a share of the light
_GAP = 2  # half the widest gap in an edge that still encloses a shape
# Of 255: the most light that a shadow takes, and by how much that may differ between channels.
_DEEPEST_SHADOW, _SHADOW_CAST = 180, 64


def sharp_edges(colors: U8Array) -> Mask:
    """Where the light bends. It may fall steeply into a shadow, but not all at once."""
    area = (2 * _EDGE_REACH + 1) ** 2
    sums = summed_within(colors, _EDGE_REACH)
    bends = np.asarray(cv2.convertScaleAbs(sums - area * colors.astype(np.int16)), np.uint8)
    light = np.maximum(lightest_within(per_channel(colors)[1], _EDGE_REACH), DIMMEST)
    return grown(per_channel(bends)[1] > np.float32(area * _LEAST_BEND) * light, 1)


def main_area(is_edge: Mask, writing: Numbers) -> Mask:
    """Of the areas between edges, the one that is largest and has the most `writing`."""
    numbers, count = regions(~grown(is_edge, _GAP), by_corners=False)
    if count == 1:
        return np.ones_like(is_edge)
    areas = np.bincount(numbers.ravel(), minlength=count)
    amounts = np.bincount(numbers[writing > 0], writing[writing > 0], count)
    worth = areas * (amounts + 1)
    worth[0] = 0  # the edges themselves
    return grown((worth == worth.max()).take(numbers), _GAP) & ~is_edge


def sides_reached(mask: Mask) -> U8Array:
    """For each cell of the mask, how many sides of the picture its region reaches; elsewhere 0."""
    numbers, count = regions(mask)
    reached = np.zeros(count, np.uint8)
    for side in (numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1]):
        reached += np.bincount(side, minlength=count) > 0
    reached[0] = 0
    return reached.take(numbers)


def may_be_shadow(taken: U8Array) -> Mask:
    """Whether a shadow could take these shares of the RGB light: it is grey, and not black."""
    least, most = per_channel(taken)
    return np.asarray((most < _DEEPEST_SHADOW) & (excess(most, least) < _SHADOW_CAST))


def bridged(colors: U8Array, is_known: Mask) -> U8Array:
    """The known cells, and for each other about the mean of the nearest known ones."""
    if is_known.all() or not is_known.any():
        return colors
    known = where(is_known, colors, np.zeros_like(colors))
    sums = summed_within(known, 2)[::2, ::2]
    counts = summed_within(is_known.view(np.uint8), 2)[::2, ::2]
    coarse = bridged((sums // np.maximum(counts, 1)[..., None]).astype(np.uint8), counts > 0)
    guess = cv2.resize(coarse, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR_EXACT)
    height, width = is_known.shape
    return where(is_known, colors, np.asarray(guess[:height, :width], np.uint8))
