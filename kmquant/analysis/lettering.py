"""Finds the thin marks of a drawing, each with the ground that it lies on.

`marks.py` says where something is drawn. A coarse palette needs more: whether a mark is a letter or
a line, which a dither would break up, or a shape that is wide enough to carry one.
"""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis import filters
from kmquant.kernels.measure import TILE
from kmquant.model import I64Array, Mask, U8Array


class Lettering(NamedTuple):
    """N pixels of letters and lines. Each place counts the pixels before it, row by row."""

    places: I64Array
    grounds: I64Array  # the place of the ground that each lies on
    peaks: I64Array  # the place nearby where its mark is strongest
    cover: np.typing.NDArray[np.float64]  # how strong it is, as a share of that peak


def _in_any_channel(levels: U8Array) -> U8Array:
    return np.asarray(np.maximum.reduce([levels[..., c] for c in range(levels.shape[2])]))


def _joined_to_a_square(mask: Mask, reach: int) -> Mask:
    """The parts of the mask that hold a square which reaches so far from its middle."""
    numbers, count = filters.numbered(mask)
    has_square = np.zeros(count, bool)
    has_square[numbers[filters.shrunk(mask, reach)]] = True
    return np.asarray(has_square[numbers])


def _grounds(pixels: U8Array, alike: int) -> Mask:
    """The plain areas that are somewhere wider than a stroke."""
    spread = filters.lightest_within(pixels, 1) - filters.darkest_within(pixels, 1)
    return _joined_to_a_square(_in_any_channel(spread) <= alike, tuning.Lettering.reach - 1)


def _contrast(pixels: U8Array, grounds: U8Array) -> U8Array:
    """How far each pixel stands out from the `grounds` near it. A blend of two does not."""
    above = filters.excess(pixels, filters.lightest_within(grounds, 2))
    below = filters.excess(filters.darkest_within(grounds, 2), pixels)
    return _in_any_channel(above | below)


def _peaks(contrast: U8Array, places: I64Array) -> I64Array:
    """For each of some places, the one with the most contrast among it and its neighbours."""
    height, width = contrast.shape
    rows, columns = np.divmod(places, width)
    peaks = places.copy()
    for down in (-1, 0, 1):
        for across in (-1, 0, 1):
            beside = (rows + down).clip(0, height - 1) * width + (columns + across).clip(
                0, width - 1
            )
            is_stronger = contrast.flat[beside] > contrast.flat[peaks]
            peaks[is_stronger] = beside[is_stronger]
    return peaks


def find_lettering(pixels: U8Array, drawn: Mask, alike: int) -> Lettering | None:
    """That of H x W x C pixels, of which colours within `alike` levels pass for one.

    `drawn` says which tiles hold marks.
    """
    is_ground = _grounds(pixels, alike)
    if not is_ground.any():
        return None
    nearest = filters.nearest_set(is_ground)
    contrast = _contrast(pixels, pixels.reshape(-1, pixels.shape[2]).take(nearest, axis=0))
    is_mark = contrast > 2 * alike
    is_thin = is_mark & ~_joined_to_a_square(is_mark, tuning.Lettering.reach)
    is_thin = filters.grown(is_thin, 1) & (contrast > 0)  # with their faintest fringes
    # The middle of a bold stroke has no edge, so its tile is only beside those that are drawn.
    is_drawn = filters.grown(drawn, 1).repeat(TILE, axis=0).repeat(TILE, axis=1)
    places = np.flatnonzero(is_thin & is_drawn[: len(pixels), : pixels.shape[1]])
    peaks = _peaks(contrast, places)
    is_clear = contrast.flat[peaks] >= tuning.Lettering.least_contrast
    places = places[is_clear]
    peaks = peaks[is_clear]
    if len(places) == 0:
        return None
    cover = contrast.flat[places] / contrast.flat[peaks]
    return Lettering(places, nearest.flat[places].astype(np.int64), peaks, cover)
