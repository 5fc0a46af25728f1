"""Finds where a picture is drawn: text, lines and the edges of panels, as against photos."""

import numpy as np

from kmquant.analysis.flats import FlatAreas, ground_area
from kmquant.kernels.runs import tile_runs
from kmquant.machine import each_band
from kmquant.model import Mask, U8Array

_LEAST_FLAT_SHARE = 0.04
_LEAST_RUN_PIXELS = 8  # of a tile's 16
_LEAST_RANGE = 8  # a gentler slope is a gradient, whose bands a dither has to hide
#: A square that reaches so many tiles from its middle is part of a photo if few of its tiles have
#: runs, and many have no sharp edge either. Dense text and scatter plots have one or the other.
_PHOTO_REACH, _MOST_RUNS, _LEAST_SOFT = 5, 0.15, 0.5
_SHARP_RANGE = 48


def _grown(mask: Mask, steps: int, within: Mask | None = None) -> Mask:
    """A mask of tiles, spread by so many steps along both axes, but only to those `within`."""
    mask = mask.copy()
    for side in (mask, mask.T) * steps:
        before = side.copy(order="K")
        side[1:] |= before[:-1]
        side[:-1] |= before[1:]
        if within is not None:
            mask &= within
    return mask


def _count_around(mask: Mask) -> U8Array:
    """For each tile, how many are set within `_PHOTO_REACH` of it."""
    counts = mask.view(np.uint8)
    for _ in range(2):  # down the columns, and then along the rows
        sums = counts.copy()
        for step in range(1, _PHOTO_REACH + 1):
            sums[step:] += counts[:-step]
            sums[:-step] += counts[step:]
        counts = np.ascontiguousarray(sums.T)
    return counts


def _photos(has_runs: Mask, ranges: U8Array) -> Mask:
    """The tiles of the photos in a picture, with their outlines."""
    square = (2 * _PHOTO_REACH + 1) ** 2
    inside = _count_around(~has_runs & (ranges < _SHARP_RANGE)) >= _LEAST_SOFT * square
    if not inside.any():
        return inside
    inside &= _count_around(has_runs) <= _MOST_RUNS * square
    # A photo does not spread across the ground, so a caption beside it is no part of it.
    return _grown(_grown(inside, 2 * _PHOTO_REACH, within=~has_runs), 1)


def _runs_and_ranges(frame: U8Array) -> tuple[Mask, U8Array]:
    """For each tile, whether it has runs of equal pixels, and the widest range of any channel."""
    parts = each_band(lambda rows: tile_runs(frame[rows]), frame.shape)
    runs, ranges = (np.concatenate(tiles) for tiles in zip(*parts, strict=True))
    return runs >= _LEAST_RUN_PIXELS, ranges


def is_mostly_photo(frame: U8Array) -> bool:
    """Whether more of an H x W x C frame is photo than plain ground."""
    has_runs, ranges = _runs_and_ranges(frame)
    return bool(np.count_nonzero(_photos(has_runs, ranges)) > np.count_nonzero(has_runs))


def drawn_tiles(frame: U8Array, flats: FlatAreas) -> U8Array | None:
    """1 for each tile of an H x W x C frame that has an edge beside runs of equal pixels.

    The edge where a photo meets its ground does not count. Returns None for a photo alone, which
    has neither transparency nor much ground among its `flats`.
    """
    pixels = frame.shape[0] * frame.shape[1]
    if frame.shape[2] == 3 and ground_area(frame, flats.solid(pixels)) < _LEAST_FLAT_SHARE * pixels:
        return None
    has_runs, ranges = _runs_and_ranges(frame)
    edges = _grown(has_runs, 1) & (ranges >= _LEAST_RANGE)
    drawn: U8Array = (edges & ~_photos(has_runs, ranges)).view(np.uint8)
    return drawn
