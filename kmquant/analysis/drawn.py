"""Finds text, lines and the edges of panels, which must keep their colour and stay undithered."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from kmquant.analysis.flats import FlatAreas
from kmquant.kernels.drawn import Limits, Sight, pixel_visibility, tile_runs
from kmquant.machine import each_band
from kmquant.model import U8Array
from kmquant.tuning import Tuning

_LEAST_FLAT_SHARE = 0.04
_LEAST_RUN_PIXELS = 8  # of a tile's 16
_LEAST_RANGE = 8  # a gentler slope is a gradient, whose bands a dither has to hide
#: A photo is taken to reach so many tiles from one that has this range and no runs nearby.
_PHOTO_REACH, _LEAST_GRAIN = 6, 16
_ALIKE = 6
_LONG_RUN = 14  # equal pixels in a row: longer than the stem of a letter
_FLARE = 20  # levels that are added to lumas before they are compared
# The most levels that an ink or an anti-aliased edge may move, or that a grey's channels may part.
_INK, _EDGE, _TINT = 12, 40, 9
#: The leeway at which a result is no longer visually lossless, but still keeps every ink.
SOUND = 2.0


def _grown(mask: NDArray[np.bool_], steps: int) -> NDArray[np.bool_]:
    """A mask of tiles, spread to those within so many steps along both axes."""
    mask = mask.copy()
    for side in (mask, mask.T) * steps:
        before = side.copy()
        side[1:] |= before[:-1]
        side[:-1] |= before[1:]
    return mask


def drawn_tiles(frame: U8Array, flats: FlatAreas, *, outlines: bool = True) -> U8Array | None:
    """1 for each tile of an H x W x C frame that has an edge beside runs of equal pixels.

    Returns None for a photo, which has neither transparency nor many of the `flats`. Without
    `outlines`, the edges where a photo meets a plain ground do not count.
    """
    pixels = frame.shape[0] * frame.shape[1]
    if frame.shape[2] == 3 and flats.solid(pixels).areas.sum() < _LEAST_FLAT_SHARE * pixels:
        return None
    parts = each_band(lambda rows: tile_runs(frame[rows]), frame.shape)
    runs, ranges = (np.concatenate(tiles) for tiles in zip(*parts, strict=True))
    beside_plain = _grown(runs >= _LEAST_RUN_PIXELS, 1)
    if not outlines:
        beside_plain &= ~_grown(~beside_plain & (ranges >= _LEAST_GRAIN), _PHOTO_REACH)
    drawn: U8Array = (beside_plain & (ranges >= _LEAST_RANGE)).view(np.uint8)
    return drawn


@lru_cache(maxsize=2)
def _sight(tuning: Tuning) -> Sight:
    sight = Sight(alike=_ALIKE, long_run=_LONG_RUN)
    short = tuning.dot_visibility, tuning.stem_visibility, tuning.patch_visibility
    np.asarray(sight.by_support)[:] = [
        np.interp(range(9), (0, 2, 8), short),
        np.interp(range(9), (2, 8), (tuning.line_visibility, 1)),
    ]
    own, around = np.mgrid[4:256:8, 4:256:8]
    dimmed = np.minimum(np.square((own + _FLARE) / (around + _FLARE)), 1)  # light adds linearly
    masked = 1 + np.maximum(abs(own - around) - 8, 0) / tuning.masking_contrast
    dark_ground = 1 + tuning.dark_boost * np.interp(around, (0, 40, 70, 130), (0, 1, 1, 0))
    np.asarray(sight.by_light)[:] = 255 * dimmed / masked * dark_ground
    return sight


def visibility(frame: U8Array, drawn: U8Array, tuning: Tuning) -> U8Array:
    """H x W: how much an error shows at each pixel of an H x W x C frame's `drawn` tiles.

    It runs from 2 to 255, is odd for ink, and is 0 outside those tiles.
    """
    return pixel_visibility(frame, drawn, _sight(tuning))


def weights(tuning: Tuning) -> U8Array:
    """How much a drawn pixel counts in the palette, by its `visibility`."""
    shares = np.arange(256) / 255
    linear = tuning.linear_weight
    return np.ceil(255 * shares * (linear + (1 - linear) * shares)).clip(0, 255).astype(np.uint8)


def limits(tuning: Tuning, leeway: float, margin: float = 1) -> Limits:
    """How far drawn pixels may move. A `leeway` of 1 is visually lossless; `margin` scales all."""
    looser = max(leeway / SOUND, 1) * margin
    seen = tuning.spot_tolerance * leeway * margin
    return Limits(
        seen, _INK * looser, _EDGE * looser, _TINT * looser, tuning.thin_color, tuning.wide_color
    )
